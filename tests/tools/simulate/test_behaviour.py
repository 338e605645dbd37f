from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from lounge import SOFA, TV
from roomgaze.core.errors import InputError
from roomgaze.geometry.angles import bearing, wrap
from roomgaze_tools.simulate.ami import TEST_MEETINGS, TUNING_MEETINGS, read_looks
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.behaviour import Habit
from roomgaze_tools.simulate.gaze import aim
from roomgaze_tools.simulate.meeting import FPS, plan_meeting
from roomgaze_tools.simulate.room import MeetingRoom
from roomgaze_tools.simulate.scene import Scene
from roomgaze_tools.simulate.staging import MIN_MOVING_S, move_about


@pytest.mark.parametrize("share", [0.4, 0.9])
def test_a_head_turns_its_share_of_the_way_and_a_little_late(share):
    rng = np.random.default_rng(0)
    habit = replace(Habit.draw(rng), yaw_share=share, yaw_offset_deg=3, sway_deg=0, swivel=0, lag_s=0.15)
    look = np.arange(6000) // 30
    gaze_deg = 350.0 + 50 * (look % 2)
    yaw_deg, _ = habit.head_angles(np.full(6000, 350.0), gaze_deg, np.zeros(6000), look, FPS, rng)
    turn_deg = wrap(yaw_deg - 353).reshape(-1, 60).mean(axis=0)
    assert turn_deg[[29, 59]] == pytest.approx([0, 50 * share], abs=1)
    assert 0 < turn_deg[30] < turn_deg[59] / 2


def test_looks_land_on_their_target_and_looks_at_nothing_keep_clear_of_it():
    rng, heads_m = np.random.default_rng(0), np.tile(SOFA, (400, 1))
    gaze, _ = aim(["tv", "none"] * 200, heads_m, np.zeros(400), {}, [TV], rng)
    assert (np.abs(heads_m[::2] + gaze[::2] - TV.center_m) <= (1e-9, 0.6, 0.35)).all()
    assert (np.maximum(np.abs(wrap(bearing(gaze[1::2]))) / 20, np.abs(gaze[1::2, 2]) / 0.25) > 1).all()


@pytest.mark.parametrize("presenter", range(4))
def test_in_a_moving_scene_two_swap_seats_and_nobody_walks_through_the_table(presenter):
    room = MeetingRoom.draw(np.random.default_rng(presenter), 4)
    plans = move_about(room, MIN_MOVING_S, 0, presenter)
    places_m = np.array([plan.movement(round(MIN_MOVING_S * FPS), FPS).place_m for plan in plans])
    before_m, during_m, after_m = (places_m[:, round(at * MIN_MOVING_S * FPS)] for at in (0.28, 0.6, 0.85))
    assert during_m[presenter, 0] < 1
    pair = [presenter, (presenter + 1) % 4]
    assert after_m[pair] == pytest.approx(before_m[pair[::-1]], abs=0.05)
    assert (np.abs(places_m - np.array(room.size_m) / 2) > np.array(room.table_m) / 2).any(axis=2).all()
    for one_m, other_m in combinations(places_m, 2):
        assert np.hypot(*(one_m - other_m)[one_m[:, 1] > 0].T).min() > 0.25


def test_ami_looks_are_read_in_our_words(data):
    looks = read_looks(data, "ES2008a", np.array([1.0, 4.0, 7.0, 9.0]))
    assert looks[0] == ["table", "screen", "p3", "none"]
    assert not {meeting[:-1] for meeting in TEST_MEETINGS} & {meeting[:-1] for meeting in TUNING_MEETINGS}
    with pytest.raises(InputError, match="Choose one of: ES2008a"):
        read_looks(data, "ES9999z", np.zeros(1))
    with pytest.raises(InputError, match="ends at 1051 s"):
        read_looks(data, "ES2008a", np.array([2000.0]))


def test_with_people_as_the_only_targets_every_label_names_someone_else(data):
    looks = read_looks(data, "IS1008a", 120 + np.arange(30 * FPS) / FPS)
    meeting = plan_meeting(load_avatars(data, "test"), 4, 30, 0, 4, Scene.PEOPLE, looks)
    assert meeting.targets == ()
    for actor in meeting.actors:
        assert set(actor.looks) <= {"", "p1", "p2", "p3", "p4"} - {actor.name}
    assert Counter(label for actor in meeting.actors for label in actor.looks)[""] < 0.5 * 4 * 30 * FPS
