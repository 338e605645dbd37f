"""How well people were found, against boxes in the cameras' pictures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from scipy.optimize import linear_sum_assignment

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.core.people import People
from roomgaze.files.table import read_rows
from roomgaze.geometry.boxes import inside
from roomgaze.geometry.camera import Camera
from roomgaze_tools.evaluate.heads import ratio

BOXES = "boxes.csv"
EDGES = ("x0", "y0", "x1", "y1")
# A plain box is one that its labeller is sure of, which is tall, and whose top is inside the picture.
PLAIN_SCORE, PLAIN_HEIGHT_PX, PLAIN_TOP_PX = 0.97, 60, 3
SPARE_PX = 10
SAME_MOMENT_S = 0.5
MAX_BOXES = 200  # in one picture

Boxes: TypeAlias = dict[float, dict[str, Floats]]  # by time and camera: (n, 5), the edges and the score


def read_boxes(path: Path, names: Sequence[str]) -> Boxes:
    """A row with no box is a picture with nobody, and a box with no score is certain."""
    spelling = {name.casefold(): name for name in names}
    found = defaultdict[tuple[float, str], list[list[float]]](list)
    for row in read_rows(path, ("camera", "time_s", *EDGES)):
        if (name := spelling.get(row.cells["camera"].casefold())) is None:
            raise row.error(f'no camera is called "{row.cells["camera"]}". Use one of: {", ".join(names)}.')
        x0, y0, x1, y1 = box = [row.number(edge) for edge in EDGES]
        if not (time_s := row.number("time_s")) >= 0:
            raise row.error("time_s is empty or negative. Give the seconds from the start.")
        if not (np.isnan(box).all() or (x0 < x1 and y0 < y1)):
            raise row.error("this is no box. Give left, top, right and bottom, or leave all four empty.")
        if (score := row.number("score")) < 0 or score > 1:
            raise row.error(f"the score is {score:g}. Give 0 to 1, or leave it empty.")
        found[time_s, name] += [] if np.isnan(x0) else [[*box, np.nan_to_num(score, nan=1.0)]]
        if len(found[time_s, name]) > MAX_BOXES:
            raise row.error(f"one picture has more than {MAX_BOXES} boxes. Check camera and time_s.")
    if not found:
        raise InputError(f"{path}: it has no rows. Give one for each person, and for each picture of nobody.")
    moments: Boxes = defaultdict(dict)
    for (time_s, name), rows in found.items():
        moments[time_s][name] = np.reshape(rows, (-1, 5))
    return moments


@dataclass(frozen=True)
class BoxScore:
    """Counts, so that recordings can be pooled."""

    moments: int
    plain: int
    found: int  # plain boxes into which a reported head falls; one head finds one in each camera
    ghosts: int  # reported people who fall in no box of any camera

    @classmethod
    def of(cls, boxes: Boxes, cameras: Sequence[Camera], ticks: Sequence[tuple[int, float, People]]) -> Self:
        """Each labelled moment against the nearest tick."""
        times_s, scores = np.array([time_s for _, time_s, _ in ticks]), [cls(0, 0, 0, 0)]
        for time_s, pictures in boxes.items():
            _, tick_s, people = ticks[np.abs(times_s - time_s).argmin()]
            views = [(camera, pictures[camera.name]) for camera in cameras if camera.name in pictures]
            if views and abs(tick_s - time_s) < SAME_MOMENT_S:
                scores.append(cls._of_moment(views, people))
        return cls.pooled(scores)

    @classmethod
    def _of_moment(cls, views: Sequence[tuple[Camera, Floats]], people: People) -> Self:
        plain_count = found = 0
        boxed = np.zeros(len(people), bool)
        for camera, rows in views:
            hits = inside(camera.project(people.position_m), rows[:, :4], SPARE_PX)
            _, top, _, bottom, score = rows.T
            plain = (score >= PLAIN_SCORE) & (bottom - top >= PLAIN_HEIGHT_PX) & (top > PLAIN_TOP_PX)
            found += int(hits[:, plain][linear_sum_assignment(hits[:, plain], maximize=True)].sum())
            plain_count, boxed = plain_count + int(plain.sum()), boxed | hits.any(axis=1)
        return cls(1, plain_count, found, int((~boxed).sum()))

    @classmethod
    def pooled(cls, scores: Sequence[Self]) -> Self:
        return cls(*map(sum, zip(*map(astuple, scores), strict=True)))

    def figures(self) -> dict[str, float | None]:
        return vars(self) | {
            "found_share": ratio(self.found, self.plain),
            "ghosts_per_moment": ratio(self.ghosts, self.moments),
        }
