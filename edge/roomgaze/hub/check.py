"""Trying out all that a room file names, the way that the daemon will use it."""

import queue
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from roomgaze.calibration.coverage import covered, extent_m, grid_m
from roomgaze.capture.live import Stream, camera_problem
from roomgaze.config import RoomFile, read_room
from roomgaze.core.errors import InputError
from roomgaze.core.problems import Problem
from roomgaze.files.state_store import Memory, state_folder
from roomgaze.geometry.camera import Camera
from roomgaze.hub.assembly import streams_of
from roomgaze.hub.sensing import is_black
from roomgaze.mqtt.session import ANSWER_S, BrokerError, Session
from roomgaze.mqtt.topics import Topics
from roomgaze.perception.vision.tflite import runtime

WATCH_S = 3.0
MIN_RATE_HZ = 4.0  # the hub is tested down to 5


class Finding(NamedTuple):
    check: Literal["file", "models", "calibration", "camera", "broker"]
    ok: bool
    message: str  # on a failure: the place, the cause and the cure


def check_room(path: Path) -> Iterator[Finding]:
    """It goes on past a missing calibration or broker, since that is when it is needed most."""
    try:
        room = read_room(path).with_passwords()
        room.console.with_password()
    except InputError as error:
        yield Finding("file", False, str(error))
        return
    yield Finding("file", True, f"{path}: {len(room.cameras)} cameras and {len(room.targets)} targets")
    yield _models(room)
    try:
        cameras = room.calibrated_cameras()
    except InputError as error:
        cameras = []
        yield Finding("calibration", False, str(error))
    else:
        missing = Finding("calibration", False, f"{path}: room: calibration: missing. Run: roomgaze setup")
        yield _coverage(room, cameras) if cameras else missing
    if not room.cameras:
        yield Finding("camera", False, f"{path}: camera: missing. Add a [[camera]] table for each.")
    elif Memory(state_folder(path)).private:
        yield Finding(
            "camera", False, "cameras: not opened, since privacy mode is on. Turn it off to test them."
        )
    else:
        with ThreadPoolExecutor(len(room.cameras)) as pool:  # all at once, as the hub will have to
            yield from pool.map(_camera, streams_of(room, cameras))
    yield check_broker(room)


def _models(room: RoomFile) -> Finding:
    try:
        room.load_models()
    except InputError as error:
        return Finding("models", False, str(error))
    return Finding("models", True, f"models: intact, and loaded by {runtime()}")


def _coverage(room: RoomFile, cameras: Sequence[Camera]) -> Finding:
    """Of the outline; without one, of the floor round the cameras."""
    floor_m = grid_m(np.array(room.room.outline_m) if room.room.outline_m else extent_m(cameras))
    seen = covered(cameras, floor_m[room.floor.contains(floor_m)])
    if not seen.any():
        cure = "Check that outline_m is in the calibration's frame, and that the cameras face the room."
        return Finding("calibration", False, f"calibration: no two cameras see the same floor. {cure}")
    share = f"{seen.mean():.0%} of the outline" if room.room.outline_m else "a common part of the room"
    return Finding("calibration", True, f"calibration: two or more cameras see {share}")


def _camera(stream: Stream) -> Finding:
    arrivals_s, lit = [], False
    with closing(stream.frames(threading.Event())) as feed:
        for news in feed:
            if isinstance(news, Problem):
                return Finding("camera", False, news.text)
            (frame,) = news
            arrivals_s.append(frame.time_s)
            lit = lit or not is_black(frame.image)
            if frame.time_s - arrivals_s[0] >= WATCH_S:
                break
    if not lit:
        return Finding("camera", False, camera_problem(stream.name, "camera_black").text)
    rate_hz = (len(arrivals_s) - 1) / (arrivals_s[-1] - arrivals_s[0])
    height, width = frame.image.shape[:2]
    found = f'camera "{stream.name}": {width}x{height} at {rate_hz:.0f} fps'
    if rate_hz < MIN_RATE_HZ:
        return Finding("camera", False, f"{found}, too few to follow a head. Set it to 15 fps.")
    return Finding("camera", True, found)


def check_broker(room: RoomFile) -> Finding:
    """A broker drops a forbidden message in silence, so this waits for empty ones to come back."""
    if (settings := room.mqtt) is None:
        return Finding(
            "broker", False, f"{room.path}: mqtt: missing. Add an [mqtt] table with the broker's host."
        )
    place, topics = f"broker {settings.host}:{settings.port}", Topics(settings, room, [])
    unheard = {f"{topics.root}/check": f"{topics.root}/#"}
    if settings.discovery:
        unheard[topics.config("sensor", "check")] = f"{settings.discovery_prefix}/+/{topics.node}/#"
    echoes = queue.SimpleQueue[str]()
    try:
        client_id = f"roomgaze-{secrets.token_hex(4)}"
        session = Session(settings, client_id, list(unheard), lambda message: echoes.put(message.topic))
    except BrokerError as error:
        return Finding("broker", False, f"{place}: {error}")
    with closing(session), suppress(queue.Empty):
        for topic in unheard:
            session.publish(topic, "")
        deadline_s = time.monotonic() + ANSWER_S
        while unheard:
            unheard.pop(echoes.get(timeout=max(0.0, deadline_s - time.monotonic())), None)
    if unheard:
        denied = " and ".join(unheard.values())
        return Finding(
            "broker", False, f"{place}: the hub may not write and read {denied}. Allow it in the ACL."
        )
    return Finding(
        "broker", True, f"{place}: logged in {'over' if settings.tls else 'without'} TLS, and may publish"
    )
