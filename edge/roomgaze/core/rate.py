"""How often things happen."""

TICK_HZ = 15.0
FRAME_S = 1 / TICK_HZ
SLOW_FRAME_S = 0.15  # between pictures: then no work can wait for the next, and there is time for it all
_EARLY, _LATE = 0.15, 0.6  # of a period: how far time stamps and timers may be from their turn


class Throttle:
    """Admits `rate_hz` instants a second at most, and all of them where they come no faster."""

    def __init__(self, rate_hz: float = TICK_HZ) -> None:
        self._period_s = 1 / rate_hz
        self._due_s: float | None = None

    def admits(self, time_s: float) -> bool:
        due_s = time_s if self._due_s is None else self._due_s
        if time_s < due_s - _EARLY * self._period_s:
            return False
        self._due_s = max(due_s, time_s - _LATE * self._period_s) + self._period_s
        return True
