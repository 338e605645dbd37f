"""One self-contained HTML page on who looked at whom or what."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby

import numpy as np

from roomgaze.attention.focus import HabitModel
from roomgaze.attention.mixture import BIN_YAW_DEG, gaussian
from roomgaze.attention.sightlines import Sightlines
from roomgaze.attention.targets import NOTHING, Target
from roomgaze.core.arrays import Floats
from roomgaze.core.people import People
from roomgaze.geometry.angles import circular_mean, wrap
from roomgaze_tools.evaluate.focus import live_focus, paper_fits
from roomgaze_tools.evaluate.table import (
    Figures,
    box_cells,
    confidence_rows,
    focus_cells,
    head_cells,
    look_rows,
    presence_cells,
    total_rows,
)
from roomgaze_tools.evaluate.trial import Trial
from roomgaze_tools.evaluate.verdict import verdict_lines
from roomgaze_tools.histograms import yaw_histogram
from roomgaze_tools.pages import render_page

GREY = "#c4c8ce"
COLOURS = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #6f4e9c #b5a900 #8c564b #17becf #444444".split()  # noqa: SIM905
TIMELINE_CELLS = 1200  # about one a pixel, so the page does not grow with the recording
BAR_DEG = 3
MIN_CURVE_SHARE = 0.005


class Watched:
    """The default model, summing its components over time: they move as people do."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self._model, self._fixed = HabitModel(targets), 1 + len(targets)
        # By person and then by place in `Trial.candidates`, given ids 1, 2, ...: frames for each degree.
        self.curves = defaultdict[int, dict[int, Floats]](lambda: defaultdict(lambda: np.zeros(360)))
        self._belief: Floats | None = None
        self._bells: list[tuple[Floats, Floats]] = []

    def step(self, elapsed_s: float, people: People, lines: Sightlines) -> Floats:
        if (belief := self._model.step(elapsed_s, people, lines)) is not self._belief:
            self._belief, self._bells = belief, list(self._likeliest(people, belief)) if len(people) else []
        for curve, bell in self._bells:
            curve += bell
        return belief

    def _likeliest(self, people: People, belief: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each person with a yaw: the curve of their likeliest focus, and its component."""
        places = [*range(self._fixed), *(self._fixed - 1 + people.ids).tolist()]
        mixture = self._model.mixture
        for row in np.flatnonzero(~np.isnan(people.yaw_deg)):
            best = belief[row].argmax()
            bell = gaussian(
                wrap(BIN_YAW_DEG - mixture.mean_deg[row, best]), mixture.sigma_deg[row, best] ** 2
            )
            yield self.curves[people.ids[row]][places[best]], bell


@dataclass(frozen=True)
class Plot:
    """Curves over a histogram of yaw. x is degrees to the right of the left edge; y runs from 0 to 1."""

    width_deg: int
    ticks: Sequence[tuple[int, int]]  # x, room yaw
    bars: Sequence[tuple[int, float]]
    curves: Mapping[str, Sequence[float]]  # one y for each degree

    @classmethod
    def of(cls, yaw_deg: Floats, curves: Mapping[str, Floats]) -> "Plot":
        """Yaw falls from left to right, so that targets lie as the person sees them."""
        ahead_deg = round(float(circular_mean(yaw_deg)))
        half_deg = min(180, 30 * int(np.percentile(np.abs(wrap(yaw_deg - ahead_deg)), 99) / 30 + 1.5))
        bins = (ahead_deg + half_deg - np.arange(2 * half_deg)) % 360
        bars = yaw_histogram(yaw_deg)[bins].reshape(-1, BAR_DEG).mean(axis=1)
        shown = {name: y[bins] for name, y in curves.items() if y.sum() > MIN_CURVE_SHARE * len(yaw_deg)}
        top = max([bars.max(), *(y.max() for y in shown.values())])
        return cls(
            len(bins),
            [(x, yaw) for x, yaw in enumerate(bins.tolist()) if yaw % 30 == 0],
            [(BAR_DEG * index, round(y / top, 3)) for index, y in enumerate(bars.tolist())],
            {name: (y / top).round(3).tolist() for name, y in shown.items()},
        )


def render_report(trial: Trial, scores: Figures) -> str:
    """The page for one trial, whose `scores` head it. The focus in its pictures is the default model's."""
    tracks, candidates, total = trial.tracks, trial.candidates, scores["total"]
    watched = Watched(trial.targets)
    focus = np.array(live_focus(trial, "habit", watched), object)
    labels = np.array(trial.labels, object)
    names = dict(sorted(zip(tracks.ids.tolist(), tracks.names, strict=True)))
    called = dict(enumerate(candidates[: 1 + len(trial.targets)]))
    called |= {len(trial.targets) + id_: name for id_, name in names.items()}
    paper = {tracks.ids[fit.rows[0]]: fit for fit in paper_fits(trial)}

    times_s = np.unique(tracks.time_s)
    frame_s = float(np.median(np.diff(times_s))) if len(times_s) > 1 else 0.0
    cells = min(TIMELINE_CELLS, len(times_s))
    start_s, end_s = (times_s[0], times_s[-1] + frame_s) if cells else (0.0, 0.0)
    cell = ((tracks.time_s - start_s + frame_s / 2) / ((end_s - start_s) or 1.0) * cells).astype(int)

    people = []
    for id_, name in names.items():
        own = tracks.ids == id_
        labelled = own & (labels != "")
        yaw_deg = tracks.yaw_deg[own & ~np.isnan(tracks.yaw_deg)]
        plots = {}
        if len(yaw_deg):
            curves = {called[place]: curve for place, curve in watched.curves[id_].items()}
            plots["default model"] = Plot.of(yaw_deg, curves)
        if fit := paper.get(id_):
            joint = fit.mixture.joint(BIN_YAW_DEG).T * len(yaw_deg)
            plots["paper's model"] = Plot.of(yaw_deg, dict(zip(fit.names, joint, strict=True)))
        people.append(
            {
                "name": name,
                "frames": Counter(focus[own]),
                "estimate": _spans(cell[own].tolist(), focus[own].tolist()),
                "labels": _spans(cell[labelled].tolist(), labels[labelled].tolist()),
                "plots": plots,
            }
        )

    everything = [*candidates, *sorted(set(labels) - {"", *candidates})]
    return render_page(
        "attention.html",
        title=trial.name,
        verdict=scores.get("verdict"),
        lines=verdict_lines(scores),
        presence=presence_cells(total["totals"]),
        totals=total_rows(total["totals"]),
        looks=look_rows(total["looks"]),
        confidence=total["confidence"],
        confidence_rows=confidence_rows(total["confidence"]),
        heads=total["heads"] and head_cells(total["heads"]),
        boxes=total["boxes"] and box_cells(total["boxes"]),
        accuracy=total["focus"] and focus_cells(total["focus"]),
        candidates=candidates,
        colours={**dict(zip(everything[1:], cycle(COLOURS))), NOTHING: GREY},
        people=people,
        frame_s=frame_s,
        length_s=end_s - start_s,
        cells=cells,
        bar_deg=BAR_DEG,
        confusion={name: row for name in everything if (row := Counter(focus[labels == name]))},
    )


def _spans(cells: Sequence[int], focus: Sequence[str]) -> list[tuple[int, int, str]]:
    """The first cell, the number of cells and the focus of each run, by each cell's commonest focus."""
    spans: list[tuple[int, int, str]] = []
    for cell, rows in groupby(zip(cells, focus, strict=True), lambda row: row[0]):
        [(name, _)] = Counter(name for _, name in rows).most_common(1)
        if spans and spans[-1][2] == name and spans[-1][0] + spans[-1][1] == cell:
            spans[-1] = (spans[-1][0], spans[-1][1] + 1, name)
        else:
            spans.append((cell, 1, name))
    return spans
