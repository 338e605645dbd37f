"""A folder with `cameras.json` and one video a camera."""

import heapq
import itertools
import logging
import math
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import cv2

from roomgaze.capture.decoder import check_size, declared_size, open_video
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from roomgaze.core.progress import progress
from roomgaze.core.rate import TICK_HZ, Throttle
from roomgaze.files.cameras import MAX_CAMERAS, read_cameras
from roomgaze.files.mp4 import is_cut_short
from roomgaze.files.table import read_rows
from roomgaze.files.views import read_views
from roomgaze.geometry.camera import Camera, usual_camera

ARRIVALS = "arrivals.csv"
MAX_LENGTH_S = 7 * 86_400.0  # a later time is a date, or in another unit
STAMP_S = 1e-3  # time stamps are rounded to this

log = logging.getLogger(__name__)


class Recording:
    """Plays one video for each camera. They start at the same instant, and may differ in rate and length."""

    def __init__(self, folder: Path, cameras: Sequence[Camera] | None = None) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder. Name one with cameras.json and a video a camera.")
        self._name = folder.resolve().name
        self.cameras = list(cameras or read_cameras(folder / "cameras.json"))
        self.views = read_views(folder / "cameras.json")
        self.paths = [folder / f"{camera.name}.mp4" for camera in self.cameras]
        videos = list(map(_inspect, self.paths))
        for path, camera, video in zip(self.paths, self.cameras, videos, strict=True):
            check_size(video.size, camera.name, camera, path)
        self._rate_hz = max(video.rate_hz for video in videos)
        self._arrivals_s = _arrivals_s(folder / ARRIVALS)
        for path, video in zip(self.paths, videos, strict=True):
            if 0 < (timed := len(self._arrivals_s.get(path.stem, ()))) < video.frames - TICK_HZ:
                cut = f"has times for only {timed} of the {video.frames:.0f} frames of {path.name}"
                log.warning("%s: %s, so the rest is left out. Copy it again.", folder / ARRIVALS, cut)
        ends_s = [times_s[-1] for times_s in self._arrivals_s.values()]
        self.length_s = max(ends_s or [video.frames / video.rate_hz for video in videos])

    @classmethod
    def uncalibrated(cls, folder: Path) -> Self:
        """Open each video as an uncalibrated camera, whatever `cameras.json` says."""
        paths = sorted(folder.glob("*.mp4"))
        if not 1 <= len(paths) <= MAX_CAMERAS:
            raise InputError(
                f"{folder}: {len(paths)} .mp4 files. Give one each for 1 to {MAX_CAMERAS} cameras."
            )
        return cls(folder, [usual_camera(path.stem, *_inspect(path).size) for path in paths])

    def ticks(self) -> Iterator[tuple[int, float, list[Frame]]]:
        """The frame index, its time and each camera's newest unseen frame, up to 15 times a second.

        Indices count the frames of the fastest video, the skipped ones too.
        """
        return progress(self._ticks(), self._name, math.ceil(self.length_s * min(self._rate_hz, TICK_HZ)))

    def samples(self, rate_hz: float) -> Iterator[list[Frame]]:
        """Each camera's first frame in each period of this rate. The others are never converted."""
        periods = itertools.groupby(self._merged(rate_hz), lambda frame: _period(frame.time_s, rate_hz))
        samples = (sorted(frames, key=lambda frame: frame.camera) for _, frames in periods)
        return progress(samples, self._name, math.ceil(self.length_s * min(self._rate_hz, rate_hz)))

    def _ticks(self) -> Iterator[tuple[int, float, list[Frame]]]:
        frames = self._merged()
        throttle = Throttle()
        newest: dict[int, Frame] = {}
        for index, group in itertools.groupby(frames, lambda frame: round(frame.time_s * self._rate_hz)):
            time_s = index / self._rate_hz
            newest |= {frame.camera: replace(frame, time_s=min(frame.time_s, time_s)) for frame in group}
            if throttle.admits(time_s):
                yield index, time_s, [newest.pop(camera) for camera in sorted(newest)]

    def loop(self, stop: threading.Event) -> Iterator[list[Frame]]:
        """Play in real time, over and over, with frames stamped on arrival like a live camera's."""
        while True:
            start_s = time.monotonic() + 1 / TICK_HZ
            for _, time_s, frames in self._ticks():
                if stop.wait(start_s + time_s - time.monotonic()):
                    return
                now_s = time.monotonic()
                yield [replace(frame, time_s=now_s) for frame in frames]

    def _merged(self, rate_hz: float | None = None) -> Iterator[Frame]:
        each = (self._frames(camera, rate_hz) for camera in range(len(self.cameras)))
        return heapq.merge(*each, key=lambda frame: frame.time_s)

    def _frames(self, camera: int, rate_hz: float | None) -> Iterator[Frame]:
        video = open_video(str(self.paths[camera].resolve()))
        stamps_s = iter(lambda: video.get(cv2.CAP_PROP_POS_MSEC) / 1000, None)
        times_s = iter(self._arrivals_s.get(self.cameras[camera].name, stamps_s))
        last = -1
        try:
            while video.grab() and (time_s := next(times_s, None)) is not None:
                if not time_s <= MAX_LENGTH_S:
                    raise InputError(f"{self.paths[camera]}: a frame is at {time_s:g} s. Record it again.")
                if rate_hz and last == (last := _period(time_s, rate_hz)):
                    continue
                if (image := video.retrieve()[1]) is None:
                    return
                yield Frame(camera, image, time_s)
        finally:
            video.release()


def _period(time_s: float, rate_hz: float) -> int:
    return math.floor((time_s + STAMP_S) * rate_hz)


class _Video(NamedTuple):
    size: tuple[int, int]
    rate_hz: float
    frames: float


def _inspect(path: Path) -> _Video:
    if not path.is_file():
        raise InputError(
            f'{path}: no such video. Add it, or take camera "{path.stem}" out of the calibration.'
        )
    video = open_video(str(path.resolve()))
    try:
        check_size(declared_size(video), path.stem, None, path)
        decoded, image = video.read()
        rate_hz, frames = video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)
    finally:
        video.release()
    if not (decoded and rate_hz > 0):
        raise InputError(f"{path}: damaged, or no video. Copy or record it again.")
    if is_cut_short(path):
        raise InputError(f"{path}: truncated, so its end is missing. Copy or record it again.")
    return _Video((image.shape[1], image.shape[0]), rate_hz, frames)


def _arrivals_s(path: Path) -> dict[str, list[float]]:
    """By camera, when each frame arrived. They replace the videos' own time stamps."""
    arrivals_s: dict[str, list[float]] = {}
    for row in read_rows(path, ("camera", "time_s")) if path.exists() else ():
        times_s = arrivals_s.setdefault(row.cells["camera"], [])
        if not (time_s := row.number("time_s")) >= (times_s[-1] if times_s else -1.0):
            raise row.error("time_s is empty, or runs backwards. Give each camera's frames in order.")
        if time_s > MAX_LENGTH_S:
            raise row.error(f"time_s is {time_s:g}, over a week. Count seconds from the recording's start.")
        times_s.append(max(time_s, 0.0))
    return arrivals_s
