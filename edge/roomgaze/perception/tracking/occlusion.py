"""Who is in whose way. Results are (heads, others, cameras); nobody is in their own way."""

import numpy as np

from roomgaze.core.arrays import Bools, Floats

OVERLAP_M = 0.15  # heads closer than this to one line of sight cannot be told apart in that view
TRUNK_RADIUS_M, NECK_M = 0.18, 0.15


def overlapping(heads_m: Floats, cameras_m: Floats) -> Bools:
    """Whether two heads fall on one place in a view, whichever is nearer."""
    sights_m = heads_m[:, None] - cameras_m
    distance_m = np.linalg.norm(sights_m, axis=2)
    rays = sights_m / distance_m[..., None]
    apart_m = np.linalg.norm(rays[:, None] - rays, axis=3) * np.minimum(distance_m[:, None], distance_m)
    return np.asarray((apart_m < OVERLAP_M) & ~np.eye(len(heads_m), dtype=bool)[..., None])


def hidden_by(heads_m: Floats, cameras_m: Floats) -> Bools:
    """Whether the other's head, or the trunk below it, is between a head and a camera."""
    sights_m = heads_m[:, None] - cameras_m
    distance_m = np.linalg.norm(sights_m, axis=2)
    by_head = overlapping(heads_m, cameras_m) & (distance_m < distance_m[:, None])
    flat_m = sights_m[..., :2]
    share = np.einsum("hcx,ocx->hoc", flat_m, flat_m) / np.square(flat_m).sum(axis=2).clip(1e-6)[:, None]
    passing_m = share[..., None] * sights_m[:, None] - sights_m  # the sight line, from the other's head
    by_trunk = (np.hypot(passing_m[..., 0], passing_m[..., 1]) < TRUNK_RADIUS_M) & (
        passing_m[..., 2] < -NECK_M
    )
    return np.asarray(by_head | (by_trunk & (share > 0) & (share < 0.95)))
