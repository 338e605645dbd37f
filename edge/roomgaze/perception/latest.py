"""The last reading of each track in each camera. It stands until that view's next turn."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.core.columns import Columns
from roomgaze.perception.fusion import bayes
from roomgaze.perception.tracking import yaw_agreement
from roomgaze.perception.vision.pose import BINS_DEG, Poses

# A head has moved or nodded if one view's reading has by this much.
MOVED_M, NODDED_DEG = 0.03, 10.0
# The square of a change of yaw over its variance, at which it is as likely a turn as noise: 6° in a view
# that is sure to 10°. It was set by hand, on rendered meetings.
TURNED = 0.2
_UNITS = np.exp(1j * np.radians(BINS_DEG))

Complexes: TypeAlias = NDArray[Any]
Pairs: TypeAlias = tuple[Ints, Ints]  # tracks' rows, and cameras


@dataclass
class Latest(Columns):
    """Arrays are (tracks, cameras, ...)."""

    key: Ints  # (tracks,)
    moved_s: Floats  # (tracks,): when a view last found the head elsewhere
    changed_s: Floats  # (tracks,): or turned
    read_s: Floats
    is_head: Floats
    head_m: Floats
    facing: Floats  # the following network's probabilities of room yaw, at `yaw_agreement.STATES`
    nose: Complexes  # their mean vector
    yaw: Floats  # the yaw network's probabilities, at `bayes.YAW_STATES`
    pitch_deg: Floats
    trunk: Floats  # a vector in the room

    @classmethod
    def unread(cls, keys: Ints, cameras: int) -> Self:
        shape = len(keys), cameras
        return cls(
            key=keys,
            moved_s=np.full(len(keys), -np.inf),
            changed_s=np.full(len(keys), -np.inf),
            read_s=np.full(shape, -np.inf),
            is_head=np.zeros(shape),
            head_m=np.zeros((*shape, 3)),
            facing=np.ones((*shape, yaw_agreement.STATES)),
            yaw=np.ones((*shape, bayes.YAW_STATES), np.float32),
            nose=np.zeros(shape, complex),
            pitch_deg=np.zeros(shape),
            trunk=np.zeros((*shape, 2)),
        )

    def extended(self, keys: Ints) -> Self:
        """For these tracks, of which its own come first."""
        new = keys[len(self) :]
        return self.join([self, self.unread(new, self.read_s.shape[1])]) if len(new) else self

    def note(
        self, time_s: float, at: Pairs, head_m: Floats, bearing_deg: Floats, followed: Poses, poses: Poses
    ) -> None:
        """Take in what the following network and the yaw network say of these views."""
        to_room = np.exp(1j * np.radians(bearing_deg))
        nose, seen, was_seen = followed.yaw @ _UNITS * to_room, followed.is_head > 0.5, self.is_head[at] > 0.5
        moved = (seen != was_seen) | seen & (np.square(head_m - self.head_m[at]).sum(axis=1) > MOVED_M**2)
        nodded = seen & (np.abs(poses.pitch_deg - self.pitch_deg[at]) > NODDED_DEG)
        self.moved_s[at[0][moved]] = self.changed_s[at[0][moved | nodded]] = time_s
        self.changed_s[self._turn(at, nose, seen & was_seen)] = time_s

        self.read_s[at], self.is_head[at], self.head_m[at] = time_s, followed.is_head, head_m
        self.nose[at], self.pitch_deg[at] = nose, poses.pitch_deg
        self.yaw[at] = yaw = bayes.to_room(poses.yaw, bearing_deg)
        facing = yaw if poses is followed else bayes.to_room(followed.yaw, bearing_deg)
        self.facing[at] = facing[:, :: bayes.YAW_STATES // yaw_agreement.STATES]
        self.trunk[at] = (poses.trunk @ (1, 1j) * to_room).view(float).reshape(-1, 2)

    def _turn(self, at: Pairs, nose: Complexes, trusted: Bools) -> Bools:
        """Turn all views of each head by as much as these have turned. Returns which heads plainly have.

        So every view keeps its vote, and their biases go on cancelling.
        """
        before, rows = self.nose[at], at[0]
        precision = trusted / (4.001 - 2 * (np.abs(nose) + np.abs(before)))  # a variance is 2 (1 - length)
        total = np.bincount(rows, precision, len(self)) + 1e-9
        turn = np.bincount(rows, precision * np.angle(nose * before.conj()), len(self)) / total
        plain = turn**2 * total
        for row, turn_deg in enumerate(np.rint(np.degrees(turn) * plain / (plain + TURNED)).tolist()):
            if turn_deg:
                self.nose[row] *= np.exp(1j * np.radians(turn_deg))
                self.yaw[row] = bayes.turned(self.yaw[row], int(turn_deg))
        return np.asarray(plain > TURNED)
