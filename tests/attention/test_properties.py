from collections import Counter
from itertools import starmap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lounge import DOOR, TV, Pose, look, people_of
from roomgaze.attention import Attention, AttentionSettings, Target

TABLE = Target(name="table", shape="surface", center_m=(1, 0.3, 0.5), size_m=(0.6, 1.2), facing_deg=20)
LAMP = Target(name="lamp", shape="point", center_m=(-2, 1, 1.6), start_dwell_s=0, end_dwell_s=0)
TARGETS = [TV, DOOR, TABLE, LAMP]
PLACES_M = [(0, 0, 1.15), (0, -1.5, 1.15), (1.2, 1.4, 1.7), LAMP.center_m, TABLE.center_m]
STARTS = {"person_left": "person_entered"}


def or_unknown(low, high):
    return st.floats(low, high) | st.just(np.nan)


places = st.sampled_from(PLACES_M) | st.tuples(or_unknown(-5, 5), or_unknown(-5, 5), or_unknown(0, 2))
poses = st.builds(look, st.sampled_from([*TARGETS, *PLACES_M]), st.sampled_from(PLACES_M)) | st.builds(
    Pose, places, *starmap(or_unknown, [(0, 360), (-90, 90), (0, 180), (0, 360), (0, 1)]), st.integers(-1, 2)
)
scenes = st.tuples(st.dictionaries(st.integers(1, 4), poses), st.sampled_from([0, 0.01, 0.07, 0.6, 30]))


def states_of(attention, script):
    time_s = 0.0
    for scene in script:
        if scene == "blind":
            yield attention.end_all(time_s, "blind")
            continue
        for _ in range(4):
            time_s += scene[1]
            yield attention.step(time_s, people_of(scene[0]))
    yield attention.end_all(time_s, "shutdown")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("model", ["habit", "paper", "nearest"])
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(scenes | scenes | st.just("blind"), max_size=8))
def test_any_people_and_poses_give_balanced_events(model, script):
    open_, last_s = {}, 0.0
    for state in states_of(Attention(TARGETS, AttentionSettings(model=model), sparse=True), script):
        for event in state.events:
            kind = STARTS.get(event.event_type, event.event_type.replace("ended", "started"))
            key = (kind, event.person, event.people, event.target)
            assert last_s <= (last_s := event.time_s) <= state.time_s
            if event.reason:
                assert event.duration_s == event.time_s - open_.pop(key)
            else:
                assert key not in open_
                open_[key] = event.time_s

        present = {person for kind, person, _, _ in open_ if kind == "person_entered"}
        looks = {(person, target) for kind, person, _, target in open_ if kind == "focus_started"}
        viewers = Counter(target for _, target in looks)
        assert state.occupancy == len(present)
        assert state.viewers == {target.name: viewers[target.name] for target in TARGETS}
        assert {person for person, _ in looks} <= present
        assert set(viewers) <= {*state.viewers, *(f"person:{person}" for person in present)}
        for kind, _, people, target in open_:
            if kind == "mutual_gaze_started":
                assert {(people[0], f"person:{people[1]}"), (people[1], f"person:{people[0]}")} <= looks
            assert kind != "joint_attention_started" or viewers[target] >= 2
        assert ((state.focus_confidence >= 0) & (state.focus_confidence <= 1 + 1e-9)).all()
    assert not open_


@pytest.mark.parametrize("model", ["habit", "nearest"])
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 999), st.floats(0, 360), st.complex_numbers(max_magnitude=50))
def test_turning_or_shifting_the_room_changes_no_focus(model, seed, turn_deg, shift_m):
    def focus(turn_deg, shift_m):
        def moved(x, y, z):
            place = complex(x, y) * np.exp(1j * np.radians(turn_deg)) + shift_m
            return place.real, place.imag, z

        targets = [
            t.model_copy(
                update={"center_m": moved(*t.center_m), "facing_deg": (t.facing_deg or 0) + turn_deg}
            )
            for t in TARGETS
        ]
        rng, script = np.random.default_rng(seed), []
        drawn = np.zeros((3, 5))
        for _ in range(15):
            fresh = rng.uniform((-2, -2, 1, 0, -30), (2, 2, 1.8, 360, 10), (3, 5))
            drawn = np.where(rng.random((3, 5)) < (0.1, 0.1, 0.1, 0.5, 0.5) if script else True, fresh, drawn)
            rows = enumerate(drawn, 1)
            script.append(({i: Pose(moved(*row[:3]), row[3] + turn_deg, row[4]) for i, row in rows}, 0.2))
        return [
            state.focus for state in states_of(Attention(targets, AttentionSettings(model=model)), script)
        ]

    assert focus(turn_deg, shift_m) == focus(0, 0)
