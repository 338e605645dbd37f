"""The privacy switch, and what else may arrive on its topic."""

import os
import time

import pytest

from rigs import write_recording
from roomgaze.mqtt import publisher
from scripted import VIEWERS, ScriptedHub, summary
from testbed.running import started, write_room
from testbed.servers import PASSWORD, Broker, Subscriber, wait_for
from webcam import Webcam

pytestmark = pytest.mark.usefixtures("brisk")


def test_privacy_closes_the_cameras_ends_what_is_open_and_forgets_everyone(broker, subscriber):
    with ScriptedHub(broker.port) as hub:
        subscriber.wait_until(VIEWERS, "1")
        subscriber.say("privacy/set", " on\n")
        subscriber.wait_until("sensing", "privacy")
        wait_for(lambda: not hub.cameras_open)
        assert summary(subscriber)[2:] == [("focus_ended", "privacy"), ("person_left", "privacy")]
        assert subscriber.heard("camera/cam1/status")[-1] == "offline"
        subscriber.say("privacy/set", "OFF")
        subscriber.wait_until("sensing", "ok")
    assert subscriber.heard("privacy") == ["OFF", "ON", "OFF"]
    assert subscriber.heard("sensing") == ["starting", "ok", "privacy", "starting", "ok"]
    assert [event["person"] for event in subscriber.events("person_entered")] == [1, 2]
    assert "0" not in subscriber.heard("people")


def test_privacy_outlasts_a_kill_that_takes_the_broker_with_it(tmp_path, broker):
    with Webcam(PASSWORD) as webcam:
        urls = dict.fromkeys(["cam1", "cam2"], webcam.url)
        room = write_room(tmp_path, write_recording(tmp_path) / "cameras.json", broker.port, urls)
        with Subscriber(broker.port) as subscriber, started("run", room):
            subscriber.wait_until("sensing", "ok")
            subscriber.say("privacy/set", "ON")
            subscriber.wait_until("privacy", "ON")
            wait_for(lambda: webcam.viewers == 0)
        broker.stop()
        broker.start()
        requests = webcam.requests
        with Subscriber(broker.port) as subscriber, started("run", room):
            wait_for(lambda: len(subscriber.heard("state")) > 3)
            assert (subscriber.heard("sensing"), webcam.requests) == (["privacy"], requests)
            subscriber.say("privacy/set", "OFF")
            subscriber.wait_until("sensing", "ok")


def test_a_hub_that_could_not_write_learns_its_privacy_from_the_broker(broker, subscriber, tmp_path):
    (tmp_path / "file").touch()
    unwritable = tmp_path / "file" / "state"
    with ScriptedHub(broker.port, folder=unwritable):
        subscriber.wait_until(VIEWERS, "1")
        subscriber.wait_for_problems("disk")
        subscriber.say("privacy/set", "ON")
        subscriber.wait_until("privacy", "ON")
    subscriber.wait_until("status", "offline")
    with ScriptedHub(broker.port, folder=unwritable) as hub:
        subscriber.wait_until("status", "online")
        subscriber.wait_until("sensing", "privacy")
    assert not hub.cameras_opened


def test_such_a_hub_keeps_its_cameras_closed_while_the_broker_is_away(tmp_path, caplog):
    (tmp_path / "file").touch()
    broker = Broker(tmp_path)
    with ScriptedHub(broker.port, folder=tmp_path / "file" / "state") as hub:
        wait_for(lambda: "the cameras stay closed" in caplog.text)
        time.sleep(1.5 * publisher.BRIEFING_S)
        assert not hub.cameras_opened
        with broker:
            wait_for(lambda: hub.cameras_opened)


def test_a_state_folder_that_cannot_be_read_means_privacy(broker, subscriber, tmp_path):
    (loop := tmp_path / "state").symlink_to("state")
    with ScriptedHub(broker.port, folder=loop) as hub:
        subscriber.wait_until("privacy", "ON")
    assert not hub.cameras_opened


def test_a_retained_command_does_not_lift_privacy(broker, subscriber, state_folder, caplog):
    (state_folder / "privacy").touch()
    subscriber.say("privacy/set", "OFF", retain=True)
    with ScriptedHub(broker.port, folder=state_folder):
        wait_for(lambda: "not retained" in caplog.text and len(subscriber.heard("state")) > 5)
    assert subscriber.heard("privacy") == ["ON"]


def test_a_flood_of_garbage_costs_one_line_and_the_switch_still_works(tmp_path, caplog):
    garbage = [b"", b"\xff\xfe", b"ONWARD", b'{"state": "ON"}', b"ON" * 500_000, os.urandom(100)]
    with (
        Broker(tmp_path, settings=["max_queued_messages 0"]) as broker,
        Subscriber(broker.port) as subscriber,
        ScriptedHub(broker.port),
    ):
        subscriber.wait_until(VIEWERS, "1")
        subscriber.flood("privacy/set", garbage + garbage[:4] * 1000)
        subscriber.flood("health", [*garbage, b"[" * 100_000, b"[]"])
        subscriber.wait_for_problems()
        assert subscriber.heard("privacy") == ["OFF"]
        subscriber.flood("privacy/set", ["ON", "OFF"] * 1000)
        wait_for(lambda: len(subscriber.heard("privacy")) == 3)
    assert subscriber.heard("privacy") == ["OFF", "ON", "OFF"]
    assert caplog.text.count("ignoring a command") == 1
    assert "another hub" not in caplog.text
