"""The one daemon under `roomgaze setup`, as its room file grows."""

import asyncio
import threading
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rigs import corner_cameras
from roomgaze.config import read_room
from roomgaze.files.cameras import write_cameras
from roomgaze.hub.setup_session import SetupSession
from testbed.running import write_room
from testbed.servers import PASSWORD, wait_for
from webcam import Webcam

pytestmark = pytest.mark.usefixtures("brisk")


@contextmanager
def running(path):
    """A session on a thread of its own. Its daemon polls the commands, so any thread may send them."""
    session, stop = SetupSession(read_room(path)), asyncio.Event()
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_until_complete, args=[session.run(stop)], daemon=True)
    thread.start()
    try:
        yield session
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join(30)
        loop.close()  # it raises if the session still runs


@pytest.fixture
def webcam():
    with Webcam(PASSWORD) as camera:
        yield camera


@pytest.fixture
def uncalibrated(tmp_path, broker, webcam):
    return write_room(tmp_path, tmp_path / "cameras.json", broker.port, {"cam1": webcam.url})


def test_a_room_with_one_camera_is_unconfigured_until_it_is_calibrated(uncalibrated, subscriber):
    with running(uncalibrated) as session:
        wait_for(lambda: session.snapshot.frames)
        subscriber.wait_until("camera/cam1/status", "online")
        assert "cameras.json: cannot be read" in session.lacking
        assert subscriber.heard("people") == []
        write_cameras(uncalibrated.with_name("cameras.json"), corner_cameras(1))
        session.end_walk()
        subscriber.wait_until("people", "0")
        assert session.lacking is None
    assert subscriber.heard("sensing") == ["unconfigured", "starting", "ok"]


def test_a_walk_gets_the_pictures_and_leaves_the_room_unconfigured_until_it_ends(uncalibrated, subscriber):
    write_cameras(uncalibrated.with_name("cameras.json"), corner_cameras(1))
    frames = []
    with running(uncalibrated) as session:
        subscriber.wait_until("sensing", "ok")
        session.start_walk(SimpleNamespace(names=["cam1"], add=frames.extend))
        subscriber.wait_until("sensing", "unconfigured")
        wait_for(lambda: len(frames) > 10)
        assert (session.lacking, session.snapshot.cameras) == ("a calibration walk is under way.", ())
        session.end_walk()
        subscriber.wait_until("sensing", "ok")


def test_a_target_added_to_an_unconfigured_room_is_shown_with_the_cameras_left_open(uncalibrated, webcam):
    with running(uncalibrated) as session:
        wait_for(lambda: session.snapshot.frames)
        requests, lamp = webcam.requests, '[[target]]\nname = "Lamp"\nshape = "point"\ncenter_m = [1, 1, 1]\n'
        uncalibrated.write_text(uncalibrated.read_text() + lamp)
        session.follow(read_room(uncalibrated))
        wait_for(lambda: session.snapshot.room.targets)
        assert (webcam.requests, webcam.viewers) == (requests, 1)


def test_privacy_closes_the_cameras_of_an_unconfigured_room_too(uncalibrated, subscriber, webcam):
    with running(uncalibrated) as session:
        subscriber.wait_until("camera/cam1/status", "online")
        subscriber.say("privacy/set", "ON")
        subscriber.wait_until("sensing", "privacy")
        wait_for(lambda: webcam.viewers == 0)
        assert session.snapshot.frames == {}
        subscriber.say("privacy/set", "OFF")
        subscriber.wait_until("sensing", "unconfigured")
        wait_for(lambda: session.snapshot.frames)


def test_stored_privacy_holds_in_a_room_with_no_broker_yet(tmp_path, webcam, state_folder):
    (state_folder / "privacy").touch()
    path = tmp_path / "room.toml"
    path.write_text(f'[room]\nname = "Den"\n[[camera]]\nname = "cam1"\nurl = "{webcam.url}"\n')
    with running(path) as session:
        wait_for(lambda: session.snapshot.sensing == "privacy" and session.snapshot.health.fps)
    assert (webcam.requests, (state_folder / "privacy").exists()) == (0, True)


def test_a_camera_of_another_shape_leaves_the_room_unconfigured_and_shows_its_picture(uncalibrated):
    write_cameras(uncalibrated.with_name("cameras.json"), [replace(corner_cameras(1)[0], height=180)])
    with running(uncalibrated) as session:
        wait_for(lambda: session.snapshot.sensing == "unconfigured" and session.snapshot.frames)
        assert "a different shape" in session.lacking
