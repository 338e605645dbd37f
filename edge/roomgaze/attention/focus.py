"""The default focus model: a mixture that is tied to geometry, learns each person, and persists in time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roomgaze.attention import scalars
from roomgaze.attention.components import TAILS, Components, Traits, Weighed, lessons, place, remember, weigh
from roomgaze.attention.constants import IDLE, Constants, fitted
from roomgaze.attention.evidence import Foci, Heads, columns, kinds_of
from roomgaze.attention.habits import SHARES, Habit, learn
from roomgaze.attention.head_motion import NEWCOMER, Motion, Trail, follow, strayed
from roomgaze.attention.mixture import Mixture
from roomgaze.attention.sightlines import Sightlines
from roomgaze.attention.targets import Target
from roomgaze.core.arrays import Floats
from roomgaze.core.people import People
from roomgaze.core.rate import FRAME_S

MAX_STEP_S = 1.0  # one pose says nothing about a longer time
PLACE_S = 0.45  # trunks, habits and cues change slowly: the components are placed again after this long
REST_S = 0.4  # the odds stand for this long, divided by the jitters that any head's aim has since strayed


class _Weighing(NamedTuple):
    motions: list[Motion]
    motion: Motion  # the same, in columns
    seen: Weighed
    focus: list[int]
    lost: bool  # whether someone's focus has just left its target: a misreading must not stand for long


class HabitModel:
    """Runs the filter for whoever is in the room, as people and targets come and go.

    Each head is followed in every step. The rest is done as seldom as the heads allow.
    """

    def __init__(self, targets: Sequence[Target], fit: Constants | None = None) -> None:
        self._fit = fit or fitted()
        self._targets: Sequence[Target] = targets
        self._trails: dict[int, Trail] = {}
        self._habit = Habit.blank(0)
        self._recent: Floats = np.zeros((0, len(IDLE) + len(targets)))
        # The components, and what they were placed from.
        self._components: Components
        self._foci: Foci
        self._lines: Sightlines | None = None
        self._known: list[tuple[bool, bool]] = []
        self._unplaced_s = 0.0
        self._last: _Weighing | None = None
        self._unweighed_s = 0.0
        self._regroup([], targets)

    def step(self, elapsed_s: float, people: People, lines: Sightlines) -> Floats:
        """The probability of each focus, shape (people, 1 + candidates)."""
        fit, elapsed_s = self._fit, min(elapsed_s or FRAME_S, MAX_STEP_S)
        if (ids := people.ids.tolist()) != list(self._trails):
            self._regroup(ids, self._targets)
        if not ids:
            return np.empty((0, 1 + len(self._targets)))
        heads, motions = Heads.each(people), []
        for (person, trail), head in zip(self._trails.items(), heads, strict=True):
            self._trails[person], motion = follow(scalars, fit, trail, head, elapsed_s * head.posed)
            motions.append(motion)

        self._unplaced_s += elapsed_s
        self._unweighed_s += elapsed_s
        known = [(head.posed, head.has_pitch) for head in heads]
        last = self._last
        if not last or self._unplaced_s >= PLACE_S or lines is not self._lines or known != self._known:
            self._known = known
            last = self._place_and_learn(columns(heads), motions, lines)
        elif last.lost or max(map(strayed, last.motions, motions)) * self._unweighed_s >= REST_S:
            last = self._weigh(motions, columns(motions))
        self._last = last
        return np.asarray(last.seen.odds)

    def _place_and_learn(self, heads: Heads, motions: list[Motion], lines: Sightlines) -> _Weighing:
        if lines is not self._lines:
            self._lines, self._foci = lines, Foci.of(lines, self._shapes)
        fit, motion, foci = self._fit, columns(motions), self._foci.among(heads)
        self._components = place(np, fit, self._traits, self._habit, motion, heads, foci)
        now = self._weigh(motions, motion)
        elapsed_s, self._unplaced_s = self._unplaced_s * heads.posed, 0.0
        self._habit = learn(np, fit, self._habit, motion, *lessons(self._components, now.seen), elapsed_s)
        return now

    def _weigh(self, motions: list[Motion], motion: Motion) -> _Weighing:
        self._remember()
        seen, last = weigh(np, self._fit, self._components, motion, self._recent), self._last
        focus = seen.odds.argmax(axis=1).tolist()
        lost = not last or any(was and was != now for was, now in zip(last.focus, focus, strict=True))
        return _Weighing(motions, motion, seen, focus, lost)

    def _remember(self) -> None:
        if last := self._last:
            self._recent = remember(np, self._recent, last.seen.belief, last.motion, self._unweighed_s)
        self._unweighed_s = 0.0

    def retarget(self, targets: Sequence[Target]) -> None:
        """Keep what has been learnt of each person, and their looks at the targets that stay."""
        self._regroup(list(self._trails), targets)

    @property
    def share(self) -> Floats:
        """How much of a turn each head makes in yaw, as far as has been learnt."""
        return np.asarray(self._components.habits[..., 0] @ SHARES)

    @property
    def mixture(self) -> Mixture:
        """The last step's components in room yaw, shape (people, 1 + candidates)."""
        assert self._last
        placed = self._components
        mean_deg = (placed.gaze_deg - (placed.eyes @ placed.habits)[..., 0] * placed.yaw_width_deg) % 360
        shown = np.r_[0, len(IDLE) : mean_deg.shape[1]]
        return Mixture(self._last.seen.odds, mean_deg[:, shown], placed.yaw_width_deg[:, shown] / TAILS**0.5)

    def _regroup(self, ids: list[int], targets: Sequence[Target]) -> None:
        def foci(ids: list[int], targets: Sequence[Target]) -> list[object]:
            return [*enumerate(IDLE), *(target.name for target in targets), *ids]

        self._remember()
        before = list(self._trails)
        recent = _carried(self._recent.T, foci(before, self._targets), foci(ids, targets)).T
        self._recent = _carried(recent, before, ids)
        self._habit = Habit(*(_carried(values, before, ids) for values in self._habit))
        self._trails = {person: self._trails.get(person, NEWCOMER) for person in ids}
        self._targets, self._shapes = targets, tuple(target.shape for target in targets)
        self._traits = Traits.of(np, self._fit, kinds_of(self._shapes, len(ids)))
        self._last, self._lines = None, None


def _carried(values: Floats, before: Sequence[object], now: Sequence[object]) -> Floats:
    """From a row for each of `before`, a row for each of `now`. A new one is 0."""
    rows = [before.index(entry) if entry in before else len(before) for entry in now]
    return np.concatenate([values, np.zeros((1, *values.shape[1:]))])[rows]
