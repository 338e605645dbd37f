"""Trying out all that a room file names, the way that the daemon will use it."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from roomgaze.calibration.coverage import Coverage
from roomgaze.capture.status import CameraStatus
from roomgaze.capture.view_watch import ViewWatch
from roomgaze.config import RoomFile, read_room
from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.core.problems import camera_problem
from roomgaze.core.progress import progress
from roomgaze.files.state_store import StateStore, state_folder
from roomgaze.files.views import decode_views
from roomgaze.geometry.camera import Camera
from roomgaze.hub.cameras import PrivacyError, check_retained_privacy, poll_cameras
from roomgaze.hub.finding import Finding
from roomgaze.hub.layout import layout_findings
from roomgaze.mqtt.session import BrokerError
from roomgaze.mqtt.topics import Topics
from roomgaze.mqtt.trial import try_broker
from roomgaze.perception.vision.tflite import runtime

SAMPLE_S = 3.0  # of each camera's stream
POLL_HZ = 120.0  # faster than any camera, so that no frame goes uncounted
MIN_RATE_HZ = 4.0  # the hub is tested down to 5


def check_room(path: Path) -> Iterator[Finding]:
    """Run every check. It goes on past a missing calibration or broker, when it is needed most."""
    try:
        room = read_room(path).with_passwords()
        room.console.with_password()
    except InputError as error:
        yield Finding("file", False, str(error))
        return
    listed = "1 camera" if len(room.cameras) == 1 else f"{len(room.cameras)} cameras"
    yield Finding("file", True, f"{path}: {listed} and {len(room.targets)} targets")
    yield _models(room)
    try:
        cameras = room.calibrated_cameras()
    except InputError as error:
        cameras = []
        yield Finding("calibration", False, str(error))
    else:
        missing = Finding("calibration", False, f"{path}: room: calibration: missing. Run: roomgaze setup")
        yield _coverage(room, cameras) if cameras else missing
    yield from _layout(room, cameras)
    if not room.cameras:
        yield Finding("camera", False, f"{path}: camera: missing. Add a [[camera]] table for each.")
    else:
        yield from _cameras(room, cameras)
    yield check_broker(room)


def _models(room: RoomFile) -> Finding:
    try:
        room.load_models()
    except InputError as error:
        return Finding("models", False, str(error))
    return Finding("models", True, f"models: intact, and loaded by {runtime()}")


def _coverage(room: RoomFile, cameras: Sequence[Camera]) -> Finding:
    coverage, everyone = Coverage(cameras, room.floor), range(len(cameras))
    whole = "the outline" if room.room.outline_m else "the floor in view"
    found = f"calibration: {coverage.share(everyone):.0%} of {whole} is seen"
    if not coverage.suffices(everyone):
        cure = "Check that outline_m is in the calibration's frame, and that the cameras face the room."
        return Finding("calibration", False, f"{found}, so the hub would be blind. {cure}")
    twice = f"{coverage.share(everyone, min_views=2):.0%} by two or more cameras"
    return Finding("calibration", True, f"{found}, and {twice}" if len(cameras) > 1 else found)


def _layout(room: RoomFile, cameras: Sequence[Camera]) -> Iterator[Finding]:
    yield from (findings := layout_findings(room, cameras))
    failed = {finding.check for finding in findings if not finding.ok}
    if cameras and room.targets and "target" not in failed:
        walls = "" if room.room.outline_m else "; with no outline_m, the walls are not known"
        yield Finding("target", True, f"targets: each can be seen from where a camera sees people{walls}")
    if cameras and room.zones and "zone" not in failed:
        yield Finding("zone", True, "zones: the cameras see most of each")


def _cameras(room: RoomFile, cameras: Sequence[Camera]) -> list[Finding]:
    stored = StateStore(state_folder(room.path)).notes.views | room.stored_views()
    check = partial(_camera, room, cameras, decode_views(cameras, stored))
    try:
        check_retained_privacy(room)
        with ThreadPoolExecutor(len(room.cameras)) as pool:  # all at once, as the hub will have to
            return list(pool.map(check, range(len(room.cameras))))
    except PrivacyError:
        closed = "cameras: not opened, since privacy mode is on. Turn it off to test them."
        return [Finding("camera", False, closed)]
    except InputError as error:
        return [Finding("camera", False, str(error))]


def _camera(room: RoomFile, cameras: Sequence[Camera], views: Mapping[int, Floats], index: int) -> Finding:
    names = [source.name for source in room.cameras]
    name, status, believed = names[index], CameraStatus(names, ViewWatch(views)), False
    arrivals_s: list[float] = []
    with closing(poll_cameras(room, cameras, POLL_HZ, only=index)) as polls:
        for frames, problems in progress(polls, f'camera "{name}"', bar_format="{desc}: tried for {elapsed}"):
            if problems:
                return Finding("camera", False, problems[0].text)
            for frame in frames:
                arrivals_s.append(frame.time_s)
                believed |= bool(status.admit(frame.time_s, [frame]))
            if arrivals_s and arrivals_s[-1] - arrivals_s[0] >= SAMPLE_S:
                break
    if not believed and (fault := status.faults[index]):
        return Finding("camera", False, camera_problem(name, fault).text)
    rate_hz = (len(arrivals_s) - 1) / (arrivals_s[-1] - arrivals_s[0])
    height, width = frame.image.shape[:2]
    found = f'camera "{name}": {width}x{height} at {rate_hz:.0f} fps'
    if rate_hz < MIN_RATE_HZ:
        return Finding("camera", False, f"{found}, too few to follow a head. Set it to 15 fps.")
    view = ", with its calibrated view" if index in views else "; its view is not known yet"
    return Finding("camera", True, found + view * bool(cameras))


def check_broker(room: RoomFile) -> Finding:
    """Log in, and see that the hub may publish, and hears `privacy/set`."""
    if (settings := room.mqtt) is None:
        return Finding(
            "broker", False, f"{room.path}: mqtt: missing. Add an [mqtt] table with the broker's host."
        )
    place = f"broker {settings.host}:{settings.port}"
    try:
        denied = " and ".join(try_broker(settings, Topics(settings, room, [])).denied)
    except BrokerError as error:
        return Finding("broker", False, f"{place}: {error}")
    if denied:
        return Finding(
            "broker", False, f"{place}: the hub may not write and read {denied}. Allow it in the ACL."
        )
    return Finding(
        "broker", True, f"{place}: logged in {'over' if settings.tls else 'without'} TLS, and may publish"
    )
