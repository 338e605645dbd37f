"""Films a meeting: a recording folder, with its truth and its room file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import numpy as np
import tomlkit

from roomgaze.core.arrays import Image
from roomgaze.core.progress import progress
from roomgaze.files.cameras import write_cameras
from roomgaze.files.tracks import Tracks
from roomgaze.geometry.camera import Camera
from roomgaze_tools.simulate.film import Film
from roomgaze_tools.simulate.meeting import Meeting
from roomgaze_tools.simulate.misreading import misread
from roomgaze_tools.simulate.oddities import GLOOM
from roomgaze_tools.simulate.renderer import Lighting
from roomgaze_tools.tracks import write_tracks

QUALITY = "26"  # x264's constant rate factor
KEYFRAME_S = 2  # as IP cameras usually have it


def write_truth(meeting: Meeting, folder: Path, name: str) -> Tracks:
    """All of a recording but its videos. Returns the truth."""
    room = meeting.room
    folder.mkdir(parents=True, exist_ok=True)
    write_cameras(folder / "cameras.json", room.cameras)
    write_tracks(folder / "truth.csv", truth := meeting.truth())
    settings = {
        "room": {"name": name, "calibration": "cameras.json", "outline_m": room.outline_m.tolist()},
        "target": [target.model_dump(exclude_none=True) for target in meeting.targets],
    }
    (folder / "room.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
    return truth


def write_recording(
    meeting: Meeting,
    folder: Path,
    seed: int,
    name: str,
    night: bool = False,
    gloom: bool = False,
    video: bool = True,
) -> None:
    """Without `video`, a tracks.csv with errors like perception's takes the videos' place."""
    rng = np.random.default_rng(seed)
    if not video:
        return write_tracks(
            folder / "tracks.csv", misread(write_truth(meeting, folder, name), meeting.fps, rng)
        )
    lighting = None if night else Lighting.random(rng, harshness=0.15)
    film_meeting(meeting, folder, name, lighting.dimmed(GLOOM) if lighting and gloom else lighting, rng)


def film_meeting(
    meeting: Meeting, folder: Path, name: str, lighting: Lighting | None, rng: np.random.Generator
) -> None:
    """With no `lighting` it is night. Where the meeting is relit, day and night change places."""
    write_truth(meeting, folder, name)
    lightings = [lighting]
    if meeting.relit_s < meeting.frames / meeting.fps:
        lightings.append(None if lighting else Lighting.random(rng, harshness=0.15))
    for camera in meeting.room.cameras:
        films = [Film(camera, each, rng) for each in lightings]
        pictures = progress(_pictures(meeting, films), camera.name, meeting.frames)
        encode(pictures, camera, meeting.fps, folder / f"{camera.name}.mp4")


def _pictures(meeting: Meeting, films: Sequence[Film]) -> Iterator[Image]:
    shown: list[object] = []
    for frame in (np.arange(meeting.frames) - round(films[0].camera.delay_s * meeting.fps)).clip(0).tolist():
        bodies, props = (
            [actor.bodies[frame] for actor in meeting.actors],
            meeting.props and meeting.props[frame],
        )
        film, backdrop = (
            films[int(frame / meeting.fps >= meeting.relit_s)],
            meeting.room.pieces(frame / meeting.fps),
        )
        if list(map(id, scene := [film, backdrop, props, *bodies])) != list(map(id, shown)):
            moving = [piece for body in bodies for piece in body.pieces()] + list(props or ())
            picture, shown = film.expose(moving + meeting.room.reflections(moving), backdrop), scene
        yield film.develop(picture)


def encode(pictures: Iterable[Image], camera: Camera, fps: int, path: Path) -> None:
    with av.open(str(path), "w") as file:
        options = {
            "crf": QUALITY,
            "preset": "veryfast",
            "g": str(KEYFRAME_S * fps),
            "bf": "0",
            "threads": "1",
        }
        stream = file.add_stream("h264", fps, options)
        stream.width, stream.height, stream.pix_fmt = camera.width, camera.height, "yuv420p"
        for picture in pictures:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        file.mux(stream.encode())
