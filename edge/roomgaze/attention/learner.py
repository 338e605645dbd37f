"""Learning one person's habit: how their head turns towards what they look at.

    head yaw   = trunk + share * (gaze yaw - trunk) + offset
    head pitch =         share * gaze pitch         + offset

Nobody tells us what they look at, and a single run of EM often settles with each component on its
neighbour's looks. So each habit on a grid runs its own online EM for the mixture's weights, and Bayes'
rule weighs the habits by how well each has foretold the head. The unit of evidence is a look, not a
frame: ten minutes facing a bare wall say no more than ten seconds.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.attention.mixture import gaussian
from roomgaze.attention.regroup import carry
from roomgaze.core.arrays import Floats, Ints
from roomgaze.geometry.angles import circular_mean, wrap

# Tuned on simulated meetings, as docs/attention.md describes.
SPREAD_DEG = 6.0  # of a resting head round its habit
SHARE_SIGMA, OFFSET_SIGMA_DEG = 0.25, 6.0  # of the prior, round the middle of each grid
SHARED_DEG = 90.0  # the eyes take their part of a turn up to this, and none beyond
REACH_DEG = 70.0  # looks get rarer with the turn from the trunk, as a Gaussian of this width
FACING = 4.0  # someone who settles faces what there is to see: the power of that preference
KEEP_FACING = 0.15  # and its weight at each later look, against the pull of a favourite target
NOTHING_APPEAL = 0.4  # low, so that a habit cannot excuse its misses as looks at nothing
PRIOR_LOOKS = 4.0  # an appeal of 1 counts as this many looks
TRUST = 0.45  # successive looks are not independent, so each counts as this much of one
COUNT_MEMORY = 200.0  # looks
TRUNK_DRIFT = 0.005  # at each look, the chance that the trunk has turned one step of the grid,
NEW_TRUNK = 0.001  # that it has turned anywhere,
NEW_HABIT = 0.0005  # and that the habit has changed
STRIDE_M = 0.3  # walking this far leaves 1/e of the belief about the trunk

IDLE_YAW_DEG, IDLE_PITCH_DEG = 35.0, 13.0  # the spread of a head that looks at nothing
IDLE_ANYWHERE = 0.2  # the share of such heads that point any way at all
PITCH_OUTLIERS = 0.01  # how often pitch says nothing about the focus
NEGLIGIBLE = 1e-3  # a candidate that fits worse than this is left out, for speed

TRUNKS_DEG = np.arange(0.0, 360.0, 10.0)


def idle_yaw(from_trunk_deg: Floats, trunk_var: Floats | float = 0.0) -> Floats:
    """The density of the yaw of a head that looks at nothing."""
    return IDLE_ANYWHERE / 360 + (1 - IDLE_ANYWHERE) * gaussian(from_trunk_deg, IDLE_YAW_DEG**2 + trunk_var)


def idle_pitch(from_level_deg: Floats) -> Floats:
    return IDLE_ANYWHERE / 180 + (1 - IDLE_ANYWHERE) * gaussian(from_level_deg, IDLE_PITCH_DEG**2)


@dataclass(frozen=True)
class HabitGrid:
    """Pairs of a share and an offset, with their prior."""

    share: Floats
    offset_deg: Floats
    prior: Floats

    @classmethod
    def of(cls, shares: Floats, offsets_deg: Floats) -> Self:
        share, offset_deg = (axis.ravel() for axis in np.meshgrid(shares, offsets_deg))
        prior = gaussian(share - shares.mean(), SHARE_SIGMA**2) * gaussian(offset_deg, OFFSET_SIGMA_DEG**2)
        return cls(share.astype(np.float32), offset_deg.astype(np.float32), prior / prior.sum())


YAW_HABITS = HabitGrid.of(np.linspace(0.4, 1.0, 7), np.linspace(-8.0, 8.0, 5))
PITCH_HABITS = HabitGrid.of(np.linspace(0.3, 0.9, 7), np.linspace(-12.0, 12.0, 9))


@dataclass(frozen=True)
class LookEvidence:
    """One look, along one axis. The foci are nothing, and then the candidates."""

    head_deg: float
    gaze_deg: Floats  # (candidates,)
    extent_deg: Floats  # (candidates,)
    fit: Floats  # (foci,), the likelihood of the other axis
    appeal: Floats  # (foci,), see `FocusPrior`
    cues: Floats  # (foci,)


class HabitPosterior:
    """A posterior over habits, and under each habit the count of looks at each focus."""

    def __init__(self, prior: Floats, foci: int) -> None:
        self.posterior = prior
        self.counts: Floats = np.zeros((foci, *prior.shape), np.float32)

    def update(self, foci: Ints, likelihood: Floats, appeal: Floats, cues: Floats) -> None:
        """One step of EM under each habit, then Bayes' rule. `likelihood` has a row for each of `foci`."""
        cues, prior = cues.astype(np.float32), (PRIOR_LOOKS * appeal).astype(np.float32)
        total = np.tensordot(cues, self.counts, 1) + np.tensordot(cues, prior, 1)
        joint = (self.counts[foci] + prior[foci]) * likelihood
        evidence = joint.sum(axis=0)
        self.counts *= 1 - 1 / COUNT_MEMORY
        self.counts[foci] += joint * (TRUST / evidence)
        posterior = self.posterior * (evidence / total) ** TRUST
        self.posterior = posterior / posterior.sum()

    def line(self, intercept_deg: Floats, share: Floats) -> Floats:
        """The means of the intercept and the share, then their covariance's three entries."""
        terms = np.array([intercept_deg.ravel(), np.resize(share, intercept_deg.size)])
        mean = terms @ self.posterior.ravel()
        covariance = (terms * self.posterior.ravel()) @ terms.T - mean[:, None] * mean
        return np.array([*mean, covariance[0, 0], covariance[0, 1], covariance[1, 1]])


