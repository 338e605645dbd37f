"""The bundle that `refine` adjusts. Points are not unknowns: each step triangulates them anew."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.triangulation import sight_information, triangulate

NOISE_M = 0.02  # of a head's centre, across the line of sight


class Rig(NamedTuple):
    """The extrinsics of all the cameras."""

    rotations: Floats  # (cameras, 3, 3), from the room to each camera
    places_m: Floats  # (cameras, 3)

    def nudged(self, steps: Floats) -> "Rig":
        """`steps`, (cameras, 6), are rotation vectors and shifts."""
        return Rig(
            Rotation.from_rotvec(steps[:, :3]).as_matrix() @ self.rotations, self.places_m + steps[:, 3:]
        )

    def meet(self, rays: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Where rays (points, cameras, 3) meet, and the way there; both rays and ways in camera frames."""
        in_room = np.einsum("pca,cab->pcb", rays, self.rotations)
        information = sight_information(in_room, 1.0, 1e3) * weights[..., None, None]
        points_m = triangulate(np.broadcast_to(self.places_m, rays.shape), information)
        return points_m, np.einsum("cab,pcb->pca", self.rotations, points_m[:, None] - self.places_m)


def misses(sights_m: Floats, rays: Floats) -> Floats:
    """From each ray to its point, as a vector (points, cameras, 3) whose length is the angle between them."""
    return np.asarray(sights_m / np.linalg.norm(sights_m, axis=2, keepdims=True) - rays)


def without_strays(seen: Bools, misses_m: Floats, limit_m: float) -> Bools:
    """Drops each point's worst view if it is over the limit, and then points that have one view left."""
    misses_m = np.where(seen, misses_m, 0.0)
    kept = seen & ~((misses_m > limit_m) & (misses_m == misses_m.max(axis=1, keepdims=True)))
    return np.asarray(kept & (kept.sum(axis=1, keepdims=True) >= 2))
