"""Four real people, through ffmpeg, mediamtx and a link that can fail, into `roomgaze run`."""

import json
import signal
import subprocess
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from testbed.relay import Relay
from testbed.running import started, transcode, with_noise, write_room
from testbed.servers import HOST, program, wait_for

NAMES = ["cam1", "cam2", "cam3", "cam4"]


@pytest.fixture
def scene(data, tmp_path, rtsp, broker):
    """Change any of its `videos` or `links`, then enter `start()`."""
    folder = with_noise(data / "rooms" / "utrecht_stills" / "07", tmp_path / "noisy")
    with ExitStack() as stack:
        links = {name: stack.enter_context(Relay(rtsp.port)) for name in NAMES}
        urls = {name: f"rtsp://{HOST}:{link.port}/{name}" for name, link in links.items()}
        room = write_room(tmp_path, folder / "cameras.json", broker.port, urls)
        videos = {name: folder / f"{name}.mp4" for name in NAMES}

        def start():
            for name, video in videos.items():
                rtsp.play(name, video)
            return started("run", room)

        yield SimpleNamespace(videos=videos, links=links, start=start)


def wait_for_everyone(subscriber):
    for name in NAMES:
        subscriber.wait_until(f"camera/{name}/status", "online")
    subscriber.wait_until("people", "4")


def watch(subscriber, seconds):
    states = len(subscriber.heard("state"))
    wait_for(lambda: len(subscriber.heard("state")) >= states + 2 * seconds)


def assert_the_same_four(subscriber):
    assert [event["person"] for event in subscriber.events("person_entered")] == [1, 2, 3, 4]
    assert subscriber.events("person_left") == []


def test_the_others_carry_on_while_a_camera_is_dead_or_hung(scene, rtsp, subscriber):
    with scene.start():
        wait_for_everyone(subscriber)
        rtsp.unplug("cam1")
        subscriber.wait_until("camera/cam1/status", "offline")
        rtsp.play("cam1", scene.videos["cam1"])
        subscriber.wait_until("camera/cam1/status", "online")
        scene.links["cam2"].hang()
        subscriber.wait_until("camera/cam2/status", "offline")
        health = subscriber.wait_for_problems("camera_no_answer")
        scene.links["cam2"].resume()
        subscriber.wait_until("camera/cam2/status", "online")
        assert health["cameras"]["cam2"]["problem"] == "camera_no_answer"
        assert_the_same_four(subscriber)


def test_mixed_codecs_and_rates_a_late_camera_and_corrupt_packets_make_no_ghost(scene, tmp_path, subscriber):
    encodings = {
        "cam1": ["-c:v", "libx265", "-x265-params", "log-level=none"],
        "cam2": ["-r", "5", "-g", "5"],
        "cam3": ["-r", "30"],
    }
    for name, options in encodings.items():
        scene.videos[name] = transcode(scene.videos[name], tmp_path / f"{name}.mp4", *options)
    scene.links["cam4"].delay_s = 0.3
    with scene.start() as hub:
        wait_for_everyone(subscriber)
        for name in ("cam1", "cam3"):
            scene.links[name].corrupts = True
            watch(subscriber, 4)
            scene.links[name].corrupts = False
            watch(subscriber, 2)
        wait_for_everyone(subscriber)
        assert_the_same_four(subscriber)
        assert hub.poll() is None


def test_a_stream_that_changes_size_without_a_break_is_followed(scene, tmp_path, subscriber):
    sizes = [tmp_path / f"{width}.ts" for width in (640, 320)]
    for path in sizes:
        transcode(scene.videos["cam1"], path, "-vf", f"scale={path.stem}:-2")
    (tmp_path / "list").write_text("".join(f"file {path.name}\n" for path in sizes))
    joined = ["-f", "concat", "-i", tmp_path / "list", "-c", "copy", tmp_path / "both.mp4"]
    subprocess.run([program("ffmpeg"), "-v", "error", *joined], check=True)
    scene.videos["cam1"] = tmp_path / "both.mp4"
    with scene.start():
        wait_for_everyone(subscriber)
        watch(subscriber, 8)
        assert_the_same_four(subscriber)
        assert subscriber.heard("camera/cam1/status").count("online") == 1


@pytest.mark.full
def test_a_hub_with_a_tenth_of_the_time_drops_ticks_queues_nothing_and_says_so(scene, subscriber):
    with scene.start() as hub:
        wait_for_everyone(subscriber)
        reports = len(subscriber.heard("health"))
        for _ in range(200):
            hub.send_signal(signal.SIGSTOP)
            time.sleep(0.135)
            hub.send_signal(signal.SIGCONT)
            time.sleep(0.015)
        health = json.loads(subscriber.heard("health")[reports:][-1])
        print(health)
        assert health["problems"] == ["overloaded"]
        assert health["dropped_ticks"] > 50
        assert health["delay_p99_ms"] - health["tick_p99_ms"] < 500  # no picture has queued
        assert_the_same_four(subscriber)
