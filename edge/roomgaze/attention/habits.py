"""Everyone's habits as arrays, and the mixture components that follow from them at each tick.

Angles have yaw and pitch on their first axis, then people, then candidates.
"""

import math
from dataclasses import dataclass

import numpy as np

from roomgaze.attention import learner
from roomgaze.attention.head_motion import HeadMotion, known
from roomgaze.attention.learner import HabitLearner, LookEvidence
from roomgaze.attention.mixture import TINY, gaussian
from roomgaze.attention.regroup import NEW, carry
from roomgaze.attention.sightlines import Sightlines
from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.core.people import People
from roomgaze.geometry.angles import wrap

# Tuned on simulated meetings and on the stories in the tests, as docs/attention.md describes.
# A target gets less likely with its angle from the head, as a Gaussian whose width goes from the first
# of these to the second as a look goes on: nobody keeps their eyes far to one side for long.
GLANCE_DEG, STARE_DEG, STARE_S = 45.0, 25.0, 10.0
SQUARE_ON, SQUARE_ON_DEG = 0.04, 7.0  # the chance that a head ignores its habit and faces the target
USUAL_SIGMA_DEG = 5.0  # the pose's uncertainty that the spread already covers
NARROWEST_SPREAD_DEG, WIDEST_SPREAD_DEG = 3.0, 8.0  # a wider one would swallow looks at nothing
SPREAD_PRIOR_S, SPREAD_MEMORY_S = 10.0, 600.0


@dataclass(frozen=True)
class Components:
    """How each head compares with where each candidate would put it."""

    lines: Sightlines
    has_pitch: Bools  # (people, candidates)
    pose_var: Floats  # (people,), beyond the usual
    mean_deg: Floats  # from the trunk and from the horizon
    variance: Floats  # if the habit were certain
    habit_var: Floats  # the variance that its uncertainty adds
    miss_deg: Floats
    fit: Floats  # the likelihood along each axis; pitch's is a ratio to that of nothing, and 1 if unknown
    eye_comfort: Floats  # (people, candidates), 1 with the eyes straight ahead
    by_habit: Floats  # (people, candidates), the part of the likelihood that the habit explains
    likelihood: Floats  # (people, foci)


