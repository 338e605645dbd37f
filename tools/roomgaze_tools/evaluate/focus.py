"""The focus models side by side, on the same poses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np

from roomgaze.attention.mixture import Mixture, fit_mixture
from roomgaze.attention.sightlines import SightlineCache
from roomgaze.attention.stage import FocusModel
from roomgaze.attention.targets import NOTHING
from roomgaze.core.arrays import Floats, Ints
from roomgaze_tools.evaluate.heads import BLOCK_S, bootstrap_interval, ratio
from roomgaze_tools.evaluate.looks import Attended
from roomgaze_tools.evaluate.trial import Trial
from roomgaze_tools.histograms import yaw_histogram

MODELS = {
    "nearest": "nearest within 30°",
    "paper": "paper's model",
    "habit": "default",
    "labels": "fit from labels",
}


def live_focus(trial: Trial, name: str, model: FocusModel | None = None) -> list[str]:
    """Each row's focus by the hub's attention stage, which sees only the past."""
    if model is None and name == trial.settings.model:
        return trial.attended.focus
    return Attended.of(
        trial.tracks, trial.targets, trial.settings.model_copy(update={"model": name}), model
    ).focus


@dataclass(frozen=True)
class Fit:
    """One person's mixture over a whole recording."""

    rows: Ints
    names: Sequence[str]  # of its components
    mixture: Mixture


def paper_fits(trial: Trial) -> Iterator[Fit]:
    """The paper's fit: one component for each candidate that is in view for some of the time."""
    seen = _bearings(trial)
    for person, own in _rows_with_yaw(trial):
        if arrows := seen[person]:
            bearings_deg = np.angle(list(arrows.values()), deg=True) % 360
            yield Fit(own, list(arrows), fit_mixture(yaw_histogram(trial.tracks.yaw_deg[own]), bearings_deg))


def _bearings(trial: Trial) -> dict[int, dict[str, complex]]:
    """By person and candidate, the sum of a unit arrow to it for each frame in which it is in view."""
    tracks, cache, targets = (
        trial.tracks,
        SightlineCache(trial.targets),
        [each.name for each in trial.targets],
    )
    seen = defaultdict[int, dict[str, complex]](lambda: defaultdict(complex))
    steps_s = np.diff(tracks.time_s, prepend=0.0)
    frames = (
        (rows, cache.step(steps_s[rows.start], people))
        for (_, rows), (*_, people) in zip(tracks.frames(), tracks.ticks(), strict=True)
    )
    for _, alike in groupby(frames, lambda frame: id(frame[1])):
        (rows, lines), *others = alike
        names, arrows = (
            [*targets, *tracks.names[rows]],
            (1 + len(others)) * np.exp(1j * np.radians(lines.yaw_deg)),
        )
        for row, column in zip(*np.nonzero(lines.visible), strict=True):
            seen[tracks.ids[rows][row]][names[column]] += arrows[row, column]
    return seen


def label_fits(trial: Trial) -> Iterator[Fit]:
    """The paper's upper limit: each component is set from the frames that are labelled with it."""
    labels, candidates = np.array(trial.labels), set(trial.candidates)
    for _, own in _rows_with_yaw(trial):
        if names := sorted(set(labels[own].tolist()) & candidates):
            counts = [yaw_histogram(trial.tracks.yaw_deg[own[labels[own] == name]]) for name in names]
            yield Fit(own, names, Mixture.of(np.array(counts)))


def _rows_with_yaw(trial: Trial) -> Iterator[tuple[int, Ints]]:
    known = np.flatnonzero(~np.isnan(trial.tracks.yaw_deg))
    rows = known[np.argsort(trial.tracks.ids[known], kind="stable")]
    people, firsts = np.unique(trial.tracks.ids[rows], return_index=True)
    return zip(people.tolist(), np.split(rows, firsts)[1:], strict=True)


def estimate_focus(trial: Trial, model: str) -> list[str]:
    """Each row's focus by one of `MODELS`, in the words of the labels."""
    if model in ("nearest", "habit"):
        return live_focus(trial, model)
    focus = np.full(len(trial.tracks), NOTHING, object)
    for fit in paper_fits(trial) if model == "paper" else label_fits(trial):
        best = fit.mixture.posterior(trial.tracks.yaw_deg[fit.rows]).argmax(axis=1)
        focus[fit.rows] = np.array(fit.names, object)[best]
    return list(focus)


@dataclass(frozen=True)
class FocusScore:
    """Which labelled rows each model got right, in blocks of one person and `BLOCK_S`."""

    missed: int  # labelled heads that were not found, and so are wrong under every model
    right: dict[str, list[Floats]]

    @classmethod
    def of(cls, trial: Trial) -> Self:
        tracks, labels = trial.tracks, np.array(trial.labels, object)
        blocks: dict[tuple[int, float], list[int]] = {}
        for row in np.flatnonzero(labels != "").tolist():
            blocks.setdefault((tracks.ids[row], tracks.time_s[row] // BLOCK_S), []).append(row)
        right: dict[str, list[Floats]] = {model: [] for model in MODELS}
        for model in MODELS if blocks else ():
            hit = (np.array(estimate_focus(trial, model), object) == labels).astype(float)
            right[model] = [hit[rows] for rows in blocks.values()]
        return cls(trial.missed_labels, right)

    @classmethod
    def pooled(cls, scores: Sequence[Self]) -> Self:
        right = {model: [block for score in scores for block in score.right[model]] for model in MODELS}
        return cls(sum(score.missed for score in scores), right)

    def figures(self) -> dict[str, Any] | None:
        """Each model's share of labelled heads right, with its 95% interval. None without labels."""
        found = sum(map(len, self.right["habit"]))
        labelled = found + self.missed
        if not labelled:
            return None
        figures: dict[str, Any] = {"labelled": labelled}
        for model, blocks in self.right.items():
            right = int(sum(block.sum() for block in blocks))
            interval = bootstrap_interval([block * found / labelled for block in blocks])
            figures[model] = {"right": right, "accuracy": ratio(right, labelled), "interval": interval}
        return figures
