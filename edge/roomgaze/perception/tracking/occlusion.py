"""Who is in whose way. Results are (heads, others, cameras); nobody is in their own way."""

from functools import cached_property

import numpy as np

from roomgaze.core.arrays import Bools, Floats

OVERLAP_M = 0.15  # heads closer than this to one line of sight cannot be told apart in that view
TRUNK_RADIUS_M, NECK_M = 0.18, 0.15


class Sights:
    """The lines of sight from each camera to each head, as (heads, cameras, ...)."""

    def __init__(self, heads_m: Floats, cameras_m: Floats) -> None:
        self._sights_m = heads_m[:, None] - cameras_m
        self._distance_m = np.sqrt(np.square(self._sights_m).sum(axis=2))
        self.rays = self._sights_m / self._distance_m[..., None]

    @cached_property
    def overlapping(self) -> Bools:
        """Whether two heads fall on one place in a view, whichever is nearer."""
        chords = 2 - 2 * np.einsum("hcx,ocx->hoc", self.rays, self.rays)  # squared
        close = chords * np.minimum(self._distance_m[:, None], self._distance_m) ** 2 < OVERLAP_M**2
        np.einsum("hhc->hc", close)[:] = False
        return np.asarray(close)

    @cached_property
    def hidden(self) -> Bools:
        """Whether the other's head, or the trunk below it, is between a head and a camera."""
        sights_m, flat_m = self._sights_m, self._sights_m[..., :2]
        by_head = self.overlapping & (self._distance_m < self._distance_m[:, None])
        share = np.einsum("hcx,ocx->hoc", flat_m, flat_m) / (np.square(flat_m).sum(axis=2) + 1e-6)[:, None]
        passing_m = share[..., None] * sights_m[:, None] - sights_m  # the sight line, from the other's head
        beside = np.hypot(passing_m[..., 0], passing_m[..., 1]) < TRUNK_RADIUS_M
        return np.asarray(by_head | (beside & (passing_m[..., 2] < -NECK_M) & (share > 0) & (share < 0.95)))


def hidden_by(heads_m: Floats, cameras_m: Floats) -> Bools:
    return Sights(heads_m, cameras_m).hidden
