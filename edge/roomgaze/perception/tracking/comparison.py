"""Each scan against what the other cameras have shown, a little earlier and a little later.

Only single views are compared, since a wrong or a late camera spoils what the tracker makes of them all.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.camera import Camera

LAG_STEP_S, MAX_STEPS = 0.1, 18  # so cameras may be 1.8 s apart
LAGS = 2 * MAX_STEPS + 1
# The errors of a head's place in one view: across the line of sight, and along it as a share of the range.
ACROSS_SIGMA_M, RANGE_SIGMA = 0.03, 0.1
SAME_HEAD = 7.0  # squared sigmas: the chi-square of three dimensions that holds 93%


class Moment(NamedTuple):
    """The heads that the cameras show at one tick."""

    time_s: Floats  # (cameras,): on the clock of each, which is its arrivals less its calibrated delay
    heads_m: Floats  # (heads, 3)
    shown: Bools  # (heads, cameras)
    walking: Bools  # (heads,)


class Comparison(NamedTuple):
    """One scan against one other camera, for each lag of the first behind the second. Arrays are (LAGS,)."""

    cameras: tuple[int, int]
    heads: Floats  # that both could see, in the view with fewer, since furniture hides some from each
    matched: Floats
    walkers: Floats  # that are matched, each weighted by how well
    rays: Floats  # (n, 3): to the heads in the scan that the other camera could see


class Comparer:
    """Holds each scan back until the moments after it are known too."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        self._cameras = cameras
        self._moments: deque[Moment] = deque()
        self._scans: deque[tuple[int, float, Floats]] = deque()

    def add_scan(self, camera: int, time_s: float, heads_m: Floats) -> None:
        if len(heads_m):
            self._scans.append((camera, time_s, heads_m))

    def add_moment(self, moment: Moment, only_walkers: bool) -> list[Comparison]:
        """Returns the comparisons that are now due. With `only_walkers`, a still room costs nothing."""
        self._moments.append(moment)
        now_s, reach_s = moment.time_s.min(), MAX_STEPS * LAG_STEP_S
        due: list[Comparison] = []
        while self._scans and self._scans[0][1] < now_s - reach_s:
            scan = self._scans.popleft()
            if not only_walkers or any(each.walking.any() for each in self._moments):
                due += self._compare(*scan)
        while self._moments[0].time_s.max() < now_s - 2 * reach_s:
            self._moments.popleft()
        return due

    def _compare(self, index: int, time_s: float, found_m: Floats) -> Iterator[Comparison]:
        times_s, *columns = zip(*self._moments, strict=True)
        heads_m, shown, walking = map(np.concatenate, columns)
        tick = np.repeat(np.arange(ticks := len(times_s)), list(map(len, columns[0])))
        camera, steps = self._cameras[index], np.rint((time_s - np.array(times_s)) / LAG_STEP_S).astype(int)
        shown = shown & camera.sees(heads_m)[:, None]
        for other_index, other in enumerate(self._cameras):
            rows = shown[:, other_index]
            if other is camera or not rows.any() or not len(due_m := found_m[other.sees(found_m)]):
                continue
            sights_m = due_m - camera.position_m
            misfit = _misfit(sights_m, heads_m[rows] - other.position_m, due_m[:, None] - heads_m[rows])
            weights = None, misfit < SAME_HEAD, np.exp(-misfit / 2) * walking[rows]
            counts = np.array([np.bincount(tick[rows], each, ticks) for each in weights]).clip(0, len(due_m))
            at_lag = (steps[:, other_index, None] == np.arange(LAGS) - MAX_STEPS) & (counts[0, :, None] > 0)
            heads, matched, walkers = counts @ at_lag / at_lag.sum(axis=0).clip(1)
            rays = sights_m / np.linalg.norm(sights_m, axis=1, keepdims=True)
            yield Comparison((index, other_index), heads, matched, walkers, rays)


def _misfit(sights_m: Floats, others_m: Floats, apart_m: Floats) -> Floats:
    """For each of the other camera's heads, the squared Mahalanobis distance of the nearest in the scan.

    The covariance is 2 s² I + u uᵀ + v vᵀ, for the errors u and v along the two lines of sight, so
    Woodbury's identity leaves a 2x2 matrix to invert.
    """
    variance, u, v = 2 * ACROSS_SIGMA_M**2, RANGE_SIGMA * sights_m[:, None], RANGE_SIGMA * others_m
    uu, vv, uv = variance + np.square(u).sum(axis=2), variance + np.square(v).sum(axis=1), (u * v).sum(axis=2)
    x, y = (apart_m * u).sum(axis=2), (apart_m * v).sum(axis=2)
    explained = (vv * x**2 - 2 * uv * x * y + uu * y**2) / (uu * vv - uv**2)
    return np.asarray((np.square(apart_m).sum(axis=2) - explained).min(axis=0) / variance)
