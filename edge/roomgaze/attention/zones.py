"""The named parts of a room's floor, and who is in which."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import Field

from roomgaze.attention.steady import Steady
from roomgaze.core.people import People
from roomgaze.core.section import Section
from roomgaze.files.outline import Outline
from roomgaze.geometry.floor import depth_m

DWELL_S = 0.6  # cutting across a corner takes less
# A head this far outside a zone has not left it: a sitter sways as much. It is under half a seat's width,
# so moving to the next seat counts.
SLACK_M = 0.15


class Zone(Section):
    """One `[[zone]]` table of the room file."""

    name: str = Field(min_length=1, description="What states and events call it.")
    id: str | None = Field(None, description="Its stable name in topics; by default the name as a slug.")
    outline_m: Outline = Field(description="Its corners in order. It holds whoever's head is above it.")
    hold_s: float | None = Field(None, ge=0, description="Overrides the room's, for this zone.")

    @property
    def area_m2(self) -> float:
        return cv2.contourArea(np.array(self.outline_m, np.float32))


class Zones:
    """Who is in which zones, with hysteresis.

    A person's zones change together, so nobody is ever counted in two seats that lie side by side.
    """

    def __init__(self, zones: Sequence[Zone]) -> None:
        self._members: dict[int, Steady[tuple[str, ...]]] = {}
        self.rezone(zones)

    def rezone(self, zones: Sequence[Zone]) -> None:
        """People leave the zones that are gone at once, and the others as they would by walking."""
        smallest_first = sorted(zones, key=lambda zone: zone.area_m2)
        self._outlines_m = {zone.name: np.array(zone.outline_m) for zone in smallest_first}
        # For each person, the centre and the radius of a circle that lies in their zones and in no other.
        self._circles_m: dict[int, tuple[Sequence[float], float]] = {}
        for own in self._members.values():
            own.value = tuple(name for name in self._outlines_m if name in own.value)

    def step(self, elapsed_s: float, people: People) -> None:
        """Advance with those in sight. The others, and whoever has no known place, stay where they were."""
        if not self._outlines_m:
            return
        for person, place_m in zip(people.ids.tolist(), people.position_m[:, :2].tolist(), strict=True):
            centre_m, radius_m = self._circles_m.get(person) or (place_m, 0.0)
            if math.dist(place_m, centre_m) < radius_m:
                own = self._members[person]
                own.update(elapsed_s, own.value)
            elif math.isfinite(sum(place_m)):
                self._locate(elapsed_s, person, place_m)

    def _locate(self, elapsed_s: float, person: int, place_m: Sequence[float]) -> None:
        point_m = np.array([place_m])
        depths_m = {name: depth_m(outline_m, point_m).item() for name, outline_m in self._outlines_m.items()}
        inside = tuple(name for name, own_m in depths_m.items() if own_m >= 0)
        own = self._members.setdefault(person, Steady(inside, DWELL_S))
        # Only leaving has slack, and it holds nobody out of a zone that they are well inside.
        crossed = {*own.value} ^ {*inside} if {*own.value} - {*inside} else ()
        past_edge_m = max((abs(depths_m[name]) for name in crossed), default=math.inf)
        own.update(elapsed_s, inside, min(past_edge_m / SLACK_M - 1, 1.0))
        self._circles_m[person] = place_m, min(map(abs, depths_m.values())) * (own.value == inside)

    def drop(self, person: int) -> None:
        self._members.pop(person, None)
        self._circles_m.pop(person, None)

    def of(self, person: int) -> Sequence[str]:
        """The names of their zones, smallest first."""
        own = self._members.get(person)
        return own.value if own else ()

    @property
    def counts(self) -> dict[str, int]:
        counts = dict.fromkeys(self._outlines_m, 0)
        for own in self._members.values():
            for name in own.value:
                counts[name] += 1
        return counts
