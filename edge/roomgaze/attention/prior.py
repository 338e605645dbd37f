"""What each person is likely to look at, before their head is taken into account."""

from collections.abc import Sequence

import numpy as np

from roomgaze.attention.regroup import carry
from roomgaze.attention.sightlines import Sightlines
from roomgaze.attention.targets import Target
from roomgaze.core.arrays import Floats, Ints

# These follow the odds of each kind of look in the AMI tuning meetings, softened by tuning on them.
APPEAL = {"point": 1.0, "panel": 0.5, "screen": 1.5, "surface": 3.0}  # a person's is 1, and so is nothing's
JOINT_GAIN = {"point": 3.0, "panel": 3.0, "screen": 3.0, "surface": 0.6}  # for each other viewer
PERSON_JOINT_GAIN = 3.0
MUTUAL_GAIN = 3.0  # for someone who is looking at oneself
PRIOR_S = 10.0  # an appeal of 1 counts as having looked this long
MEMORY_S = 120.0
MAX_NOTHING_S = 12.0  # a long stare at nothing must not make the next real look slow to be believed

# People look at those near them: the odds fall with this power of the distance, from the nearest one's.
NEARNESS = 1.5
TALKING_M = 0.8  # anyone nearer than this counts as this near
WALKING_GAIN_S_M = 20.0  # walkers mostly look where they are going


class FocusPrior:
    """Gives the mixture's weights. Arrays are (people, foci): nothing, the targets, then the people."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.appeal: Floats = np.ones(1 + len(targets))
        self._joint_gain: Floats = np.zeros(1 + len(targets))
        self._looked_s: Floats = np.empty((0, 1 + len(targets)))
        self.retarget(targets)

    def retarget(self, targets: Sequence[Target]) -> None:
        """Take in the targets' shapes. Call it after `regroup` has given each its column."""
        self._fixed = 1 + len(targets)
        self.appeal[1 : self._fixed] = [APPEAL[target.shape] for target in targets]
        self._joint_gain[1 : self._fixed] = [JOINT_GAIN[target.shape] for target in targets]

    def regroup(self, rows: Ints, columns: Ints) -> None:
        self.appeal = carry(self.appeal, columns, 1.0)
        self._joint_gain = carry(self._joint_gain, columns, PERSON_JOINT_GAIN)
        self._looked_s = carry(carry(self._looked_s, columns, 0.0), rows, 0.0, axis=0)

    def cues(self, belief: Floats, lines: Sightlines, speed_m_s: Floats) -> Floats:
        """By what factor this moment favours each focus. It is 0 for one that cannot be seen."""
        cues = 1 + self._joint_gain * (belief.sum(axis=0) - belief)
        cues[:, 0] += WALKING_GAIN_S_M * speed_m_s
        cues[:, 1:] *= lines.visible
        distance_m = np.maximum(lines.distance_m[:, self._fixed - 1 :], TALKING_M)
        nearest_m = distance_m.min(axis=1, where=cues[:, self._fixed :] > 0, initial=np.inf, keepdims=True)
        nearness = np.minimum(nearest_m / distance_m, 1.0) ** NEARNESS
        cues[:, self._fixed :] *= nearness * (1 + MUTUAL_GAIN * belief[:, self._fixed :].T)
        return np.asarray(cues)

    def weights(self, cues: Floats) -> Floats:
        weights = (self._looked_s + PRIOR_S * self.appeal) * cues
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def learn(self, elapsed_s: float, belief: Floats) -> None:
        """Online EM for the weights."""
        self._looked_s += (MEMORY_S * belief - self._looked_s) * -np.expm1(-elapsed_s / MEMORY_S)
        self._looked_s[:, 0] = np.minimum(self._looked_s[:, 0], MAX_NOTHING_S)
