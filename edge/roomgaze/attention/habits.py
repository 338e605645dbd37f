"""Learning how each person's head turns.

Nobody tells us what they look at, and a single estimate often settles with each focus on its
neighbour's looks. So Bayes' rule weighs a grid of habits by how well each has foretold the head.
Only a new look is evidence: ten minutes facing a bare wall say no more than two seconds.
"""

from types import ModuleType
from typing import NamedTuple, Self

import numpy as np

from roomgaze.attention.constants import Array, Constants
from roomgaze.attention.head_motion import Motion

SHARE_STEPS = 6
SHARES, OFFSETS_DEG = (
    axis.ravel() for axis in np.meshgrid(np.linspace(0.3, 1, SHARE_STEPS), np.linspace(-15, 15, 7))
)
TINY = 1e-20


class Habit(NamedTuple):
    """What has been learnt of each person. All is 0 for a newcomer."""

    log_likelihood: Array  # (people, habits), of the looks so far under each share and offset of yaw
    level_deg: Array  # (people, 1), their own offset of pitch, and the network's

    @classmethod
    def blank(cls, people: int) -> Self:
        return cls(np.zeros((people, len(SHARES))), np.zeros((people, 1)))


def log_priors(xp: ModuleType, fit: Constants) -> list[Array]:
    """Over the habits, where the trunk is seen and where it is not. An error in it is an offset too."""
    variances = (
        fit.offset_sigma_deg**2 + ((1 - SHARES) * sigma_deg) ** 2 for sigma_deg in fit.trunk_sigma_deg
    )
    share_squares = ((SHARES - fit.share[0]) / fit.share_sigma) ** 2
    return [-0.5 * (OFFSETS_DEG**2 / variance + xp.log(variance) + share_squares) for variance in variances]


def learn(
    xp: ModuleType,
    fit: Constants,
    was: Habit,
    motion: Motion,
    foretold: Array,
    slope: Array,
    elapsed_s: Array,
) -> Habit:
    """`foretold` is each habit's likelihood now, and `slope` the gradient of the level's, in logarithms."""
    arrived = motion.new_look * (1 - motion.shifting) * (1 - motion.walking)
    looks = elapsed_s * fit.look_rate_hz * arrived
    # A new place or trunk loses the offset, and keeps the share.
    stayed = xp.exp(-elapsed_s * motion.unsettling_hz)
    grid = was.log_likelihood.reshape(len(looks), -1, SHARE_STEPS)
    by_share = grid.max(axis=1, keepdims=True)
    kept = (by_share + stayed[..., None] * (grid - by_share)).reshape(foretold.shape)
    log_likelihood = xp.exp(elapsed_s / -fit.habit_memory_s) * kept + looks * xp.log(foretold + TINY)
    # The level climbs the gradient, against a pull towards the usual.
    pull_deg = fit.pitch_gain_deg**2 * slope - was.level_deg
    return Habit(log_likelihood, was.level_deg + pull_deg * elapsed_s / fit.pitch_memory_s)
