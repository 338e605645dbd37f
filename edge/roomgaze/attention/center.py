"""The one person whom the room attends to."""

import math
from collections.abc import Mapping, Sequence

from roomgaze.attention.targets import person_target
from roomgaze.core.people import People
from roomgaze.core.state import Center

MEMORY_S = 3.0  # so that it takes over 2 s of everyone's attention, which no glance lasts
TAKE, KEEP = 0.5, 0.2  # the shares of the audience at which someone becomes the center, and stays it
LEAD = 0.2  # of the audience, over everyone else
PLACE_MEMORY_S = 0.5
STEP_M = 0.15  # the center's position moves by this much, or not at all


class CenterOfAttention:
    """Keeps a running mean of the share of the others who look at each person, and picks with hysteresis."""

    def __init__(self) -> None:
        self._shares: dict[int, float] = {}
        self._places_m: dict[int, tuple[float, float, float]] = {}  # running means
        self._person: int | None = None
        self._shown_m = (0.0, 0.0, 0.0)

    def step(self, elapsed_s: float, people: People, focus: Sequence[str | None]) -> None:
        """Advance with those in sight. Whoever's head cannot be read is not of the audience."""
        readable = list(map(math.isfinite, people.yaw_deg.tolist()))
        audience = sum(readable)
        rate, place_rate = -math.expm1(-elapsed_s / MEMORY_S), -math.expm1(-elapsed_s / PLACE_MEMORY_S)
        rows = zip(people.ids.tolist(), people.position_m.tolist(), readable, strict=True)
        for person, (x_m, y_m, z_m), is_read in rows:
            if math.isfinite(x_m + y_m + z_m):
                share = focus.count(person_target(person)) / (audience - is_read or 1)
                mean = self._shares.get(person, 0.0)
                self._shares[person] = mean + rate * (share - mean)
                x, y, z = self._places_m.get(person) or (x_m, y_m, z_m)
                self._places_m[person] = (
                    x + place_rate * (x_m - x),
                    y + place_rate * (y_m - y),
                    z + place_rate * (z_m - z),
                )

        before, self._person = self._person, self._chosen()
        if self._person is not None:
            place_m = self._places_m[self._person]
            if self._person != before or math.dist(place_m, self._shown_m) > STEP_M:
                self._shown_m = place_m

    def _chosen(self) -> int | None:
        *_, second, first = sorted([0.0, 0.0, *self._shares.values()])
        if first > TAKE and first - second > LEAD:
            return max(self._shares, key=self._shares.__getitem__)
        return self._person if self._person is not None and self._shares[self._person] > KEEP else None

    def drop(self, person: int) -> None:
        self._shares.pop(person, None)
        self._places_m.pop(person, None)
        if person == self._person:
            self._person = None

    def center(self, zone_of: Mapping[int, str]) -> Center | None:
        if self._person is None:
            return None
        return Center(self._person, zone_of.get(self._person), self._shown_m)
