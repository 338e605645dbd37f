"""The events' bookkeeping. The nearest-target model keeps the focus plain to see."""

import pytest

from lounge import ARMCHAIR, DOOR, SOFA, TV, Lounge, face, look
from roomgaze.attention import AttentionSettings
from roomgaze.attention.looks import Looks

STOOL = (0, 1.5, 1.15)


@pytest.fixture
def lounge():
    return Lounge(model="nearest")


def ends(events):
    return [(event.event_type, event.reason) for event in events if event.reason]


def test_a_short_gap_in_a_track_ends_nothing(lounge):
    lounge.play(3, look(TV))
    lounge.play(0.8, None)
    assert (len(lounge.state.people), lounge.state.occupancy, lounge.state.viewers["tv"]) == (0, 1, 1)
    lounge.play(3, look(TV))
    assert lounge.summary("") == [("person_entered", None), ("focus_started", "tv")]


def test_someone_who_comes_back_after_a_long_gap_enters_again(lounge):
    lounge.play(3, look(TV))
    lounge.play(3, None)
    lounge.play(0.5, look(TV))
    assert ends(lounge.events) == [("focus_ended", "left"), ("person_left", "left")]
    assert [event.person for event in lounge.heard("person_entered")] == [1, 1]


def test_a_hole_in_the_input_is_an_empty_room(lounge):
    lounge.play(3, look(TV))
    lounge.time_s += 60
    lounge.play(0.5, look(TV))
    _, left, back = lounge.heard("person")
    assert (left.time_s, back.time_s) == pytest.approx((4, 63), abs=0.1)


def test_one_frame_in_five_seconds_is_no_hole():
    lounge = Lounge(fps=0.2)
    lounge.play(60, look(TV))
    assert lounge.summary("") == [("person_entered", None), ("focus_started", "tv")]


def test_when_a_partner_leaves_all_that_they_shared_ends_first(lounge):
    lounge.play(3, look(ARMCHAIR), look(SOFA, ARMCHAIR))
    lounge.play(2, look(ARMCHAIR), None)
    kinds = ["mutual_gaze_ended", "focus_ended", "focus_ended", "person_left"]
    assert ends(lounge.events) == [(kind, "left") for kind in kinds]


@pytest.mark.parametrize("reason", ["blind", "privacy", "shutdown"])
def test_end_all_ends_everything_once(lounge, reason):
    lounge.play(3, look(TV), look(TV, ARMCHAIR))
    state = lounge.attention.end_all(3.0, reason)
    kinds = ["joint_attention_ended", "focus_ended", "focus_ended", "person_left", "person_left"]
    assert ends(state.events) == [(kind, reason) for kind in kinds]
    assert [event.duration_s for event in state.events] == pytest.approx([2, 2, 2, 3, 3])
    assert (state.occupancy, state.viewers) == (0, {"tv": 0, "door": 0})
    assert lounge.attention.end_all(3.1, reason).events == ()


def test_a_target_overrides_the_rooms_dwell_times():
    door = DOOR.model_copy(update={"start_dwell_s": 0.0, "end_dwell_s": 4.0})
    lounge = Lounge([TV, door], model="nearest", start_dwell_s=2.0, end_dwell_s=0.4)
    for pose in (look(TV), look(DOOR), face(120)):
        lounge.play(5, pose)
    times_s = {(event.event_type, event.target): event.time_s for event in lounge.heard("focus")}
    assert times_s == pytest.approx(
        {
            ("focus_started", "tv"): 2.0,
            ("focus_started", "door"): 5.0,
            ("focus_ended", "tv"): 5.4,
            ("focus_ended", "door"): 14.0,
        }
    )


def test_one_misread_frame_only_delays_a_start(lounge):
    lounge.play(0.8, look(TV))
    lounge.play(1 / 15, face(90))
    lounge.play(0.7, look(TV))
    assert lounge.summary() == [("focus_started", "tv")]


def test_many_short_glances_do_not_add_up_to_a_look(lounge):
    for _ in range(10):
        lounge.play(0.6, look(TV))
        lounge.play(0.4, face(90))
    assert lounge.summary() == []


def test_joint_attention_lasts_while_any_two_watch(lounge):
    lounge.play(3, look(TV), look(TV, ARMCHAIR), face(90, STOOL))
    lounge.play(3, look(TV), look(TV, ARMCHAIR), look(TV, STOOL))
    lounge.play(3, face(180), look(TV, ARMCHAIR), look(TV, STOOL))
    assert len(lounge.heard("joint")) == 1
    lounge.play(3, face(180), face(180, ARMCHAIR), look(TV, STOOL))
    start, end = lounge.heard("joint")
    assert (end.people, end.target, end.first) == (start.people, "tv", start.first)


def test_taking_turns_is_neither_joint_nor_mutual(lounge):
    lounge.play(3, look(TV), face(180, ARMCHAIR))
    lounge.play(3, look(ARMCHAIR), look(TV, ARMCHAIR))
    lounge.play(3, face(180), look(SOFA, ARMCHAIR))
    assert len(lounge.heard("focus_started")) == 4
    assert lounge.heard("joint") == lounge.heard("mutual") == []


@pytest.mark.parametrize(("chance", "starts"), [(0.4, False), (0.6, True)])
def test_a_doubtful_look_starts_no_event(chance, starts):
    looks = Looks([TV, DOOR], AttentionSettings())
    for tick in range(100):
        looks.step(
            tick / 10, 0.1, {1: "tv"}, {1: {None: (1 - chance) / 2, "tv": chance, "door": (1 - chance) / 2}}
        )
    assert bool(looks.open) == starts


def test_a_look_that_has_started_outlasts_doubt():
    looks = Looks([TV, DOOR], AttentionSettings())
    for tick, chance in enumerate([0.9] * 20 + [0.4] * 80):
        looks.step(
            tick / 10, 0.1, {1: "tv"}, {1: {None: (1 - chance) / 2, "tv": chance, "door": (1 - chance) / 2}}
        )
    assert [look.since_s for look in looks.open] == [0]