class HabitLearner:
    """Learns one person's habit from their looks, with one posterior for yaw and one for pitch."""

    def __init__(self, foci: int) -> None:
        self._yaw = HabitPosterior(
            np.outer(np.full(len(TRUNKS_DEG), 1 / len(TRUNKS_DEG)), YAW_HABITS.prior), foci
        )
        self._pitch = HabitPosterior(PITCH_HABITS.prior, foci)
        self._trunks_deg: Floats | None = None

    def regroup(self, columns: Ints) -> None:
        for axis in (self._yaw, self._pitch):
            axis.counts = carry(axis.counts, columns, 0.0, axis=0)

    def learn_yaw(self, look: LookEvidence, pose_var: float, walked_m: float) -> tuple[float, float, Floats]:
        """Returns the trunk's yaw, its variance, and the line from gaze to head in angles from it."""
        if self._trunks_deg is None:  # from the first look, so that the room's axes make no difference
            self._trunks_deg = look.head_deg + TRUNKS_DEG
        turn_deg = wrap(look.gaze_deg[:, None] - self._trunks_deg)
        reach = np.exp(-0.5 * (turn_deg / REACH_DEG) ** 2)
        appeal = look.appeal[:, None] * np.vstack([np.full(len(TRUNKS_DEG), NOTHING_APPEAL), reach])
        self._age((look.cues > 0) @ appeal, walked_m)

        foci = np.append(0, 1 + np.flatnonzero((look.fit[1:] > NEGLIGIBLE) & (look.cues[1:] > 0)))
        near = foci[1:] - 1
        head_deg = wrap(look.head_deg - self._trunks_deg)[:, None]
        whole_deg = turn_deg[near, :, None].astype(np.float32)
        aimed_deg = (
            whole_deg
            - (1 - YAW_HABITS.share) * whole_deg.clip(-SHARED_DEG, SHARED_DEG)
            + YAW_HABITS.offset_deg
        )
        variance = SPREAD_DEG**2 + pose_var + (YAW_HABITS.share * look.extent_deg[near, None, None]) ** 2
        likelihood = np.empty((len(foci), *self._yaw.posterior.shape), np.float32)
        likelihood[0] = idle_yaw(head_deg)
        likelihood[1:] = gaussian(head_deg.astype(np.float32) - aimed_deg, variance.astype(np.float32))
        likelihood *= (look.fit * look.cues)[foci, None, None].astype(np.float32)
        self._yaw.update(foci, likelihood, appeal[..., None], look.cues)

        belief = self._yaw.posterior.sum(axis=1)
        trunk_deg = float(circular_mean(self._trunks_deg, belief))
        apart_deg = wrap(self._trunks_deg - trunk_deg)
        intercept_deg = apart_deg[:, None] * (1 - YAW_HABITS.share) + YAW_HABITS.offset_deg
        return trunk_deg, float(belief @ apart_deg**2), self._yaw.line(intercept_deg, YAW_HABITS.share)

    def learn_pitch(self, look: LookEvidence) -> Floats:
        """Returns the line from gaze to head."""
        self._pitch.posterior = self._pitch.posterior + NEW_HABIT * (
            PITCH_HABITS.prior - self._pitch.posterior
        )
        idle = idle_pitch(look.head_deg - PITCH_HABITS.offset_deg)
        miss_deg = look.head_deg - PITCH_HABITS.offset_deg - PITCH_HABITS.share * look.gaze_deg[:, None]
        aimed = gaussian(miss_deg, SPREAD_DEG**2 + (PITCH_HABITS.share * look.extent_deg[:, None]) ** 2)
        likelihood = np.vstack([idle, np.where(np.isnan(aimed), idle, aimed + PITCH_OUTLIERS * idle)])
        appeal = np.append(NOTHING_APPEAL, look.appeal[1:])[:, None]
        self._pitch.update(
            np.arange(len(appeal)), likelihood * (look.fit * look.cues)[:, None], appeal, look.cues
        )
        return self._pitch.line(PITCH_HABITS.offset_deg, PITCH_HABITS.share)

    def _age(self, sights: Floats, walked_m: float) -> None:
        """Allow for what may have changed since the last look. Walking loses the trunk, not the habit."""
        facing = (sights[:, None] / sights.max()) ** FACING
        was = self._yaw.posterior
        now = was + TRUNK_DRIFT * (np.roll(was, 1, axis=0) + np.roll(was, -1, axis=0) - 2 * was)
        stayed = (1 - NEW_TRUNK) * np.exp(-walked_m / STRIDE_M)
        now = stayed * now + (1 - stayed) * facing / facing.sum() * was.sum(axis=0)
        now += NEW_HABIT * (now.sum(axis=1, keepdims=True) * YAW_HABITS.prior - now)
        self._yaw.posterior = now * facing**KEEP_FACING


# The lines of someone of whom nothing is known, shape (5, 2).
USUAL_LINES = np.array(
    [HabitPosterior(grid.prior, 0).line(grid.offset_deg, grid.share) for grid in (YAW_HABITS, PITCH_HABITS)]
).T
