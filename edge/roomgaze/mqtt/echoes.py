"""The hub listens to its own topics. That shows what a broker drops in silence, and what others overwrite."""

import threading
from collections import Counter, defaultdict, deque

ECHO_S = 4.0  # from the broker's confirmation
MISSES = 2  # in a row, since a busy broker may drop one message


class Echoes:
    """Matches what one session hears with what it has published. `hear` runs on paho's thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._awaited: dict[str, deque[bytes]] = defaultdict(deque)
        self._due_s: dict[str, float] = {}
        self._last: dict[str, bytes] = {}
        self._misses: Counter[str] = Counter()
        self._overwritten: set[str] = set()

    def expect(self, topic: str, payload: str) -> None:
        """Call it before publishing."""
        with self._lock:
            self._last[topic] = payload.encode()
            self._awaited[topic].append(self._last[topic])

    def hear(self, topic: str, payload: bytes) -> None:
        with self._lock:
            if payload in (awaited := self._awaited.get(topic, deque())):
                while awaited.popleft() != payload:
                    pass
                self._due_s.pop(topic, None)
                self._misses.pop(topic, None)
                self._overwritten.discard(topic)
            elif self._last.get(topic, payload) != payload:
                self._overwritten.add(topic)

    def take_lost(self, time_s: float) -> set[str]:
        """The topics whose echo is overdue. Call it while the broker has confirmed all that was published."""
        with self._lock:
            waiting = [topic for topic, awaited in self._awaited.items() if awaited]
            lost = {topic for topic in waiting if time_s > self._due_s.setdefault(topic, time_s + ECHO_S)}
            for topic in lost:
                del self._awaited[topic], self._due_s[topic]
            self._misses.update(lost)
            return lost

    def take_overwritten(self) -> set[str]:
        """The topics on which someone else has had the last word."""
        with self._lock:
            overwritten, self._overwritten = self._overwritten, set()
            return overwritten

    def forget(self, topic: str) -> None:
        with self._lock:
            for table in (self._awaited, self._due_s, self._last, self._misses):
                table.pop(topic, None)

    @property
    def denied(self) -> list[str]:
        with self._lock:
            return sorted(topic for topic, misses in self._misses.items() if misses >= MISSES)
