"""Films a meeting: a recording folder, with its truth and its room file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
import tomlkit
from tqdm import tqdm

from roomgaze.core.arrays import Image
from roomgaze.files.cameras import write_cameras
from roomgaze.geometry.camera import Camera
from roomgaze_tools.simulate.film import Film
from roomgaze_tools.simulate.meeting import Meeting
from roomgaze_tools.simulate.oddities import gloomy
from roomgaze_tools.simulate.renderer import Lighting
from roomgaze_tools.tracks import write_tracks

QUALITY = "26"  # x264's constant rate factor
KEYFRAME_S = 2  # as IP cameras usually have it


def write_truth(meeting: Meeting, folder: Path, name: str) -> None:
    """All of a recording but its videos."""
    room = meeting.room
    folder.mkdir(parents=True, exist_ok=True)
    write_cameras(folder / "cameras.json", room.cameras)
    write_tracks(folder / "truth.csv", meeting.truth())
    settings = {
        "room": {"name": name, "calibration": "cameras.json", "outline_m": room.outline_m.tolist()},
        "target": [target.model_dump(exclude_none=True) for target in meeting.targets],
    }
    (folder / "room.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")


def write_recording(
    meeting: Meeting, folder: Path, seed: int, name: str, night: bool = False, gloom: bool = False
) -> None:
    write_truth(meeting, folder, name)
    rng = np.random.default_rng(seed)
    lighting = None if night else Lighting.random(rng, harshness=0.15)
    lighting = gloomy(lighting) if lighting and gloom else lighting
    for camera in meeting.room.cameras:
        pictures = tqdm(
            _pictures(meeting, Film(camera, lighting, rng)), camera.name, meeting.frames, mininterval=5
        )
        encode(pictures, camera, meeting.fps, folder / f"{camera.name}.mp4")


def _pictures(meeting: Meeting, film: Film) -> Iterator[Image]:
    shown = None
    for frame in (np.arange(meeting.frames) - round(film.camera.delay_s * meeting.fps)).clip(0).tolist():
        people = [piece for actor in meeting.actors for piece in actor.bodies[frame].pieces()]
        backdrop = meeting.room.pieces(frame / meeting.fps)
        if people or backdrop is not shown:
            picture = film.expose(people + meeting.room.reflections(people), backdrop)
            shown = backdrop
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
