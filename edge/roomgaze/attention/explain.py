"""Answers for an installer: which targets a seat confuses, and why a target has no viewer."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from roomgaze.attention.looks import SURE
from roomgaze.attention.sightlines import TargetGeometry
from roomgaze.attention.targets import Target
from roomgaze.core.arrays import Floats
from roomgaze.core.state import RoomState
from roomgaze.geometry.angles import wrap

Reason: TypeAlias = Literal["unread", "faces_away", "hidden", "elsewhere", "doubtful", "dwell"]

# A head makes about two thirds of a turn, and rests within about 6° of where it is expected. So looks at
# targets this far apart are two sigma apart, and one frame in six is taken for the other.
APART_DEG = 18.0

_geometry = lru_cache(2)(TargetGeometry)


def confusable(targets: Sequence[Target], seat_m: Floats) -> list[tuple[str, str]]:
    """The pairs of targets that a head at `seat_m`, shape (3,), turns to in nearly the same way."""
    lines = _geometry(tuple(targets)).seen_from(np.asarray(seat_m, float)[None])
    gaze_deg = np.array([lines.yaw_deg[0], lines.pitch_deg[0]]).T
    apart_deg = np.linalg.norm(np.nan_to_num(wrap(gaze_deg[:, None] - gaze_deg)), axis=2)
    seen = lines.visible[0] > 0
    pairs = np.argwhere(np.triu((apart_deg < APART_DEG) & seen & seen[:, None], 1))
    return [(targets[first].name, targets[second].name) for first, second in pairs]


def why_unwatched(state: RoomState, targets: Sequence[Target]) -> dict[str, dict[int, Reason]]:
    """For each target with no viewer, by its name: why each person in sight, by their id, is none."""
    people, geometry = state.people, _geometry(tuple(targets))
    in_front, visible = geometry.in_front(people.position_m), geometry.seen_from(people.position_m).visible

    def reason(row: int, column: int, name: str) -> Reason:
        if np.isnan(people.yaw_deg[row] + people.position_m[row, :2].sum()):
            return "unread"
        if not visible[row, column]:
            return "hidden" if in_front[row, column] else "faces_away"
        if state.focus[row] != name:
            return "elsewhere"
        return "dwell" if state.focus_confidence[row] >= SURE else "doubtful"

    return {
        target.name: {id_: reason(row, column, target.name) for row, id_ in enumerate(people.ids.tolist())}
        for column, target in enumerate(targets)
        if not state.viewers.get(target.name)
    }
