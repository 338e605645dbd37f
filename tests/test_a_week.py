"""Days of visits through tracking, fusion and attention, with ideal networks."""

import gc
import pickle
import sys

import numpy as np
import pytest

from ideal import IdealRoom
from lounge import DOOR, TV
from roomgaze.attention import Attention
from roomgaze.core.people import People
from roomgaze.perception.fusion import FusionSettings, Orientation, bayes

SEATS_M = np.array([(0, 0.2, 1.15), (0.3, -1.5, 1.15), (1.2, 1.4, 1.7), (-1.4, 0.9, 1.2)])
DAY_S = 24 * 3600


class Home:
    """Each seat has a visit of a few minutes about every two hours. A tick is a second."""

    def __init__(self):
        self.room = IdealRoom()
        self.tracker, self.orientation = self.room.tracker, Orientation(FusionSettings())
        self.attention, self.rng = Attention([TV, DOOR]), np.random.default_rng(0)
        self.time_s, self.visits, self.starts, self.ends = 0.0, 0, 0, 0
        self.present, self.yaw_deg = np.zeros(4, bool), np.zeros(4)

    def live(self, seconds):
        end_s = self.time_s + seconds
        while self.time_s < end_s:
            tick_s = 1.0 if self.present.any() or len(self.tracker.tracks.key) else 20.0
            changed = self.rng.random(4) < tick_s / np.where(self.present, 180, 2 * 3600)
            self.visits += int((changed & ~self.present).sum())
            self.present ^= changed
            self.yaw_deg = np.where(self.rng.random(4) < 0.1, self.rng.normal(0, 60, 4), self.yaw_deg)
            self.time_s += tick_s
            self.count(self.attention.step(self.time_s, self.perceive(min(tick_s, 1.0))))

    def count(self, state):
        self.ends += sum(event.reason is not None for event in state.events)
        self.starts += sum(event.reason is None for event in state.events)

    def perceive(self, tick_s):
        self.room.tick_s = tick_s
        self.room.tick(SEATS_M[self.present], yaws_deg=self.yaw_deg[self.present, None])
        tracks, orientation = self.tracker.tracks, self.orientation
        orientation.predict(tracks.key, tick_s)
        orientation.update(tracks.facing.repeat(10, axis=2), 0 * tracks.votes, tracks.votes, tick_s)
        yaw_deg, sigma_deg = bayes.estimate(orientation.belief)
        columns = tracks.person, tracks.position_m, yaw_deg, sigma_deg, orientation.pitch_deg
        return People.of_heads(*(column[tracks.person > 0] for column in columns))

    def held(self):
        """Once everyone has left: the bytes that the stages hold, and the blocks that Python does."""
        while self.present.any() or len(self.tracker.tracks.key):
            self.live(1)
        self.live(5)
        gc.collect()
        return np.array(
            [len(pickle.dumps((self.tracker, self.orientation, self.attention))), sys.getallocatedblocks()]
        )


@pytest.mark.parametrize("days", [0.1, pytest.param(7, marks=pytest.mark.full)])
def test_visit_after_visit_leaves_nothing_behind(days):
    home = Home()
    while home.visits < 2:  # fills every cache
        home.live(600)
    before = home.held()
    home.live(days * DAY_S)
    more_bytes, more_blocks = home.held() - before
    print(f"{home.visits} visits, {home.starts} starts, {more_bytes} bytes and {more_blocks} blocks more")
    assert home.starts == home.ends > 3 * home.visits
    assert more_bytes < 2000
    assert more_blocks < 1000
