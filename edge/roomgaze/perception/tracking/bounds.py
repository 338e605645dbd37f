"""Where a head can be a person's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.floor import Floor

LOWEST_M, HIGHEST_M = 0.2, 2.3  # from lying on a mattress to the tallest of people
WALL_DEPTH_M = 0.1
SCREEN_DEPTH_M = 0.12  # a real head's centre cannot come this close to the glass


@dataclass(frozen=True)
class Bounds:
    floor: Floor = field(default_factory=Floor)
    screens_m: Sequence[Floats] = ()  # each (4, 3): corners in order round the rectangle

    def contain(self, points_m: Floats) -> Bools:
        allowed = self.floor.contains(points_m) & (points_m[:, 2] > LOWEST_M) & (points_m[:, 2] < HIGHEST_M)
        for corners_m in self.screens_m:
            sides_m = corners_m[[1, 3]] - corners_m[0]
            shares = (points_m - corners_m[0]) @ sides_m.T / np.square(sides_m).sum(axis=1)
            on_glass_m = corners_m[0] + shares.clip(0, 1) @ sides_m
            allowed &= np.linalg.norm(points_m - on_glass_m, axis=1) > SCREEN_DEPTH_M
        return allowed

    def doubt(self, points_m: Floats, cameras_m: Floats, seeing: Bools) -> Bools:
        """Whether each head may be a mirror's or a screen's, given the views that see it, (heads, cameras).

        Lines of sight to a reflection cross on the glass, and those to two faces on a screen in front of it.
        """
        sights_m, screened = points_m[:, None] - cameras_m, np.zeros_like(seeing)
        for corners_m in self.screens_m:
            sides_m = corners_m[[1, 3]] - corners_m[0]
            front = np.cross(*sides_m)
            with np.errstate(divide="ignore", invalid="ignore"):
                reach = (corners_m[0] - cameras_m) @ front / (sights_m @ front)
                on_plane_m = cameras_m + reach[..., None] * sights_m - corners_m[0]
                shares = on_plane_m @ sides_m.T / np.square(sides_m).sum(axis=1)
            screened |= (reach > 1) & (np.abs(shares - 0.5) < 0.5).all(axis=2)
        return np.asarray(self.floor.near_edge(points_m, WALL_DEPTH_M) | ~(seeing & ~screened).any(axis=1))
