"""Heads in the room, where detections in two or more views agree on a place and on a head's size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.geometry.triangulation import misfit, sight_information, triangulate
from roomgaze.perception.tracking.bounds import Bounds

ACROSS_M = 0.04  # a detection's error across its ray, calibration and timing included
ALONG_SHARE = 0.15  # the error of the distance that its size gives; heads differ by about as much
FITS = 3.0**2  # the largest misfit of a detection to its head
EXPLAINS = 4.5**2  # looser, since a track is only predicted
MIN_SCORE_SUM = 1.1


@dataclass(frozen=True)
class Guesses:
    """Where single views put heads: sharp across the line of sight, and vague along it."""

    camera: Ints  # (n,)
    point_m: Floats  # (n, 3)
    information: Floats  # (n, 3, 3)
    score: Floats  # (n,)

    @classmethod
    def of_view(
        cls,
        index: int,
        camera: Camera,
        center_px: Floats,
        size_px: Floats,
        score: Floats,
        across_m: float = ACROSS_M,
    ) -> Self:
        point_m = camera.points(center_px, size_px, HEAD_SIZE_M)
        distance_m = np.linalg.norm(point_m - camera.position_m, axis=1)
        rays = (point_m - camera.position_m) / distance_m[:, None]
        information = sight_information(rays, across_m, ALONG_SHARE * distance_m)
        return cls(np.full(len(score), index), point_m, information, score)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def select(self, kept: Bools) -> Self:
        return type(self)(*(column[kept] for column in vars(self).values()))

    def misfits(self, heads_m: Floats) -> Floats:
        """(heads, n)."""
        return misfit(heads_m[:, None] - self.point_m, self.information)

    def unexplained_by(self, heads_m: Floats) -> Self:
        return self.select(np.all(self.misfits(heads_m) > EXPLAINS, axis=0))


def agreed_heads(guesses: Guesses, bounds: Bounds) -> Floats:
    """Points (heads, 3), best first."""
    return np.array([head_m for head_m, _ in agreements(guesses, bounds)]).reshape(-1, 3)


def agreements(guesses: Guesses, bounds: Bounds) -> Iterator[tuple[Floats, Ints]]:
    """Each head, with its guesses. A guess serves one head only, so crossing rays make no ghost."""
    pairs = np.argwhere(guesses.camera[:, None] < guesses.camera)
    points_m = triangulate(guesses.point_m[pairs], guesses.information[pairs])
    fitting = (misfit(points_m[:, None] - guesses.point_m[pairs], guesses.information[pairs]) < FITS).all(
        axis=1
    )
    points_m = points_m[fitting][bounds.contain(points_m[fitting])]
    misfits = guesses.misfits(points_m)
    support = (misfits < FITS) * guesses.score * (1 - 0.25 * misfits / FITS)
    of_camera = guesses.camera == np.arange(guesses.camera.max(initial=0) + 1)[:, None]
    while len(points_m):
        by_camera = support[:, None] * of_camera  # (points, cameras, guesses)
        totals = by_camera.max(axis=2).sum(axis=1)
        best = totals.argmax()
        if totals[best] < MIN_SCORE_SUM:
            break
        used = by_camera[best].argmax(axis=1)[by_camera[best].any(axis=1)]
        yield triangulate(guesses.point_m[used], guesses.information[used]), used
        support[:, used] = support[best] = 0
