"""Fewer pictures for a quiet room. Each must be decoded, but turning it into BGR can be left out."""

import math

from roomgaze.core.rate import TICK_HZ, Throttle

QUIET_HZ = TICK_HZ / 3  # so each camera has a picture that is fresh enough for a search


class FramePacer:
    """Tells the streams which pictures to hand over: all of them, or `QUIET_HZ` while the room is quiet."""

    def __init__(self) -> None:
        self._asked_s = math.inf
        self._throttle = Throttle(QUIET_HZ)

    def note(self, time_s: float, quiet: bool) -> None:
        """Call it after each tick."""
        if not quiet:
            self._asked_s = math.inf
        elif self._throttle.admits(time_s):
            self._asked_s = time_s

    def wants_one_after(self, last_s: float) -> bool:
        """Whether a stream that gave its last picture at `last_s` should give the next."""
        return last_s < self._asked_s
