"""How far a decoder has fallen behind its camera.

Pictures are stamped on arrival, which hides those that queue up in the socket. A stream's own stamps
would show it, but cameras get them wrong. A thread that has had to wait for a picture is up to date.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

WAIT_S = 0.008  # a shorter pause may be for Python's lock, which changes hands every 5 ms
OPENING_S = 2.0  # of pictures have queued up by the time that a stream is open
SCHEDULER = Path("/proc/thread-self/schedstat")


class Backlog:
    """Estimates a decoder's lag. Use it on the thread that decodes."""

    def __init__(self) -> None:
        self._caught_up_s = time.monotonic() - OPENING_S
        self._scheduler = SCHEDULER.open("rb", buffering=0) if SCHEDULER.exists() else None  # only on Linux

    def close(self) -> None:
        if self._scheduler:
            self._scheduler.close()

    @property
    def behind_s(self) -> float:
        """An upper bound on the lag: the time since the decoder last had to wait for a picture."""
        return time.monotonic() - self._caught_up_s

    @contextmanager
    def reading(self) -> Iterator[None]:
        before_s = self._idle_s()
        yield
        if self._idle_s() - before_s > WAIT_S:
            self._caught_up_s = time.monotonic()

    def _idle_s(self) -> float:
        """A clock that runs while this thread neither has a core nor queues for one."""
        queued_ns = int(os.pread(self._scheduler.fileno(), 64, 0).split()[1]) if self._scheduler else 0
        return time.monotonic() - time.thread_time() - queued_ns / 1e9
