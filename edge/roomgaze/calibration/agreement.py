"""Heads in the room, where detections in two or more views agree on a place and on a head's size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.core.arrays import Floats, Ints
from roomgaze.core.columns import Columns
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.geometry.triangulation import misfit, sight_information, triangulate

ACROSS_M = 0.04  # a detection's error across its ray, calibration and timing included
ALONG_SHARE = 0.15  # the error of the distance that its size gives; heads differ by about as much
FITS = 3.0**2  # the largest misfit of a detection to its head
LOWEST_M, HIGHEST_M = 0.2, 2.3  # from lying on a mattress to the tallest of people
MIN_SCORE_SUM = 1.1


@dataclass(frozen=True)
class Guesses(Columns):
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

    def misfits(self, heads_m: Floats) -> Floats:
        """(heads, n)."""
        return misfit(heads_m[:, None] - self.point_m, self.information)


def agreements(guesses: Guesses) -> Iterator[tuple[Floats, Ints]]:
    """Each head, with its guesses. A guess serves one head only, so crossing rays make no ghost."""
    pairs = np.argwhere(guesses.camera[:, None] < guesses.camera)
    points_m = triangulate(guesses.point_m[pairs], guesses.information[pairs])
    fitting = (misfit(points_m[:, None] - guesses.point_m[pairs], guesses.information[pairs]) < FITS).all(
        axis=1
    )
    points_m = points_m[fitting & (points_m[:, 2] > LOWEST_M) & (points_m[:, 2] < HIGHEST_M)]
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
