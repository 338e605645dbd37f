"""Upright rectangles in a picture, as (..., 4): left, top, right, bottom."""

import numpy as np

from roomgaze.core.arrays import Bools, Floats


def around(center_px: Floats, half_px: Floats) -> Floats:
    """Those with these centres and half sides, both (..., 2)."""
    return np.concatenate([center_px - half_px, center_px + half_px], axis=-1)


def inside(points_px: Floats, boxes: Floats, spare_px: Floats | float = 0.0) -> Bools:
    """(points, boxes). `spare_px` widens each box."""
    spare_px = np.asarray(spare_px)[..., None]
    within = (points_px[:, None] > boxes[:, :2] - spare_px) & (points_px[:, None] < boxes[:, 2:] + spare_px)
    return np.asarray(within.all(axis=2))


def area(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1))


def shared_area(some: Floats, others: Floats) -> Floats:
    """(some, others)."""
    corners = np.maximum(some[:, None, :2], others[:, :2]), np.minimum(some[:, None, 2:], others[:, 2:])
    return area(np.concatenate(corners, axis=2))


def overlap(boxes: Floats) -> Floats:
    """(boxes, boxes): the intersection over the union of each two."""
    shared = shared_area(boxes, boxes)
    return np.asarray(shared / (area(boxes)[:, None] + area(boxes) - shared).clip(1e-9))
