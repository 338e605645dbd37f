"""What perception hands to attention."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

import numpy as np

from roomgaze.core.arrays import Floats, Ints

Posture: TypeAlias = Literal["standing", "sitting", "lying"]
POSTURES: tuple[Posture, ...] = get_args(Posture)
UNKNOWN_POSTURE = -1


@dataclass(frozen=True)
class People:
    """Everyone in the room at one instant, as parallel arrays. NaN is unknown."""

    ids: Ints  # (people,)
    position_m: Floats  # (people, 3), between the ears
    yaw_deg: Floats  # (people,), room yaw
    yaw_sigma_deg: Floats  # (people,)
    pitch_deg: Floats  # (people,)
    posture: Ints  # (people,), an index into POSTURES, or UNKNOWN_POSTURE
    trunk_yaw_deg: Floats  # (people,), room yaw

    @classmethod
    def of_heads(
        cls, ids: Ints, position_m: Floats, yaw_deg: Floats, yaw_sigma_deg: Floats, pitch_deg: Floats
    ) -> Self:
        """People whose posture and trunk are unknown."""
        posture, trunk_yaw_deg = np.full(len(ids), UNKNOWN_POSTURE), np.full(len(ids), np.nan)
        return cls(ids, position_m, yaw_deg, yaw_sigma_deg, pitch_deg, posture, trunk_yaw_deg)

    @classmethod
    def nobody(cls) -> Self:
        return cls.of_heads(np.empty(0, int), np.empty((0, 3)), np.empty(0), np.empty(0), np.empty(0))

    def __len__(self) -> int:
        return len(self.ids)