class Habits:
    """What is known of each person's trunk, of their lines from gaze to head, and of their spread."""

    def __init__(self) -> None:
        self.trunk_deg: Floats = np.empty(0)
        self.trunk_var: Floats = np.empty(0)
        self._learners: list[HabitLearner] = []
        self._lines: Floats = np.empty((5, 2, 0))  # see `HabitPosterior.line`
        self._scatter: Floats = np.empty((2, 2, 0))  # seconds, and their sum of squared misses

    def regroup(self, rows: Ints, columns: Ints) -> None:
        for row in rows[rows != NEW]:
            self._learners[row].regroup(columns)
        self._learners = [HabitLearner(len(columns)) if row == NEW else self._learners[row] for row in rows]
        self.trunk_deg = carry(self.trunk_deg, rows, 0.0)
        self.trunk_var = carry(self.trunk_var, rows, 0.0)
        self._lines = np.where(rows == NEW, learner.USUAL_LINES[..., None], carry(self._lines, rows, 0.0))
        self._scatter = carry(self._scatter, rows, 0.0)

    @property
    def share(self) -> Floats:
        """How much of a turn each head makes, shape (2, people)."""
        return np.asarray(self._lines[1])

    @property
    def spread_var(self) -> Floats:
        seconds, squares = self._scatter[..., None]
        variance = (squares + SPREAD_PRIOR_S * learner.SPREAD_DEG**2) / (seconds + SPREAD_PRIOR_S)
        return np.asarray(variance.clip(NARROWEST_SPREAD_DEG**2, WIDEST_SPREAD_DEG**2))

    def compare(self, people: People, lines: Sightlines, motion: HeadMotion) -> Components:
        """Until their first look has been learnt from, a person's trunk is taken to face with their head."""
        self.trunk_deg = np.where(np.isinf(motion.walked_m), known(people.yaw_deg), self.trunk_deg)
        has_pitch = ~np.isnan(lines.pitch_deg + people.pitch_deg[:, None])
        gaze_deg = np.array([wrap(lines.yaw_deg - self.trunk_deg[:, None]), known(lines.pitch_deg)])
        head_deg = known(np.array([wrap(people.yaw_deg - self.trunk_deg), people.pitch_deg]))[..., None]
        extent_var = np.array([lines.yaw_sigma_deg, lines.pitch_sigma_deg]) ** 2
        pose_var = np.fmax(people.yaw_sigma_deg**2 - USUAL_SIGMA_DEG**2, 0.0)

        intercept, share, intercept_var, covariance, share_var = self._lines[..., None]
        shared_deg = gaze_deg.clip(-learner.SHARED_DEG, learner.SHARED_DEG)
        mean_deg = intercept + gaze_deg - (1 - share) * shared_deg
        variance = self.spread_var + share**2 * extent_var
        variance[0] += pose_var[:, None]
        habit_var = intercept_var + shared_deg * (2 * covariance + share_var * shared_deg)

        aim_deg = head_deg + motion.lead_deg[..., None]
        miss_deg, eyes_deg = aim_deg - mean_deg, wrap(gaze_deg - head_deg)
        fit = gaussian(miss_deg, variance + habit_var)
        square = gaussian(eyes_deg, extent_var + pose_var[:, None] + SQUARE_ON_DEG**2)
        level = learner.idle_pitch(aim_deg[1] - intercept[1])
        for density in (fit, square):
            density[1] = np.where(has_pitch, density[1] / level + learner.PITCH_OUTLIERS, 1.0)
        comfort_deg = STARE_DEG + (GLANCE_DEG - STARE_DEG) * np.exp(-motion.look_age_s / STARE_S)
        strain = np.maximum(np.abs(eyes_deg[0]) - lines.yaw_sigma_deg, 0.0) / comfort_deg[:, None]
        eye_comfort = np.exp(-0.5 * strain**2)

        by_habit = (1 - SQUARE_ON) * fit[0] * fit[1] * eye_comfort
        idle = learner.idle_yaw(aim_deg[0], (self.trunk_var + pose_var)[:, None])
        likelihood = np.concatenate([idle, by_habit + SQUARE_ON * square[0] * square[1]], axis=1)
        return Components(
            lines,
            has_pitch,
            pose_var,
            mean_deg,
            variance,
            habit_var,
            miss_deg,
            fit,
            eye_comfort,
            by_habit,
            likelihood,
        )

    def learn_spread(self, elapsed_s: float, seen: Components, belief: Floats) -> None:
        """Online EM for the spread. A wide target, whose extent explains most of a miss, counts for less."""
        looked_s = elapsed_s * belief[:, 1:] * seen.by_habit / (seen.likelihood[:, 1:] + TINY)
        spread_var = self.spread_var
        seconds = np.array([looked_s, looked_s * seen.has_pitch]) * (spread_var / seen.variance) ** 2
        squares = seconds * (seen.miss_deg**2 - seen.variance + spread_var)
        self._scatter *= math.exp(-elapsed_s / SPREAD_MEMORY_S)
        self._scatter += np.array([seconds, squares]).sum(axis=-1)

    def learn_look(
        self, row: int, seen: Components, motion: HeadMotion, appeal: Floats, cues: Floats
    ) -> None:
        """Learn from the look at which one person has come to rest. Each axis gets the other's fit."""
        own, lines = self._learners[row], seen.lines
        yaw_deg, pitch_deg = motion.smooth_deg[:, row].tolist()
        yaw_fit, pitch_fit = seen.fit[:, row] * seen.eye_comfort[row]

        fit = np.append(1.0, pitch_fit)
        look = LookEvidence(yaw_deg, lines.yaw_deg[row], lines.yaw_sigma_deg[row], fit, appeal, cues)
        learnt = own.learn_yaw(look, seen.pose_var[row], motion.walked_m[row])
        self.trunk_deg[row], self.trunk_var[row], self._lines[:, 0, row] = learnt
        if seen.has_pitch[row].any():
            fit = np.append(seen.likelihood[row, 0], yaw_fit)
            look = LookEvidence(
                pitch_deg, lines.pitch_deg[row], lines.pitch_sigma_deg[row], fit, appeal, cues
            )
            self._lines[:, 1, row] = own.learn_pitch(look)
