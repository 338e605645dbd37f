"""What the room file says about where people can be."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.floor import Floor
from roomgaze.perception.vision.maps import Bodies

SCREEN_DEPTH_M = 0.12  # a real head's centre cannot come this close to the glass
BEZEL_M = 0.08
LARGEST_SHOWN_M = 0.5  # a head that would be larger on a screen is someone's in front of it


@dataclass(frozen=True)
class Bounds:
    """The floor on which people count, and the screens that may show others."""

    floor: Floor = field(default_factory=Floor)
    screens_m: Sequence[Floats] = ()  # each (4, 3): corners in order round the rectangle

    def contain(self, points_m: Floats, slack_m: Floats | float = 0.0) -> Bools:
        allowed = self.floor.contains(points_m, slack_m)
        for corners_m in self.screens_m:
            allowed &= _from_glass_m(corners_m, points_m) > SCREEN_DEPTH_M
        return allowed

    def screened(self, camera: Camera, bodies: Bodies) -> Bools:
        """Whose head and middle are both on a screen in this camera's picture, and not plainly nearer."""
        met, camera_m = np.zeros(len(bodies), bool), camera.position_m
        for corners_m in self.screens_m:
            middles_px = (bodies.box_px[:, :2] + bodies.box_px[:, 2:]) / 2
            rays = np.array([camera.rays(bodies.head_px), camera.rays(middles_px)])
            front = np.cross(*(corners_m[[1, 3]] - corners_m[0]))
            with np.errstate(divide="ignore", invalid="ignore"):
                reach_m = (corners_m[0] - camera_m) @ front / (rays @ front)
                on_glass = _from_glass_m(corners_m, camera_m + reach_m[..., None] * rays) < BEZEL_M
            head_m = bodies.head_size_px * reach_m[0] / camera.matrix[0, 0]  # if it is on the glass
            met |= (on_glass & (reach_m > 0)).all(axis=0) & (head_m < LARGEST_SHOWN_M)
        return met


def _from_glass_m(corners_m: Floats, points_m: Floats) -> Floats:
    sides_m = corners_m[[1, 3]] - corners_m[0]
    shares = (points_m - corners_m[0]) @ sides_m.T / np.square(sides_m).sum(axis=1)
    return np.asarray(np.linalg.norm(points_m - corners_m[0] - shares.clip(0, 1) @ sides_m, axis=-1))
