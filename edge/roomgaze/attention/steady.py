"""Debouncing of what is published about a person."""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from roomgaze.core.people import UNKNOWN_POSTURE, People

AGREEMENT = -2.0  # the weight of a reading that agrees, so a change needs two readings in three behind it
POSTURE_DWELL_S = 1.0  # about as long as it takes to stand up

Value = TypeVar("Value")


@dataclass
class Steady(Generic[Value]):
    """A value that follows its readings once they have disagreed with it for `dwell_s`: a CUSUM test."""

    value: Value
    dwell_s: float
    _count_s: float = 0.0

    def update(self, elapsed_s: float, reading: Value, weight: float = 1.0) -> None:
        """A `weight` under 1 is for a reading that barely disagrees. One reading never changes the value."""
        if reading == self.value and not self._count_s:
            return
        step_s = min(elapsed_s, 0.6 * self.dwell_s) * (AGREEMENT if reading == self.value else weight)
        self._count_s = max(0.0, self._count_s + step_s)
        if self._count_s >= self.dwell_s:
            self.value, self._count_s = reading, 0.0


class Postures:
    """Everyone's posture, debounced."""

    def __init__(self) -> None:
        self._postures: dict[int, Steady[int]] = {}

    def step(self, elapsed_s: float, people: People) -> People:
        """The same people, with steady postures. One that was unknown is taken at once."""
        readings, steady = people.posture.tolist(), []
        for person, reading in zip(people.ids.tolist(), readings, strict=True):
            own = self._postures.get(person)
            if own is None or own.value == UNKNOWN_POSTURE:
                own = self._postures[person] = Steady(reading, POSTURE_DWELL_S)
            own.update(elapsed_s, reading)
            steady.append(own.value)
        return people if steady == readings else replace(people, posture=np.array(steady, int))

    def drop(self, person: int) -> None:
        del self._postures[person]
