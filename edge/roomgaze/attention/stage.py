"""The attention stage: who is here and where, what each looks at, and which events follow."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from roomgaze.attention.center import CenterOfAttention
from roomgaze.attention.episodes import Episodes
from roomgaze.attention.focus import HabitModel
from roomgaze.attention.looks import Looks
from roomgaze.attention.nearest import NearestModel
from roomgaze.attention.paper import PaperModel
from roomgaze.attention.settings import AttentionSettings
from roomgaze.attention.sightlines import SightlineCache, Sightlines
from roomgaze.attention.speakers import speaking
from roomgaze.attention.steady import Postures
from roomgaze.attention.targets import Target, person_target
from roomgaze.attention.zones import Zone, Zones
from roomgaze.core.arrays import Floats
from roomgaze.core.people import People
from roomgaze.core.speech import Speech
from roomgaze.core.state import EndReason, Event, RoomState

HOLE_TICKS = 4  # a step this many times longer than the last is a hole in the input, not its frame rate
LONGEST_TICK_S = 10.0


class FocusModel(Protocol):
    """Estimates what each person looks at, one tick at a time."""

    def step(self, elapsed_s: float, people: People, lines: Sightlines) -> Floats:
        """The probability of each focus, shape (people, 1 + candidates). Column 0 is nothing.

        A model forgets whoever is not among `people`. It may return its last array, if nothing has changed.
        """


def focus_model(settings: AttentionSettings, targets: Sequence[Target]) -> FocusModel:
    if settings.model == "habit":
        return HabitModel(targets)
    return PaperModel() if settings.model == "paper" else NearestModel()


class Attention:
    """Turns people's poses into each one's focus, and into events, at any frame rate."""

    def __init__(
        self,
        targets: Sequence[Target],
        settings: AttentionSettings = AttentionSettings(),  # noqa: B008 (frozen)
        model: FocusModel | None = None,
        sparse: bool = False,
        zones: Sequence[Zone] = (),
    ) -> None:
        """`model` replaces the one that `settings` names. `sparse` input leaves out the ticks with nobody."""
        self._sparse = sparse
        self._target_names = [target.name for target in targets]
        self._absence_s = settings.absence_s
        self._sightlines = SightlineCache(targets)
        self._model = model or focus_model(settings, targets)
        self._looks = Looks(targets, settings)
        self._zones, self._postures, self._center = Zones(zones), Postures(), CenterOfAttention()
        self._episodes = Episodes()
        self._last_seen_s: dict[int, float] = {}  # everyone who has entered and not left
        self._time_s = -math.inf
        self._period_s = math.inf
        self._posterior: Floats | None = None
        # From that, for those in sight.
        self._focus: dict[int, str | None] = {}
        self._odds: dict[int, dict[str | None, float]] = {}

    def step(self, time_s: float, people: People, speech: Speech | None = None) -> RoomState:
        """Advance to `time_s`, at which `people` are in sight and `speech` is heard."""
        elapsed_s = max(float(time_s - self._time_s), 0.0)
        events = []
        if self._sparse and elapsed_s > max(
            self._absence_s, min(HOLE_TICKS * self._period_s, LONGEST_TICK_S)
        ):
            events += self._remove(list(self._last_seen_s), self._time_s + self._absence_s, "left")
        self._time_s, self._period_s = time_s, elapsed_s or self._period_s

        ids = people.ids.tolist()
        absent = {person: seen_s for person, seen_s in self._last_seen_s.items() if person not in ids}
        gone = [person for person, seen_s in absent.items() if time_s - seen_s >= self._absence_s]
        events += self._remove(gone, time_s, "left")
        if not (ids or self._last_seen_s):
            return self._state(time_s, people, (), (), events)
        elapsed_s = elapsed_s if self._last_seen_s else 0.0
        if len(gone) == len(absent):  # then take the order of `people`, which spares padding them
            self._last_seen_s = {}
        self._last_seen_s.update(dict.fromkeys(ids, time_s))

        self._zones.step(elapsed_s, people)
        if speech:
            people = replace(people, speaking=speaking(speech, people.position_m, map(self._zones.of, ids)))
        self._estimate(elapsed_s, people)
        self._looks.step(time_s, elapsed_s, self._focus, self._odds)
        focus, odds = tuple(self._focus.values()), list(self._odds.values())
        self._center.step(elapsed_s, people, focus)
        events += self._update_episodes(time_s, "looked_away")
        return self._state(time_s, self._postures.step(elapsed_s, people), focus, odds, events)

    def retarget(
        self,
        time_s: float,
        targets: Sequence[Target],
        settings: AttentionSettings,
        zones: Sequence[Zone] = (),
    ) -> list[Event]:
        """Change the targets and zones round the people. Returns the ends of what was about one now gone."""
        self._target_names = [target.name for target in targets]
        self._absence_s = settings.absence_s
        self._sightlines = SightlineCache(targets)
        if isinstance(self._model, HabitModel) and settings.model == "habit":
            self._model.retarget(targets)
        else:
            self._model = focus_model(settings, targets)
        self._looks.retarget(targets, settings)
        self._zones.rezone(zones)
        # Whoever is missing at the next step has been shut out by the change, and is not waited for.
        self._last_seen_s = dict.fromkeys(self._last_seen_s, -math.inf)
        return self._update_episodes(time_s, "left")

    def end_all(self, time_s: float, reason: EndReason) -> RoomState:
        """End all that is open, and forget everyone."""
        events = self._remove(list(self._last_seen_s), time_s, reason)
        return self._state(time_s, People.nobody(), (), (), events)

    def _remove(self, leavers: Sequence[int], time_s: float, reason: EndReason) -> list[Event]:
        if not leavers:
            return []
        for person in leavers:
            del self._last_seen_s[person]
            self._looks.drop(person, person_target(person))
            for part in (self._zones, self._postures, self._center):
                part.drop(person)
        if not self._last_seen_s:
            self._estimate(0.0, People.nobody())
        return self._update_episodes(time_s, reason)

    def _update_episodes(self, time_s: float, reason: EndReason) -> list[Event]:
        zones = {person: self._zones.of(person) for person in self._last_seen_s}
        return self._episodes.update(time_s, zones, self._looks.open, reason)

    def _estimate(self, elapsed_s: float, people: People) -> None:
        """Set each person's likeliest focus, and the odds of all. Someone with no pose has none."""
        ids, present = people.ids.tolist(), list(self._last_seen_s)
        everyone = people.padded(present)
        posterior = self._model.step(elapsed_s, everyone, self._sightlines.step(elapsed_s, everyone))
        if posterior is not self._posterior or ids != list(self._focus):
            self._posterior, self._focus, self._odds = posterior, {}, {}
            names = [None, *self._target_names, *map(person_target, present)]
            rows = dict(zip(present, posterior.tolist(), strict=True))
            poses = zip(ids, people.position_m.tolist(), people.yaw_deg.tolist(), strict=True)
            for person, (x_m, y_m, _), yaw_deg in poses:
                row = [0.0] * len(names) if math.isnan(x_m + y_m + yaw_deg) else rows[person]
                self._focus[person] = names[row.index(max(row))]
                self._odds[person] = dict(zip(names, row, strict=True))

    def _state(
        self,
        time_s: float,
        people: People,
        focus: tuple[str | None, ...],
        odds: Sequence[Mapping[str | None, float]],
        events: Sequence[Event],
    ) -> RoomState:
        viewers = dict.fromkeys(self._target_names, 0)
        for look in self._looks.open:
            if look.target in viewers:
                viewers[look.target] += 1
        confidence = np.array([own[name] for own, name in zip(odds, focus, strict=True)])
        zone_of = {person: own[0] for person in self._last_seen_s if (own := self._zones.of(person))}
        return RoomState(
            time_s,
            people,
            focus,
            confidence,
            tuple(events),
            len(self._last_seen_s),
            viewers,
            odds,
            zone_of,
            self._zones.counts,
            self._center.center(zone_of),
        )
