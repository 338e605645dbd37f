"""Labelled tracks as the filter's input: a sequence of ticks for each person."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import jax
import numpy as np

from roomgaze.attention.constants import IDLE, Array
from roomgaze.attention.evidence import Foci, Heads, columns
from roomgaze.attention.sightlines import SightlineCache
from roomgaze.core.rate import FRAME_S
from roomgaze_tools.evaluate.trial import Trial

TICKS = 1200  # a longer track is cut into pieces, and a shorter one is padded
LEAST_LABELS = 50
CANDIDATES = 6  # those of a person's that are most looked at and in view
NO_LABEL = -1
# Users act on looks as well as on time, so each second of a look counts for less as the look gets longer.
SHORT_LOOK_S, LONG_LOOK_POWER = 1.5, -0.35
NOTHING_WEIGHT = 0.5  # the scripts have far more of it than AMI's tenth, and a lost viewer pauses a film


class Example(NamedTuple):
    """Arrays with the ticks on their first axis. A batch has the people on the second."""

    heads: Heads
    foci: Foci
    elapsed_s: Array
    label: Array  # 0 for nothing, 1 for the first candidate and so on, or NO_LABEL
    weight: Array


def batch(examples: Sequence[Example]) -> Example:
    return Example(*jax.tree.map(lambda *each: np.stack(each, axis=1), *examples))


def examples_of(trial: Trial) -> Iterator[Example]:
    heads, foci = _evidence(trial)
    numbers = {name: number for number, name in enumerate(trial.candidates)}
    labels = np.array([numbers.get(label, NO_LABEL) for label in trial.labels])
    for person in np.unique(trial.tracks.ids):
        own = np.flatnonzero(trial.tracks.ids == person)
        for rows in np.split(own, range(TICKS, len(own), TICKS)):
            if (labels[rows] != NO_LABEL).sum() >= LEAST_LABELS:
                own_heads, own_foci = jax.tree.map(itemgetter(rows), (heads, foci))
                yield _example(own_heads, own_foci, trial.tracks.time_s[rows], labels[rows])


def _evidence(trial: Trial) -> tuple[Heads, Foci]:
    """With an entry for each row of the tracks, and the same column for a focus throughout."""
    tracks, shapes = trial.tracks, tuple(target.shape for target in trial.targets)
    cache, fixed, everyone = SightlineCache(trial.targets), len(IDLE) + len(shapes), np.unique(tracks.ids)
    width = max(fixed + len(everyone), len(IDLE) + CANDIDATES)
    heads, foci = [], list[Array]()
    for (_, _, people), (_, rows) in zip(tracks.ticks(), tracks.frames(), strict=True):
        heads.append(columns(Heads.each(people)))
        seen = Foci.of(cache.step(FRAME_S, people), shapes).among(heads[-1])
        foci = foci or [np.zeros((len(tracks), *values.shape[1:-1], width), np.float32) for values in seen]
        places = [*range(fixed), *(fixed + everyone.searchsorted(people.ids))]
        for table, values in zip(foci, seen, strict=True):
            table[rows][..., places] = values
    return Heads(*map(np.concatenate, zip(*heads, strict=True))), Foci(*foci)


def _example(heads: Heads, foci: Foci, time_s: Array, labels: Array) -> Example:
    in_view = foci.visible[:, len(IDLE) :].mean(axis=0)
    kept = np.argsort(-in_view - np.bincount(labels[labels > 0] - 1, minlength=len(in_view)))[:CANDIDATES]
    foci = Foci(*(values[..., [*range(len(IDLE)), *(len(IDLE) + kept)]] for values in foci))
    numbers = {0: 0} | {1 + old: new for new, old in enumerate(kept.tolist(), 1)}
    labels = np.array([numbers.get(label, NO_LABEL) for label in labels.tolist()])

    elapsed_s = np.diff(time_s, prepend=time_s[0] - FRAME_S)
    look = np.cumsum(np.diff(labels, prepend=NO_LABEL) != 0)
    shorts = np.maximum(np.bincount(look, elapsed_s)[look] / SHORT_LOOK_S, 1.0)
    weight = (
        (labels != NO_LABEL)
        * heads.posed[:, 0]
        * shorts**LONG_LOOK_POWER
        * np.where(labels, 1.0, NOTHING_WEIGHT)
    )

    def padded(values: Array) -> Array:
        values = values.astype(np.float32) if values.dtype == float else values
        return np.pad(values, [(0, TICKS - len(values))] + [(0, 0)] * (values.ndim - 1))

    return Example(*jax.tree.map(padded, Example(heads, foci, elapsed_s, labels, weight)))
