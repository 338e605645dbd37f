"""A broker that restarts, goes away or has two hubs for one room."""

import json
import time

import pytest

from roomgaze.config import RoomFile
from roomgaze.messages import EventMessage
from roomgaze.mqtt import echoes, outbox, publisher, session
from scripted import TV, VIEWERS, ScriptedHub, summary
from testbed.ledger import unmatched
from testbed.relay import Relay
from testbed.servers import Broker, Subscriber, wait_for

pytestmark = pytest.mark.usefixtures("brisk")


def steady(retained):
    """Without what goes on changing: `health`, and the seconds in the totals."""
    totals = {
        topic: json.loads(each)["looks"] for topic, each in retained.items() if topic.endswith("totals")
    }
    return {topic: payload for topic, payload in retained.items() if not topic.endswith("health")} | totals


def test_a_broker_that_is_down_at_start_is_waited_for(tmp_path, caplog):
    broker = Broker(tmp_path)
    with ScriptedHub(broker.port):
        wait_for(lambda: "no answer" in caplog.text)
        with broker, Subscriber(broker.port) as subscriber:
            subscriber.wait_until("people", "1")
    assert caplog.text.count("no answer") == 1


@pytest.mark.parametrize("away_s", [0, pytest.param(600, marks=pytest.mark.full)])
def test_a_broker_that_forgot_everything_gets_it_all_again(broker, away_s):
    with ScriptedHub(broker.port):
        with Subscriber(broker.port, "") as everything:
            everything.wait_until("roomgaze/lounge/sensing", "ok")
            everything.wait_until(f"roomgaze/lounge/{VIEWERS}", "1")
            before = steady(everything.retained())
        broker.stop()
        time.sleep(away_s)
        broker.start()
        back_s = time.monotonic()
        with Subscriber(broker.port, "") as everything:
            wait_for(lambda: steady(everything.retained()) == before, 15 if away_s else 40)
        print(f"all {len(before)} topics were right after {time.monotonic() - back_s:.1f} s")


def test_after_a_silent_outage_the_owed_end_comes_marked_late_and_no_stale_start(
    broker, subscriber, monkeypatch, caplog
):
    monkeypatch.setattr(session, "KEEPALIVE_S", 2)
    monkeypatch.setattr(outbox, "STALE_S", 2.0)
    with Relay(broker.port) as link, ScriptedHub(link.port) as hub:
        subscriber.wait_until(VIEWERS, "1")
        link.hang()
        for yaw_deg in (0.0, 180.0, 0.0, 0.0):  # away from the TV, a whole new look at it, and away for good
            hub.perception.yaw_deg = yaw_deg
            time.sleep(3)
        assert "connection lost" in caplog.text
        link.resume()
        subscriber.wait_until(VIEWERS, "0")
        hub.perception.yaw_deg = 180.0
        subscriber.wait_until(VIEWERS, "1")
    subscriber.wait_until("status", "offline")
    events = [EventMessage.model_validate_json(payload) for payload in subscriber.heard("event")]
    assert [(event.seq, event.event_type, event.late) for event in events[:4]] == [
        (1, "person_entered", None),
        (2, "focus_started", None),
        (3, "focus_ended", True),
        (6, "focus_started", None),
    ]
    assert unmatched(subscriber.events()) == []


def test_two_hubs_with_one_room_id_are_reported_and_the_survivor_is_online(broker, subscriber, caplog):
    with ScriptedHub(broker.port):
        subscriber.wait_until(VIEWERS, "1")
        run = subscriber.events()[0]["run"]
        with ScriptedHub(broker.port):
            wait_for(lambda: caplog.text.count("another hub publishes with this room id") == 2)
            subscriber.wait_for_problems("duplicate_room_id")
        wait_for(lambda: subscriber.heard("status")[-2:] == ["offline", "online"])
        assert json.loads(subscriber.retained()["health"])["run"] == run


def test_two_rooms_on_one_broker_and_a_restart_are_no_twins(broker, subscriber, caplog):
    den = RoomFile.model_validate({"room": {"name": "Den"}, "target": [TV]})
    with Subscriber(broker.port, "roomgaze/den/") as other, ScriptedHub(broker.port, den):
        other.wait_until(VIEWERS, "1")
        for run in (1, 2):
            with ScriptedHub(broker.port):
                wait_for(lambda: len(subscriber.heard(VIEWERS)) == run)  # noqa: B023
        assert (other.heard("status"), len(summary(other))) == (["online"], 2)
    assert "another hub" not in caplog.text


def test_topics_that_someone_overwrites_are_put_back_and_only_a_habit_is_reported(broker, subscriber, caplog):
    with ScriptedHub(broker.port):
        subscriber.wait_until(VIEWERS, "1")
        subscriber.wait_until("sensing", "ok")
        before = steady(subscriber.retained())
        for topic, payload in {"people": "0", "privacy": "ON", "sensing": "blind", VIEWERS: ""}.items():
            subscriber.say(topic, payload, retain=True)
        wait_for(lambda: steady(subscriber.retained()) == before)
        assert "another hub" not in caplog.text

        start_s, own = time.monotonic(), subscriber.heard("people").count("1")
        wait_for(lambda: subscriber.say("people", "0", retain=True) or "another hub" in caplog.text)
        assert subscriber.heard("people").count("1") - own <= 2 + (time.monotonic() - start_s) / 2


@pytest.mark.parametrize("denied", ["#", "roomgaze/lounge/privacy/set", "roomgaze/lounge/sensing"])
def test_what_an_acl_denies_in_silence_is_named_until_it_is_allowed(tmp_path, monkeypatch, caplog, denied):
    monkeypatch.setattr(echoes, "ECHO_S", 0.3)
    monkeypatch.setattr(publisher, "RESEND_HZ", 5.0)
    (acl := tmp_path / "acl").write_text(f"topic deny {denied}\ntopic readwrite #\n")
    with Broker(tmp_path, settings=[f"acl_file {acl}"]) as broker, ScriptedHub(broker.port):
        wait_for(lambda: f"may not write and read {denied.strip('#')}" in caplog.text)
        acl.write_text("topic readwrite #\n")
        broker.reload()
        with Subscriber(broker.port) as subscriber:
            subscriber.wait_until("sensing", "ok")
            subscriber.wait_for_problems()


def test_a_damaged_topic_in_the_state_file_is_left_out(broker, subscriber, state_folder):
    (state_folder / "memory.json").write_text('{"announced": ["roomgaze+lounge/people", "", "a\\u0000"]}')
    with ScriptedHub(broker.port, folder=state_folder):
        subscriber.wait_until("people", "1")
    assert "+" not in (state_folder / "memory.json").read_text()
