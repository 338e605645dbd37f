"""The default focus model: a mixture that is tied to geometry, learns each person, and persists in time."""

from collections.abc import Sequence

import numpy as np

from roomgaze.attention.habits import Components, Habits
from roomgaze.attention.head_motion import HeadMotion
from roomgaze.attention.learner import IDLE_YAW_DEG
from roomgaze.attention.mixture import Mixture
from roomgaze.attention.prior import FocusPrior
from roomgaze.attention.regroup import carry, places
from roomgaze.attention.sightlines import Sightlines
from roomgaze.attention.targets import Target
from roomgaze.core.arrays import Floats
from roomgaze.core.people import People
from roomgaze.core.rate import FRAME_S

FOCUS_MEMORY_S = 0.5  # how long a belief about the focus of a still head lasts; tuned on simulated meetings
MAX_STEP_S = 1.0  # one pose says nothing about a longer time


class HabitModel:
    """Estimates focus with a mixture for each person: of nothing, each target and each other person."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.habits = Habits()
        self._motion = HeadMotion()
        self._prior = FocusPrior(targets)
        self._names = [target.name for target in targets]
        self._ids: list[int] = []
        self._belief: Floats = np.empty((0, 1 + len(targets)))
        self._last: tuple[Floats, Floats, Components]

    def step(self, elapsed_s: float, people: People, lines: Sightlines) -> Floats:
        """The probability of each focus, shape (people, foci). A row is zero if its pose is unknown."""
        if (ids := people.ids.tolist()) != self._ids:
            self._regroup(ids, self._names)
        elapsed_s = min(elapsed_s, MAX_STEP_S) or FRAME_S
        motion, focus_prior, habits = self._motion, self._prior, self.habits
        posed = ~np.isnan(people.yaw_deg + people.position_m[:, 0] + people.position_m[:, 1])
        motion.follow(elapsed_s, np.array([people.yaw_deg, people.pitch_deg]), people.position_m[:, :2].T)
        cues = focus_prior.cues(self._belief, lines, motion.speed_m_s)
        weights = focus_prior.weights(cues)
        seen = habits.compare(people, lines, motion)
        self._last = weights, habits.trunk_deg.copy(), seen

        # A hidden Markov model, in which a moving head lets go of its focus sooner.
        hold = np.exp(-elapsed_s * (1 / FOCUS_MEMORY_S + motion.shifting / FRAME_S))[:, None]
        prior = hold * self._belief * (weights > 0) + (1 - hold) * weights
        belief = prior * seen.likelihood ** min(elapsed_s / FRAME_S, 1.0)  # faster frames share their say
        self._belief = np.asarray(belief * (posed / belief.sum(axis=1))[:, None])

        focus_prior.learn(elapsed_s, self._belief)
        habits.learn_spread(elapsed_s, seen, self._belief)
        for row in np.flatnonzero(motion.new_looks & posed).tolist():
            habits.learn_look(row, seen, motion, focus_prior.appeal, cues[row])
            motion.take_look(row)
        return self._belief.copy()

    @property
    def mixture(self) -> Mixture:
        """The last step's components in room yaw, shape (people, foci)."""
        weights, trunk_deg, seen = self._last
        mean_deg = trunk_deg[:, None] + np.pad(seen.mean_deg[0], [(0, 0), (1, 0)])
        variance = np.column_stack(
            [IDLE_YAW_DEG**2 + self.habits.trunk_var, (seen.variance + seen.habit_var)[0]]
        )
        return Mixture(weights, mean_deg % 360, np.sqrt(variance))

    def retarget(self, targets: Sequence[Target]) -> None:
        """Keep what has been learnt of each person, and of their interest in the targets that stay."""
        self._regroup(self._ids, [target.name for target in targets])
        self._prior.retarget(targets)

    def _regroup(self, ids: list[int], names: list[str]) -> None:
        rows = places(ids, self._ids)
        columns = places([None, *names, *ids], [None, *self._names, *self._ids])
        self._ids, self._names = ids, names
        self._motion.regroup(rows)
        self._prior.regroup(rows, columns)
        self.habits.regroup(rows, columns)
        self._belief = carry(carry(self._belief, columns, 0.0), rows, 0.0, axis=0)
