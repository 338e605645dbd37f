"""Saving what the cameras show, for a stated time, and only while the room's broker is told of it."""

import csv
import itertools
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2

from roomgaze.capture.decoder import FIRST_PICTURE_S
from roomgaze.capture.recording import ARRIVALS, Recording
from roomgaze.config import RoomFile
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from roomgaze.core.progress import progress
from roomgaze.core.rate import TICK_HZ, Throttle
from roomgaze.files.cameras import write_cameras
from roomgaze.geometry.camera import Camera
from roomgaze.hub.cameras import PrivacyError, poll_cameras
from roomgaze.mqtt.inbox import Inbox
from roomgaze.mqtt.session import ANSWER_S, BrokerError, Session
from roomgaze.mqtt.topics import ON, Topics


def live_frames(
    room: RoomFile, cameras: Sequence[Camera], seconds: float
) -> Generator[list[Frame], None, None]:
    """The new frames of each tick, with times from the moment at which all cameras had answered."""
    if not room.cameras:
        raise InputError(f"{room.path}: camera: missing. Add a [[camera]] table for each.")
    with closing(poll_cameras(room, cameras)) as ticks:
        waiting, deadline_s = set(range(len(room.cameras))), time.monotonic() + 2 * FIRST_PICTURE_S
        while waiting:
            frames, problems = next(ticks)
            waiting -= {frame.camera for frame in frames}
            if problems:
                raise InputError(problems[0].text)
            if waiting and time.monotonic() > deadline_s:
                raise InputError(
                    f'camera "{room.cameras[min(waiting)].name}": no picture. Run: roomgaze check'
                )
        start_s = time.monotonic()
        for frames, _ in progress(ticks, "cameras", round(seconds * TICK_HZ)):
            yield [replace(frame, time_s=max(frame.time_s - start_s, 0.0)) for frame in frames]
            if time.monotonic() >= start_s + seconds:
                return


def record(room: RoomFile, folder: Path, seconds: float) -> None:
    """Save a recording. If it is cut short, what has been saved until then can still be played."""
    calibrated = room.room.calibration and (room.path.parent / room.room.calibration).exists()
    cameras, names = room.calibrated_cameras() if calibrated else [], [each.name for each in room.cameras]
    if unfit := [name for name in names if Path(name).name != name]:
        raise InputError(
            f'{room.path}: camera "{unfit[0]}": this cannot name a file. Take the "/" out of it.'
        )
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: it is in use. Name a new or empty folder.")
    with ExitStack() as stack:
        announcing = stack.enter_context(_announcer(room))
        ticks = zip(
            announcing, stack.enter_context(closing(live_frames(room, cameras, seconds))), strict=False
        )
        first = next(ticks)  # so that a refusal leaves no folder behind
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        arrivals = csv.writer(
            stack.enter_context((folder / ARRIVALS).open("w", encoding="utf-8", newline=""))
        )
        arrivals.writerow(["camera", "time_s"])
        if cameras:
            write_cameras(folder / "cameras.json", cameras)
        videos: dict[int, _Video] = {}
        for frame in (frame for _, frames in itertools.chain([first], ticks) for frame in frames):
            if frame.camera not in videos:
                video = _Video(folder / f"{names[frame.camera]}.mp4", frame)
                videos[frame.camera] = stack.enter_context(closing(video))
            videos[frame.camera].add(frame)
            arrivals.writerow([names[frame.camera], f"{frame.time_s:.3f}"])
    Recording.uncalibrated(folder)  # OpenCV's writer says nothing of a full disk


class _Video:
    def __init__(self, path: Path, first: Frame) -> None:
        self._size = first.image.shape[1], first.image.shape[0]
        codec = cv2.VideoWriter.fourcc(*"mp4v")  # OpenCV's wheels have no H.264 encoder
        self._writer = cv2.VideoWriter(str(path.resolve()), cv2.CAP_FFMPEG, codec, TICK_HZ, self._size)
        if not self._writer.isOpened():
            raise InputError(f"{path}: cannot be written. Choose another place.")

    def add(self, frame: Frame) -> None:
        self._writer.write(cv2.resize(frame.image, self._size))

    def close(self) -> None:
        self._writer.release()


@contextmanager
def _announcer(room: RoomFile) -> Iterator[Iterator[None]]:
    """Each step of the result tells the hub that it is being recorded, or raises if that may not go on."""
    if room.mqtt is None:
        raise InputError(
            f"{room.path}: mqtt: missing. A recording is announced there, so add an [mqtt] table."
        )
    topics, place = Topics(room.mqtt, room, []), f"broker {room.mqtt.host}:{room.mqtt.port}"
    inbox = Inbox(topics, run="", private=False)
    try:
        session = Session(
            room.mqtt, "", [topics.privacy, topics.privacy_set, topics.recording], inbox.receive
        )
    except BrokerError as error:
        raise InputError(f"{place}: {error} A recording is announced there.") from None

    def steps() -> Iterator[None]:
        throttle, heard_s = Throttle(1.0), time.monotonic()
        while not inbox.is_private(time_s := time.monotonic()):
            if throttle.admits(time_s):
                session.publish(topics.recording, ON)
            if inbox.hears_recorder(time_s):  # its own echo, which comes behind any retained privacy
                yield
                heard_s = time.monotonic()
            elif time_s - heard_s > ANSWER_S:
                raise InputError(f"{place}: the recording cannot be announced. Run: roomgaze check")
            else:
                time.sleep(0.01)
        raise PrivacyError

    with closing(session):
        yield steps()
