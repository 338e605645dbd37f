"""Cameras for rendered rooms."""

from typing import Literal

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.geometry.camera import Camera, upright_axes


def aimed_camera(
    name: str,
    position_m: Floats,
    toward_m: Floats,
    focal_px: float,
    size_px: tuple[int, int] = (640, 480),
    roll_deg: float = 0.0,
    barrel: float = 0.0,
    model: Literal["pinhole", "fisheye"] = "pinhole",
) -> Camera:
    """A camera at `position_m` with `toward_m` in the middle of its picture. `barrel` is the lens's -k1."""
    width, height = size_px
    matrix = np.array([[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]])
    cos, sin = np.cos(np.radians(roll_deg)), np.sin(np.radians(roll_deg))
    rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ upright_axes(toward_m - position_m)
    distortion = np.array([-barrel, barrel**2, 0.0, 0.0])  # this k2 keeps the lens from folding back
    return Camera(name, width, height, matrix, distortion, rotation, -rotation @ position_m, model)
