"""Each track as each camera shows it: where to cut its crop, and how that lies in the room."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.core.columns import Columns
from roomgaze.geometry.angles import bearing, elevation
from roomgaze.geometry.camera import Camera, upright_axes
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.vision.crops import anchors
from roomgaze.perception.vision.pose import WINDOW_M

MIN_HEAD_PX = 8  # a smaller head shows nothing of its direction
NEAREST_M = 0.3  # to a camera
AIM_M = 0.01  # a head this far off the middle of its crop reads as well


@dataclass(frozen=True)
class Views(Columns):
    """Arrays are (tracks, cameras, ...). Angles are in each track's frame: the room's, unless it lies."""

    frame: Floats  # (tracks, 3, 3)
    center_m: Floats
    legible: Bools  # in the picture, and large enough
    bearing_deg: Floats  # from the head to the camera
    above_deg: Floats  # the camera's elevation from the head
    axes: Floats  # right and down in the crop, as directions in the room
    anchors_px: Floats

    @classmethod
    def of(cls, cameras: Sequence[Camera], heads_m: Floats, frame: Floats) -> Self:
        """`heads_m` are where each head was when each camera's picture was taken."""
        cameras_m, last_px, farthest_m = _limits(tuple(cameras))
        to_camera_m = (cameras_m - heads_m) @ frame.swapaxes(1, 2)
        axes = upright_axes(-to_camera_m) @ frame[:, None]
        anchors_m = anchors(heads_m, axes, WINDOW_M).swapaxes(0, 1)
        anchors_px = np.array(list(map(Camera.project, cameras, anchors_m))).swapaxes(0, 1)
        middle_px, distance_m = anchors_px.sum(axis=2) / 4, np.linalg.norm(to_camera_m, axis=2)
        inside = ((middle_px >= 0) & (middle_px <= last_px)).all(axis=2)
        legible = inside & (distance_m > NEAREST_M) & (distance_m < farthest_m)
        angles_deg = bearing(to_camera_m), elevation(to_camera_m)
        return cls(frame, heads_m, legible, *angles_deg, axes[..., :2, :], anchors_px)

    def fit(self, heads_m: Floats, frame: Floats) -> bool:
        """Whether these views will also do for those heads."""
        return np.array_equal(self.frame, frame) and bool(np.abs(self.center_m - heads_m).max() < AIM_M)


@lru_cache(maxsize=32)
def _limits(cameras: tuple[Camera, ...]) -> tuple[Floats, Floats, Floats]:
    """Each camera's place, its last pixel, and the range at which a head becomes too small."""
    return (
        np.array([camera.position_m for camera in cameras]),
        np.array([(camera.width - 1, camera.height - 1) for camera in cameras]),
        np.array([camera.matrix[0, 0] * HEAD_SIZE_M / MIN_HEAD_PX for camera in cameras]),
    )
