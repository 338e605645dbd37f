"""Whether a walk's pictures are squeezed.

The walk shows how the cameras' pixels differ from each other. But a head that keeps to one height barely
shows what they have in common: squeeze them all, and the room is merely taller. The walker's stature tells.
"""

from collections.abc import Sequence

import numpy as np

from roomgaze.calibration.trail import Trail
from roomgaze.calibration.walk_fit import WalkFit, fit_walk
from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.camera import SHAPE_TOLERANCE, SQUEEZED_SIZES, Camera

VIEW_SHAPES = np.array([4 / 3, 16 / 9])
MIN_FEET = 20  # sightings
# As log ratios: of the stature that the feet give, and of the scale that a head's size gives.
STATURE_SIGMA, HEAD_SIGMA = 0.06, 0.1
INDEPENDENT_VIEWS = 60  # in a walk, since a view's error lasts for seconds
SQUEEZE_LOG_ODDS = -1.0  # before any evidence


def pixel_aspects(camera: Camera) -> Floats:
    """The shapes that the pixels of a stream of this size may have."""
    aspects = VIEW_SHAPES * camera.height / camera.width
    if (camera.width, camera.height) in SQUEEZED_SIZES:
        return np.asarray(aspects)
    halved = np.abs(aspects / 2 - 1) < SHAPE_TOLERANCE
    return np.array([1.0, 2.0] if halved[0] else [2.0] if halved[1] else [1.0])  # 2:3 may be a portrait


def aspect_choices(trails: Sequence[Trail], known: Bools, aspects: Sequence[Floats]) -> list[list[Floats]]:
    """The ways to give each camera one of its `aspects`, which keep the ratios that the walk shows."""
    if (unsure := next((index for index, each in enumerate(aspects) if len(each) > 1), None)) is None:
        return [list(aspects)]
    fitted = np.exp(fit_walk(trails, known, aspects).lenses[:, 3])
    return [
        [each[[np.abs(np.log(each / wanted)).argmin()]] for each, wanted in zip(aspects, ratios, strict=True)]
        for ratios in np.outer(aspects[unsure], fitted / fitted[unsure])
    ]


def implausibility(
    fit: WalkFit, cameras: Sequence[Camera], scale: float, sightings: Sequence[Floats], ears_m: float
) -> float:
    """The negative log probability of one solution. Where no feet show, the head's size stands in."""
    tall = stature(cameras, sightings, ears_m)
    deviation = np.log(scale) / HEAD_SIGMA if tall is None else np.log(tall) / STATURE_SIGMA
    squeezed = bool(fit.lenses[:, 3].any())
    return float(INDEPENDENT_VIEWS * fit.mean_cost() + deviation**2 / 2 - SQUEEZE_LOG_ODDS * squeezed)


def stature(cameras: Sequence[Camera], sightings: Sequence[Floats], ears_m: float) -> float | None:
    """How far the walker's feet seem to be below their ears, over how far they are."""
    drops_m: list[float] = []
    for camera, rows in zip(cameras, sightings, strict=True):
        whole = rows[np.isfinite(rows[:, 4:]).any(axis=1)]
        head, feet = (
            each[:, 2] / np.hypot(*each.T[:2]) for each in map(camera.rays, (whole[:, 1:3], whole[:, 4:]))
        )
        above = head < 0  # the slopes of the two rays; the first gives the distance along the floor
        drops_m.extend((camera.position_m[2] - ears_m) * (feet[above] / head[above] - 1))
    if len(drops_m) < MIN_FEET or (drop_m := float(np.median(drops_m))) <= 0:
        return None
    return drop_m / ears_m
