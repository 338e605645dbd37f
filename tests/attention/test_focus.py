"""What the default model learns."""

import json
import pickle
from unittest.mock import Mock

import numpy as np
import pytest

from lounge import SOFA, TV, Lounge, Pose, face, look, people_of
from roomgaze.attention import Attention, Target, focus
from roomgaze.attention.constants import AXES, CUES, FITTED, IDLE, KINDS, Constants
from roomgaze.attention.focus import HabitModel
from roomgaze.core.people import LYING
from roomgaze.geometry.angles import bearing, direction, wrap

LAMPS = [
    Target(name=f"at {yaw_deg}", shape="point", center_m=tuple(SOFA + 2.5 * direction(yaw_deg)))
    for yaw_deg in (-50, -15, 25, 60)
]


class Sitter:
    """Looks from lamp to lamp, turning their head by `share` of the way from their trunk."""

    def __init__(self, share):
        self.model, self.share = HabitModel(LAMPS), share
        self._attention = Attention(LAMPS, model=self.model)
        self._rng, self._frame = np.random.default_rng(0), 0

    def accuracy(self, looks, place_m=SOFA, trunk_deg=0.0):
        right = []
        for lamp in self._rng.choice(LAMPS, looks):
            turn_deg = wrap(bearing(np.subtract(lamp.center_m, place_m)) - trunk_deg)
            for noise_deg in self._rng.normal(0, 3, 15):
                self._frame += 1
                people = people_of({1: Pose(place_m, trunk_deg + self.share * turn_deg + noise_deg)})
                right.append(self._attention.step(self._frame / 15, people).focus == (lamp.name,))
        return np.mean(right)


@pytest.mark.parametrize("share", [0.45, 0.7, 0.95])
def test_it_learns_how_far_a_head_turns(share):
    sitter = Sitter(share)
    sitter.accuracy(60)
    assert sitter.model.share[0] == pytest.approx(share, abs=0.08)
    assert sitter.accuracy(15) > 0.85


def test_the_habit_carries_over_to_another_seat():
    seat = {"place_m": (-0.2, -1.3, 1.15), "trunk_deg": 30.0}
    known = Sitter(0.45)
    known.accuracy(60)
    known.accuracy(1, **seat)
    assert known.model.share[0] == pytest.approx(0.45, abs=0.08)
    assert known.accuracy(15, **seat) > 0.75


def test_resting_saves_most_of_the_work_and_costs_no_accuracy(monkeypatch):
    weighings = Mock(wraps=focus.weigh)
    monkeypatch.setattr(focus, "weigh", weighings)
    resting = Sitter(0.7).accuracy(60)
    assert weighings.call_count < 60 * 15 / 2
    monkeypatch.setattr(focus, "PLACE_S", 0.0)
    assert resting == pytest.approx(Sitter(0.7).accuracy(60), abs=0.01)


def test_memory_does_not_grow_with_a_visit_or_with_visitors():
    lounge = Lounge(fps=5)

    def size_after(rounds):
        for _ in range(rounds):
            lounge.play(2, look(TV), face(90, (0, -1, 1.2)))
            lounge.play(2, face(260), None)
        return len(pickle.dumps(lounge.attention))

    assert size_after(2) == pytest.approx(size_after(30), rel=0.01)


def test_the_fitted_file_names_every_entry():
    table = json.loads(FITTED.read_bytes())
    assert list(table) == list(Constants._fields)
    assert {tuple(entry) for entry in table.values() if isinstance(entry, dict)} == {AXES, IDLE, KINDS, CUES}


def belief(name, *poses, seconds=2, targets=(TV,)):
    """Its mean over the second half of the time, since the poses are noisy."""
    lounge, odds = Lounge(targets), []
    for _ in range(5 * seconds):
        lounge.play(0.2, *poses)
        odds.append(lounge.state.odds[0][name])
    return np.mean(odds[len(odds) // 2 :])


def test_of_two_neighbours_the_one_who_speaks_draws_the_look():
    def left(*speaking):
        pair = [
            look(SOFA, (2, y, 1.15))._replace(speaking=own)
            for y, own in zip((0.4, -0.4), speaking, strict=True)
        ]
        return belief("person:2", face(0), *pair, targets=())

    assert left(0, 1) + 0.1 < left(np.nan, np.nan) < left(1, 0) - 0.1


def test_a_head_turned_from_its_trunk_looks_further_round():
    aside = Target(name="aside", shape="point", center_m=tuple(SOFA + 2.5 * direction(55)))

    def seen(trunk_deg):
        return belief("aside", face(30)._replace(trunk_deg=trunk_deg), targets=[aside])

    assert seen(-10) > 0.5 > seen(45)


def test_looking_past_the_back_of_a_head_is_less_of_a_look_than_facing_a_face():
    back, front = (belief("person:2", face(15), face(yaw, (1.5, 0, 1.15)), targets=()) for yaw in (0, 180))
    assert front > max(back + 0.2, 0.5)


def test_someone_who_lies_down_can_still_watch():
    assert belief("tv", look(TV, (0, 0, 0.65))._replace(posture=LYING), seconds=5) > 0.8
