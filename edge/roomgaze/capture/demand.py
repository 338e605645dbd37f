"""How many pictures are wanted. Each must be decoded, but turning it into BGR can be left out."""

import math

from roomgaze.core.rate import TICK_HZ, Throttle

QUIET_HZ = TICK_HZ / 3  # so each camera has a picture that is fresh enough for a sweep


class Demand:
    """The daemon tells it about each tick, and the streams ask it."""

    def __init__(self) -> None:
        self._asked_s = math.inf
        self._throttle = Throttle(QUIET_HZ)

    def note(self, time_s: float, quiet: bool) -> None:
        if not quiet:
            self._asked_s = math.inf
        elif self._throttle.admits(time_s):
            self._asked_s = time_s

    def wants_one_after(self, last_s: float) -> bool:
        """Whether a stream that gave its last picture then should give the next."""
        return last_s < self._asked_s
