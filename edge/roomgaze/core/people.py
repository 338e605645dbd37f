"""What perception hands to attention."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.core.arrays import Floats, Ints


@dataclass(frozen=True)
class People:
    """Everyone in the room at one instant, as parallel arrays. NaN is unknown."""

    ids: Ints  # (people,)
    position_m: Floats  # (people, 3), between the ears
    yaw_deg: Floats  # (people,), room yaw
    yaw_sigma_deg: Floats  # (people,)
    pitch_deg: Floats  # (people,)

    @classmethod
    def nobody(cls) -> Self:
        return cls(np.empty(0, int), np.empty((0, 3)), np.empty(0), np.empty(0), np.empty(0))

    def __len__(self) -> int:
        return len(self.ids)
