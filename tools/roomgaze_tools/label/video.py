"""From a video to labelled pictures in a folder."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2

from roomgaze.capture.decoder import open_video
from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress
from roomgaze.files.mp4 import is_cut_short
from roomgaze.perception.vision.models import Models
from roomgaze_tools.label.movements import Movement, Shot, movements
from roomgaze_tools.label.turns import TURNS, picture_path

SAVED_PX = 128  # as in the paper
SLACK_S = 1.0  # by which a whole video's length may outlast its last picture, as its sound may
MP4 = (".mp4", ".m4v", ".mov")  # one that has been trimmed also counts the frames that it hides


def label_video(video: Path, folder: Path, models: Models) -> Iterator[tuple[Movement, Path | None]]:
    """Each movement, with the file in which its picture was saved, unless it was rejected.

    A video that is cut short is an error, once all that it still holds has been given.
    """
    for movement in movements(_shots(video), models):
        if movement.verdict not in TURNS:
            yield movement, None
            continue
        path = picture_path(folder, movement.verdict, video, movement.shot.frame)
        content = cv2.imencode(".png", cv2.resize(movement.shot.picture, (SAVED_PX, SAVED_PX)))[1].tobytes()
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path}: it is from another video of that name. Rename {video}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        yield movement, path


def _shots(path: Path) -> Iterator[Shot]:
    video, time_s = open_video(str(path.resolve())), 0.0
    try:
        rate_hz, frames = video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)
        for frame in progress(itertools.count(), path.name, frames if frames > 0 else None):
            if (picture := video.read()[1]) is None:
                break
            stamp_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000  # a raw H.264 file has none
            yield Shot(frame, time_s := stamp_s if stamp_s > 0 else frame / rate_hz, picture)
    finally:
        video.release()
    ended_early = frame >= 2 and time_s < frames / rate_hz - SLACK_S
    if is_cut_short(path) or (ended_early and path.suffix.lower() not in MP4):
        raise InputError(
            f"{path}: cut short, so nothing after {time_s:.1f} s was read. Copy or record it again."
        )
    if frame < 2:
        raise InputError(f"{path}: damaged, or no video. Copy or record it again.")
