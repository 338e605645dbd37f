"""The lens of a walk: a pixel at (x, y) focal lengths from the centre has the ray (x, y, 1 + a r² + b r⁴).

This division model needs no iteration, and covers a plain lens and a fisheye alike.
"""

from dataclasses import replace

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.geometry.camera import Camera

PINHOLE_FITS_PX = 0.3


def rays_of(offsets: Floats, lenses: Floats) -> Floats:
    """Unit rays for offsets (points, cameras, 2). Each lens starts with log focal length, a and b."""
    xy = offsets / np.exp(lenses[:, :1])
    squared = np.square(xy).sum(axis=2, keepdims=True)
    rays = np.concatenate([xy, 1 + squared * (lenses[:, 1:2] + squared * lenses[:, 2:3])], axis=2)
    return np.asarray(rays / np.linalg.norm(rays, axis=2, keepdims=True))


def as_opencv(camera: Camera, focal_px: float, a: float, b: float, aspect: float) -> Camera:
    """The camera with the nearest of OpenCV's lenses: a pinhole if one fits, or else a fisheye.

    `focal_px` is the geometric mean of the two focal lengths, and `aspect` is fy over fx.
    """
    matrix = camera.matrix.copy()
    matrix[0, 0], matrix[1, 1] = focal_px / aspect**0.5, focal_px * aspect**0.5
    radius = (
        np.linspace(0.01, 1, 100) * np.hypot(camera.width / matrix[0, 0], camera.height / matrix[1, 1]) / 2
    )
    angle = np.arctan2(radius, 1 + a * radius**2 + b * radius**4)
    rising = np.logical_and.accumulate((np.diff(angle, prepend=0) > 0) & (angle < np.radians(85)))
    radius, angle = radius[rising], angle[rising]

    def fitted(ideal: Floats, terms: int) -> tuple[Floats, float]:
        powers = ideal[:, None] ** (3 + 2 * np.arange(terms))
        factors = np.linalg.lstsq(powers, radius - ideal, rcond=None)[0]
        return factors, float(focal_px * np.abs(ideal + powers @ factors - radius).max())

    (k1, k2, k3), miss_px = fitted(np.tan(angle), 3)
    if miss_px < PINHOLE_FITS_PX:
        return replace(camera, matrix=matrix, distortion=np.array([k1, k2, 0, 0, k3]), model="pinhole")
    return replace(camera, matrix=matrix, distortion=fitted(angle, 4)[0], model="fisheye")
