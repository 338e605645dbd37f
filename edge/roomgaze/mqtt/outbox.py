"""Events on their way to a broker that may be away."""

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from roomgaze.core.state import Event

STALE_S = 5.0  # later than this, a lamp that answers a look is a surprise


@dataclass
class QueuedEvent:
    """An event in the outbox, with its sequence number."""

    event: Event
    seq: int
    start: Self | None  # of an end
    sent: bool = False  # so a subscriber may have it

    def is_stale(self, time_s: float) -> bool:
        return time_s - self.event.time_s > STALE_S

    def is_due(self, time_s: float) -> bool:
        """A start is due while it is fresh. An end is due at any age, unless its start will never be sent."""
        return self.start.sent or self.start.is_due(time_s) if self.start else not self.is_stale(time_s)


class Outbox:
    """Queues events until the broker confirms them.

    It holds at most a few seconds of events, and one end for each start that was sent.
    """

    def __init__(self) -> None:
        self._sequence = itertools.count(1)
        self._open: dict[Hashable, QueuedEvent] = {}
        self._waiting: list[QueuedEvent] = []
        self._unconfirmed: list[QueuedEvent] = []

    def __len__(self) -> int:
        return len(self._waiting) + len(self._unconfirmed)

    def add(self, time_s: float, events: Iterable[Event]) -> None:
        for event in events:
            queued = QueuedEvent(event, next(self._sequence), self._open.pop(event.episode, None))
            if event.is_start:
                self._open[event.episode] = queued
            self._waiting.append(queued)
        self._waiting = [queued for queued in self._waiting if queued.is_due(time_s)]

    def take(self, time_s: float) -> list[QueuedEvent]:
        """The events to publish now. Follow it with `confirm` or `put_back`."""
        due, self._waiting = [queued for queued in self._waiting if queued.is_due(time_s)], []
        for queued in due:
            queued.sent = True
        self._unconfirmed += due
        return due

    def confirm(self) -> None:
        self._unconfirmed = []

    def put_back(self) -> None:
        self._waiting, self._unconfirmed = self._unconfirmed + self._waiting, []
