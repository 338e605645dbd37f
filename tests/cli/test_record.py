import json
import signal

import numpy as np
import pytest

from rigs import unplugged_room, write_recording
from roomgaze.capture.recording import Recording
from scripted import ScriptedHub
from testbed.running import refusal, roomgaze, started, stream_room
from testbed.servers import free_port, wait_for

pytestmark = pytest.mark.usefixtures("brisk")


@pytest.fixture
def room(tmp_path, rtsp, broker):
    return stream_room(write_recording(tmp_path, fps=5, seconds=3), rtsp, broker, tmp_path)


def test_a_recording_keeps_arrival_times_and_shows_on_health(room, tmp_path, broker, subscriber):
    with ScriptedHub(broker.port):
        assert not subscriber.wait_for_problems()["recording"]
        result = roomgaze("record", room, tmp_path / "out", "--seconds", "4")
        assert result.returncode == 0, result.stderr
        assert any(json.loads(each)["recording"] for each in subscriber.heard("health"))
        wait_for(lambda: not json.loads(subscriber.heard("health")[-1])["recording"])
    times_s = [
        frame.time_s for *_, frames in Recording(tmp_path / "out").ticks() for frame in frames if frame.camera
    ]
    assert np.median(np.diff(times_s)) == pytest.approx(0.2, abs=0.08)  # not the file's own 15 fps
    assert "is in use" in refusal("record", room, tmp_path / "out", "--seconds", "4")


def test_privacy_ends_a_recording_and_forbids_the_next(room, tmp_path, broker, subscriber):
    with ScriptedHub(broker.port), started("record", room, tmp_path / "out", "--seconds", "60") as recorder:
        wait_for(lambda: len(list(tmp_path.glob("out/*.mp4"))) == 2)
        subscriber.say("privacy/set", "ON")
        assert (recorder.wait(30), "privacy mode" in recorder.stderr.read()) == (1, True)
        subscriber.wait_until("privacy", "ON")
    assert Recording(tmp_path / "out").length_s < 30
    assert "privacy mode" in refusal("record", room, tmp_path / "again", "--seconds", "4")
    assert not (tmp_path / "again").exists()


def test_a_dropped_terminal_leaves_a_whole_recording(room, tmp_path):
    with started("record", room, tmp_path / "out", "--seconds", "60") as recorder:
        wait_for(lambda: len(list(tmp_path.glob("out/*.mp4"))) == 2)
        recorder.send_signal(signal.SIGHUP)
        recorder.wait(30)
    assert list(Recording(tmp_path / "out").ticks())


def test_nothing_is_recorded_unannounced(tmp_path):
    assert "announced" in refusal(
        "record", unplugged_room(tmp_path, free_port()), tmp_path / "out", "--seconds", "4"
    )
    assert not (tmp_path / "out").exists()
