"""Debouncing: from each instant's focus to looks that start and end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from roomgaze.attention.settings import AttentionSettings
from roomgaze.attention.targets import Target

# A count towards a start or an end drains in this time when the focus goes the other way. So one
# misread frame only delays the event, and a real glance starts the count again.
DRAIN_S = 0.3
SURE = 0.5  # a look does not start unless it has lately been more likely than not
CLOCK_SLACK_S = 1e-3  # time stamps are rounded, so fifteen frames may sum to just under a second


@dataclass
class Look:
    """One person's attention to one target, open or still on its way to starting."""

    person: int
    target: str
    since_s: float  # when the focus first fell on the target
    start_dwell_s: float
    end_dwell_s: float
    chance: float  # of the target, over about the last `DRAIN_S`
    is_open: bool = False
    on_target: bool = False  # at the last tick
    count_s: float = 0.0  # time on the target before it opens; time away from it after

    def advance(self, elapsed_s: float, on_target: bool, chance: float) -> bool:
        """Count the time since the last tick. False once the look is over, or has come to nothing."""
        dwell_s = self.end_dwell_s if self.is_open else self.start_dwell_s
        held, self.on_target = on_target == self.on_target, on_target
        self.chance += (chance - self.chance) * min(elapsed_s / DRAIN_S, 1.0)
        if on_target == self.is_open:
            self.count_s = max(0.0, self.count_s - elapsed_s * dwell_s / DRAIN_S)
            return self.is_open or self.count_s > 0
        self.count_s = min(self.count_s + elapsed_s * held, dwell_s)
        if self.count_s >= dwell_s - CLOCK_SLACK_S and (self.is_open or self.chance >= SURE):
            self.is_open, self.count_s = on_target, 0.0
            return on_target
        return True


class Looks:
    """Debounces everyone's looks. Each has its own count, so a glance elsewhere need not end one."""

    def __init__(self, targets: Sequence[Target], settings: AttentionSettings) -> None:
        self._looks: dict[tuple[int, str], Look] = {}
        self._dwells_s: dict[str, tuple[float, float]] = {}
        self.retarget(targets, settings)

    def retarget(self, targets: Sequence[Target], settings: AttentionSettings) -> None:
        """Forget the looks at targets that are gone. New dwell times hold from the next look."""
        gone = self._dwells_s.keys() - {target.name for target in targets}
        self._looks = {key: look for key, look in self._looks.items() if look.target not in gone}
        self._room_dwells_s = (settings.start_dwell_s, settings.end_dwell_s)
        self._dwells_s = {
            target.name: (
                settings.start_dwell_s if target.start_dwell_s is None else target.start_dwell_s,
                settings.end_dwell_s if target.end_dwell_s is None else target.end_dwell_s,
            )
            for target in targets
        }

    def step(
        self,
        time_s: float,
        elapsed_s: float,
        focus: Mapping[int, str | None],
        odds: Mapping[int, Mapping[str | None, float]],
    ) -> None:
        """Advance with the likeliest focus and all the odds of each person in sight. Others' looks wait."""
        for person, target in focus.items():
            if target is not None and (person, target) not in self._looks:
                dwells_s = self._dwells_s.get(target, self._room_dwells_s)
                self._looks[person, target] = Look(person, target, time_s, *dwells_s, odds[person][target])
        self._looks = {
            key: look
            for key, look in self._looks.items()
            if look.person not in focus
            or look.advance(elapsed_s, focus[look.person] == look.target, odds[look.person][look.target])
        }

    def drop(self, person: int, as_target: str) -> None:
        """Forget the looks of a person, and those at them."""
        self._looks = {
            key: look
            for key, look in self._looks.items()
            if look.person != person and look.target != as_target
        }

    @property
    def open(self) -> list[Look]:
        """The looks that have started and not ended, oldest first."""
        return [look for look in self._looks.values() if look.is_open]
