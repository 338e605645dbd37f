"""Circular arithmetic, in degrees."""

import numpy as np
from numpy.typing import ArrayLike

from roomgaze.core.arrays import Floats


def wrap(angle_deg: ArrayLike) -> Floats:
    """The same angle from -180 up to 180. `wrap(a - b)` is the shorter turn from b to a."""
    return np.asarray((np.asarray(angle_deg, float) + 180.0) % 360.0 - 180.0)


def circular_mean(angles_deg: ArrayLike, weights: ArrayLike = 1.0) -> Floats:
    """The mean direction over the last axis, from 0 to 360."""
    resultant = (np.asarray(weights) * np.exp(1j * np.radians(angles_deg))).sum(axis=-1)
    return np.asarray(np.degrees(np.angle(resultant)) % 360.0)


def bearing(vectors: Floats) -> Floats:
    """The room yaw of vectors (..., 2 or 3), from 0 to 360."""
    return np.asarray(np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0])) % 360.0)


def elevation(vectors: Floats) -> Floats:
    """The angle of vectors (..., 3) above the horizon."""
    return np.asarray(np.degrees(np.arctan2(vectors[..., 2], np.hypot(vectors[..., 0], vectors[..., 1]))))


def direction(yaw_deg: ArrayLike, pitch_deg: ArrayLike = 0.0) -> Floats:
    """The unit vectors (..., 3) with this room yaw and pitch."""
    yaw, pitch = np.broadcast_arrays(np.radians(yaw_deg), np.radians(pitch_deg))
    return np.stack([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)], axis=-1)
