"""Events on their way to a broker that may be away."""

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from roomgaze.core.state import Event

STALE_S = 5.0  # later than this, a lamp that answers a look is a surprise


@dataclass
class Letter:
    event: Event
    seq: int
    start: Self | None  # of an end
    posted: bool = False  # so a subscriber may have it

    def is_stale(self, time_s: float) -> bool:
        return time_s - self.event.time_s > STALE_S

    def is_due(self, time_s: float) -> bool:
        """A start while it is fresh. An end at any age, unless nobody will know of its start."""
        return self.start.posted or self.start.is_due(time_s) if self.start else not self.is_stale(time_s)


class Outbox:
    """It holds at most a few seconds of events, and one end for each start that was posted."""

    def __init__(self) -> None:
        self._sequence = itertools.count(1)
        self._open: dict[Hashable, Letter] = {}
        self._waiting: list[Letter] = []
        self._unconfirmed: list[Letter] = []

    def __len__(self) -> int:
        return len(self._waiting) + len(self._unconfirmed)

    def add(self, time_s: float, events: Iterable[Event]) -> None:
        for event in events:
            episode = event.event_type.rpartition("_")[0], event.person, event.people, event.target
            letter = Letter(event, next(self._sequence), self._open.pop(episode, None))
            if event.reason is None:
                self._open[episode] = letter
            self._waiting.append(letter)
        self._waiting = [letter for letter in self._waiting if letter.is_due(time_s)]

    def take(self, time_s: float) -> list[Letter]:
        """What to publish now. Follow it with `confirm` or `put_back`."""
        letters, self._waiting = [letter for letter in self._waiting if letter.is_due(time_s)], []
        for letter in letters:
            letter.posted = True
        self._unconfirmed += letters
        return letters

    def confirm(self) -> None:
        self._unconfirmed = []

    def put_back(self) -> None:
        self._waiting, self._unconfirmed = self._unconfirmed + self._waiting, []
