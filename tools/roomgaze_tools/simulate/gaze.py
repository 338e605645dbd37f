"""Where the eyes of a simulated person point, given the names of what they look at."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from roomgaze.attention import Target
from roomgaze.core.arrays import Floats, Ints
from roomgaze.geometry.angles import direction

MARGIN = 0.9  # looks at a rectangle keep within this much of its size
TABLE_DRAWS = 4  # a look at a table goes to the nearest of this many spots: mostly one's own papers
IDLE_YAW_SIGMA_DEG, IDLE_PITCH_DEG, IDLE_PITCH_SIGMA_DEG = 45.0, -5.0, 20.0
IDLE_CLEARANCE_DEG = 15.0  # a look at nothing keeps this far from everything
IDLE_DRAWS = 50
_GRID = np.array([(u, v) for u in np.linspace(-1, 1, 5) for v in np.linspace(-1, 1, 5)])


def aim(
    looks: Sequence[str],
    head_m: Floats,
    body_yaw_deg: Floats,
    others_m: Mapping[str, Floats],
    targets: Sequence[Target],
    rng: np.random.Generator,
) -> tuple[Floats, Ints]:
    """For each frame, a vector along the gaze and the number of its look. An unknown name is nothing."""
    things = {target.name: target for target in targets}
    covered_m = [target.center_m + _GRID @ target.half_sides_m for target in targets]
    gaze, number = np.empty((len(looks), 3)), np.empty(len(looks), int)
    start = 0
    for index, (name, run) in enumerate(groupby(looks)):
        frames = slice(start, start + len(list(run)))
        if name in others_m:
            gaze[frames] = others_m[name][frames] - head_m[frames]
        elif name in things:
            gaze[frames] = _spot_m(things[name], head_m[start], rng) - head_m[frames]
        else:
            taken_m = np.vstack([*covered_m, *(place_m[start] for place_m in others_m.values())])
            gaze[frames] = _idle_direction(taken_m - head_m[start], body_yaw_deg[start], rng)
        number[frames], start = index, frames.stop
    return gaze, number


def _spot_m(target: Target, head_m: Floats, rng: np.random.Generator) -> Floats:
    draws = TABLE_DRAWS if target.shape == "surface" else 1
    spots_m = target.center_m + rng.uniform(-MARGIN, MARGIN, (draws, 2)) @ target.half_sides_m
    return np.asarray(spots_m[np.linalg.norm(spots_m - head_m, axis=1).argmin()])


def _idle_direction(taken: Floats, body_yaw_deg: float, rng: np.random.Generator) -> Floats:
    """A direction that is clear of the vectors `taken`, or failing that the clearest of those drawn."""
    drawn = direction(
        rng.normal(body_yaw_deg, IDLE_YAW_SIGMA_DEG, IDLE_DRAWS),
        rng.normal(IDLE_PITCH_DEG, IDLE_PITCH_SIGMA_DEG, IDLE_DRAWS),
    )
    closeness = (drawn @ taken.T / np.linalg.norm(taken, axis=1)).max(axis=1)
    return np.asarray(drawn[np.maximum(closeness, np.cos(np.radians(IDLE_CLEARANCE_DEG))).argmin()])
