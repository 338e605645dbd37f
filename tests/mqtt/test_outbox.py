from roomgaze.core.state import Event
from roomgaze.mqtt.outbox import Outbox


def start(time_s, person=1):
    return Event("focus_started", time_s, person, target="TV")


def end(time_s, person=1):
    return Event("focus_ended", time_s, person, target="TV", duration_s=1.0, reason="looked_away")


def posted(outbox, time_s):
    return [(queued.seq, queued.event.event_type, queued.is_stale(time_s)) for queued in outbox.take(time_s)]


def test_a_short_outage_loses_nothing():
    outbox = Outbox()
    outbox.add(2, [start(0), end(1), start(2)])
    assert [seq for seq, _, late in posted(outbox, 4) if not late] == [1, 2, 3]


def test_of_ten_busy_minutes_only_the_owed_end_and_the_fresh_start_are_left():
    outbox = Outbox()
    outbox.add(0, [start(0)])
    outbox.take(0)
    outbox.confirm()
    for time_s in range(1, 591):
        outbox.add(time_s, [end(time_s), start(time_s)])
        assert len(outbox) <= 12
    outbox.add(600, [end(600), start(600)])
    assert posted(outbox, 600) == [(2, "focus_ended", True), (1183, "focus_started", False)]


def test_a_start_that_may_have_arrived_is_repeated_while_fresh_and_gets_its_end_in_any_case():
    outbox = Outbox()
    outbox.add(0, [start(0)])
    outbox.take(0)
    outbox.put_back()
    assert posted(outbox, 3) == [(1, "focus_started", False)]
    outbox.put_back()
    outbox.add(20, [end(20)])
    assert posted(outbox, 21) == [(2, "focus_ended", False)]
