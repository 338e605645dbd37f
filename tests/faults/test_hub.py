"""Faults of the hub itself: its clock, its load, its pipeline and its set-up."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest

from rigs import write_recording, write_video
from roomgaze.core.people import People
from roomgaze.files.state_store import StateStore
from roomgaze.hub import daemon, health
from roomgaze.perception.tracking import MAX_PEOPLE
from scripted import VIEWERS, ScriptedHub, SeesOneViewer, summary
from testbed.running import started, stream_room
from testbed.servers import PATIENCE_S, wait_for

pytestmark = pytest.mark.usefixtures("brisk")

STICKS = """
import os, sys, threading
from roomgaze import cli, pipeline
from roomgaze.hub import service
service.STUCK_S = 3.0
step = pipeline.Pipeline.step
def sticking(*given):
    return threading.Event().wait() if os.path.exists(sys.argv[2] + ".stuck") else step(*given)
pipeline.Pipeline.step = sticking
cli.main()
"""


@pytest.mark.parametrize("jump_s", [5 * 3600, -5 * 3600])
def test_a_jump_of_the_clock_moves_times_but_ends_nothing(broker, subscriber, monkeypatch, jump_s):
    true_time = time.time
    with ScriptedHub(broker.port):
        subscriber.wait_until(VIEWERS, "1")
        monkeypatch.setattr(time, "time", lambda: true_time() + jump_s)
        wait_for(lambda: abs(json.loads(subscriber.heard("state")[-1])["time_s"] - time.time()) < 60)
        subscriber.wait_for_problems()
    subscriber.wait_until("status", "offline")
    assert summary(subscriber)[2:] == [("focus_ended", "shutdown"), ("person_left", "shutdown")]
    assert 0 < subscriber.events()[-1]["duration_s"] < 120
    assert subscriber.heard("sensing") == ["starting", "ok"]


def test_a_slow_pipeline_drops_ticks_gets_only_fresh_pictures_and_says_so(broker, subscriber, monkeypatch):
    ages_s = []

    class Slow(SeesOneViewer):
        def step(self, time_s, frames):
            ages_s.extend(time.monotonic() - frame.time_s for frame in frames)
            time.sleep(0.2)
            return super().step(time_s, frames)

    monkeypatch.setattr(health, "RECENT_S", 4.0)
    with ScriptedHub(broker.port, perception=Slow()):
        report = subscriber.wait_for_problems("overloaded")
    assert (report["fps"] < 6, report["dropped_ticks"] >= 30, report["delay_p99_ms"] >= 200) == (True,) * 3
    assert np.median(ages_s[-20:]) < 0.3  # a queue would have reached seconds


def test_a_room_at_the_limit_of_people_is_reported(broker, subscriber):
    class Crowd(SeesOneViewer):
        count = MAX_PEOPLE

        def step(self, time_s, frames):
            ids = np.arange(self.count) + 1
            return People.of_heads(ids, np.outer(ids, [0.5, 0, 0]) + 1, *np.ones((3, self.count)))

    with ScriptedHub(broker.port, perception=Crowd()) as hub:
        subscriber.wait_for_problems("too_many_people")
        hub.perception.count -= 1
        subscriber.wait_for_problems()


def test_a_stuck_pipeline_ends_the_process_so_that_the_will_says_offline(tmp_path, rtsp, broker, subscriber):
    room = stream_room(write_recording(tmp_path), rtsp, broker, tmp_path)
    with subprocess.Popen(
        [sys.executable, "-c", STICKS, "run", room], stderr=subprocess.PIPE, text=True
    ) as hub:
        try:
            subscriber.wait_until("sensing", "ok")
            room.with_suffix(".toml.stuck").touch()
            _, log = hub.communicate(timeout=PATIENCE_S)
        finally:
            hub.kill()
    subscriber.wait_until("status", "offline")
    assert (hub.returncode, "in sticking" in log, "s3cret" in log) == (1, True, False)


def test_a_hub_that_has_worked_does_not_stop_for_a_camera_of_another_shape(
    tmp_path, rtsp, broker, subscriber, state_folder, monkeypatch
):
    monkeypatch.setattr(daemon, "TRIAL_S", 0.0)
    with ScriptedHub(broker.port, folder=state_folder):
        wait_for(lambda: StateStore(state_folder).notes.proven)
    subscriber.wait_until("status", "offline")
    write_video(write_recording(tmp_path) / "cam2.mp4", size=(320, 180))
    with started("run", stream_room(tmp_path, rtsp, broker, tmp_path)) as hub:
        report = subscriber.wait_for_problems("camera_shape")
        assert (report["cameras"]["cam2"]["problem"], hub.poll()) == ("camera_shape", None)
