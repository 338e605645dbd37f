"""Looks as spans of time: those that the labels hold, and those that the hub's events tell of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from roomgaze.attention import Attention, AttentionSettings, Target
from roomgaze.attention.stage import FocusModel
from roomgaze.attention.targets import NOTHING, person_target
from roomgaze.core.arrays import Floats, Ints
from roomgaze.core.progress import progress
from roomgaze.core.state import Event
from roomgaze.files.tracks import Tracks

Spans: TypeAlias = Sequence[tuple[float, float]]  # each from a start to an end, in seconds

HOLE_FRAMES = 4  # a step this many times longer than is usual is a hole in the input
SLACK_S = 1e-3  # time stamps are rounded


class Look(NamedTuple):
    person: str
    target: str  # a target's name, or a person's
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Attended:
    """What the hub's attention stage, which sees only the past, makes of some tracks."""

    focus: list[str]  # for each row, in the words of the labels
    confidence: Floats  # for each row
    looks: list[Look]  # from each `focus_started` to its `focus_ended`

    @classmethod
    def of(
        cls,
        tracks: Tracks,
        targets: Sequence[Target],
        settings: AttentionSettings,
        model: FocusModel | None = None,
    ) -> Self:
        attention = Attention(targets, settings, model, sparse=True)
        focus, confidence, events = list[str | None](), list[float](), list[Event]()
        for _, time_s, people in progress(
            tracks.ticks(), f"{settings.model} model", len(np.unique(tracks.frame))
        ):
            state = attention.step(time_s, people)
            focus += state.focus
            confidence += state.focus_confidence.tolist()
            events += state.events
        events += attention.end_all(row_ends_s(tracks).max(initial=0), "shutdown").events
        names = dict(zip(tracks.ids.tolist(), tracks.names, strict=True))
        called = {None: NOTHING} | {person_target(id_): name for id_, name in names.items()}
        looks = [
            Look(names[e.person], called.get(e.target, e.target), e.time_s - e.duration_s, e.time_s)
            for e in events
            if e.event_type == "focus_ended" and e.person and e.target and e.duration_s is not None
        ]
        return cls([called.get(name, name or NOTHING) for name in focus], np.array(confidence), looks)


def dwells_s(name: str, targets: Sequence[Target], settings: AttentionSettings) -> tuple[float, float]:
    """How long a look at this target or person takes to start, and to end."""
    own = {target.name: target.model_dump(exclude_none=True) for target in targets}.get(name, {})
    return own.get("start_dwell_s", settings.start_dwell_s), own.get("end_dwell_s", settings.end_dwell_s)


def row_ends_s(tracks: Tracks) -> Floats:
    """A row holds until the next frame, or for one usual step before a hole."""
    times_s, frame = np.unique(tracks.time_s, return_inverse=True)
    steps_s = np.diff(times_s, append=np.inf)
    usual_s = np.median(steps_s[:-1]) if len(times_s) > 1 else 0.0
    ends_s = np.where(steps_s > HOLE_FRAMES * usual_s, times_s + usual_s, np.roll(times_s, -1))
    return np.asarray(ends_s[frame])


def label_runs(tracks: Tracks, labels: Sequence[str]) -> list[Look]:
    """Each unbroken run of one person's rows with one label, however short. The empty label has them too."""
    runs, ends_s, starts_s = list[Look](), row_ends_s(tracks).tolist(), tracks.time_s.tolist()
    by_person = np.argsort(tracks.ids, kind="stable").tolist()
    for (person, label), rows in groupby(by_person, lambda row: (tracks.names[row], labels[row])):
        runs += [Look(person, label, *span) for span in joined((starts_s[row], ends_s[row]) for row in rows)]
    return runs


def true_looks(runs: Iterable[Look], targets: Sequence[Target], settings: AttentionSettings) -> list[Look]:
    """The looks that deserve events, from when the eyes arrive to when they leave.

    One starts with a run that outlasts its start dwell, and goes on over gaps shorter than its end dwell.
    """
    looks = defaultdict[tuple[str, str], list[Look]](list)
    for run in runs:
        own, (start_s, end_s) = looks[run[:2]], dwells_s(run.target, targets, settings)
        if own and run.start_s - own[-1].end_s < end_s:
            own[-1] = own[-1]._replace(end_s=run.end_s)
        elif run.end_s - run.start_s > start_s + SLACK_S:
            own.append(run)
    return [look for own in looks.values() for look in own]


def on_time(look: Look, targets: Sequence[Target], settings: AttentionSettings) -> Look:
    """A true look as the events of a faultless hub would tell it: each end is late by its dwell."""
    start_s, end_s = dwells_s(look.target, targets, settings)
    return look._replace(start_s=look.start_s + start_s, end_s=look.end_s + end_s)


def joined(spans: Iterable[tuple[float, float]]) -> Spans:
    """In order, with those that touch or overlap made one."""
    union: list[tuple[float, float]] = []
    for start_s, end_s in sorted(spans):
        if union and start_s <= union[-1][1]:
            union[-1] = union[-1][0], max(union[-1][1], end_s)
        else:
            union.append((start_s, end_s))
    return union


def spans_of(looks: Iterable[Look]) -> Spans:
    return [(look.start_s, look.end_s) for look in looks]


def depth(spans: Spans, times_s: Floats) -> Ints:
    """How many of the spans hold each time."""
    starts_s, ends_s = np.sort(np.reshape(spans, (-1, 2)), axis=0).T
    return np.searchsorted(starts_s, times_s, "right") - np.searchsorted(ends_s, times_s, "right")


def pieces(*groups: Spans) -> tuple[Floats, Floats]:
    """Time, cut wherever any span starts or ends: the start of each piece, and its length."""
    edges_s = np.unique(np.concatenate([np.ravel(spans) for spans in groups]))
    return edges_s[:-1], np.diff(edges_s)
