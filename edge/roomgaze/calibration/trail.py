"""Where one camera saw the walker's head, over time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.core.arrays import Bools, Floats

# Sizes are in heads.
# A head that is within STILL of the same place, STILL_S before or after, is not walking.
STILL, STILL_S = 0.15, (0.6, 1.3)
MAX_GAP_S = 0.45
MAX_SPEED = 12.0  # a second; anything faster is a jump to another head


@dataclass(frozen=True)
class Trail:
    """The walker's head in one camera's pictures, over time."""

    time_s: Floats  # (n,), rising
    heads: Floats  # (n, 3): x, y and size, in pixels

    @classmethod
    def of(cls, sightings: Floats) -> Self:
        """From rows of time, x, y and size. Still heads, and pictures with two walkers, are dropped."""
        time_s, heads = sightings[:, 0], sightings[:, 1:4]
        moving = np.ones(len(time_s), bool)
        for i, (first, last) in enumerate(np.searchsorted(time_s, time_s[:, None] + STILL_S)):
            same = np.linalg.norm(heads[first:last, :2] - heads[i, :2], axis=1) < STILL * heads[i, 2]
            moving[first:last] &= ~same
            moving[i] &= not same.any()
        times_s, firsts, counts = np.unique(time_s[moving], return_index=True, return_counts=True)
        return cls(times_s[counts == 1], heads[moving][firsts[counts == 1]])

    def at(self, time_s: Floats) -> Floats:
        return np.column_stack([np.interp(time_s, self.time_s, column) for column in self.heads.T])

    def covers(self, time_s: Floats) -> Bools:
        """Whether each time lies between two sightings of one head."""
        gaps_s = np.diff(self.time_s)
        steps = np.linalg.norm(np.diff(self.heads[:, :2], axis=0), axis=1) / self.heads[1:, 2]
        joined = (gaps_s < MAX_GAP_S) & (steps < MAX_SPEED * gaps_s)
        return np.concatenate([[False], joined, [False]])[np.searchsorted(self.time_s, time_s)]
