"""Poses, lenses and delays from the trails of one head, up to a scale and a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from roomgaze.calibration.bundle import NOISE_M, Rig, adjust, misses, without_strays
from roomgaze.calibration.lens import rays_of
from roomgaze.calibration.trail import Trail
from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.head import HEAD_SIZE_M

FIRST_FOCALS = (0.35, 0.55, 0.8)  # in picture widths: 110°, 85° and 64°
FIRST_POINTS, POINTS = 120, 500
# How far each unknown may be from where it starts: rotation, place, log focal length, a, b, the log of the
# pixels' aspect, and delay.
FREEDOM = np.array([9, 9, 9, 30, 30, 30, 0.6, 0.25, 0.03, 0.3, 0.5])
# A head's size tells its distance, but with errors that last for seconds, so they barely average out.
ROUGH_SIZE_NOISE, SIZE_NOISE = 0.1, 0.6
LIMITS_M = (0.2, 0.06, 0.03)  # of a view's miss, round by round
FINE_NOISE_M = 0.008  # of a head in clear view. Half-hidden ones miss by more, and would bend the lenses
LENS, ASPECT, DELAY = slice(6, 10), 9, 10


@dataclass(frozen=True)
class WalkFit:
    """An estimate of the extrinsics, lenses and delays, with the trails that it is fitted to.

    Trails are in widths from the picture's centre; or, for a known lens, in tangents.
    """

    trails: Sequence[Trail]
    known: Bools  # (cameras,)
    time_s: Floats  # (points,)
    seen: Bools  # (points, cameras)
    rig: Rig
    lenses: Floats  # (cameras, 4)
    any_aspect: Bools  # (cameras,): whose pixels' shape is one of the unknowns
    delay_s: Floats
    cost: float = np.inf
    covariance: Floats | None = None  # of the steps that `stepped` takes, flattened

    def look(self) -> tuple[Floats, Floats, Floats]:
        """The points; each view's miss as a vector in metres; and the log of its head's relative size."""
        heads = np.stack(
            [trail.at(self.time_s + late) for trail, late in zip(self.trails, self.delay_s, strict=True)], 1
        )
        rays, by_size_m = _rays_and_distances(heads, self.lenses)
        weights = self.seen * heads[..., 2] ** 2 / np.exp(2 * self.lenses[:, 0]) + 1e-12
        points_m, sights_m = self.rig.meet(rays, weights / weights.max(axis=1, keepdims=True))
        # By the head's size in pixels, which no unknown can shrink.
        in_metres = np.exp(self.lenses[:, 0]) * HEAD_SIZE_M / heads[..., 2]
        as_pictured = np.exp(self.lenses[:, 3:] * np.array([-0.5, 0.5, 0.0]))  # nor can the aspect
        return (
            points_m,
            misses(sights_m, rays) * in_metres[..., None] * as_pictured,
            np.log(np.linalg.norm(sights_m, axis=2) / by_size_m),
        )

    def mean_cost(self) -> float:
        """Of a view, with no stray left out, so that two fits of one walk can be compared."""
        everything = self.resampled(POINTS)
        misses_m = np.linalg.norm(everything.look()[1], axis=2)[everything.seen]
        return float(np.log1p(np.square(misses_m / FINE_NOISE_M)).mean())

    def stepped(self, steps: Floats) -> Self:
        lenses, delay_s = self.lenses + steps[:, LENS], self.delay_s + steps[:, DELAY]
        return replace(self, rig=self.rig.nudged(steps[:, :6]), lenses=lenses, delay_s=delay_s)

    def adjusted(self, noise_m: float, size_noise: float, steps: int, loss: str) -> Self:
        free = np.ones((len(self.trails), len(FREEDOM)), bool)
        free[0, :6] = free[0, DELAY] = free[self.known, LENS] = False
        free[:, ASPECT] = self.any_aspect
        so_far = np.zeros(free.shape)
        so_far[:, 7:9] = self.lenses[:, 1:3]

        def whole(values: Floats) -> Floats:
            full = np.zeros(free.shape)
            full[free] = values
            return full

        def residuals(values: Floats) -> Floats:
            _, misses_m, sizes = self.stepped(whole(values)).look()
            prior = ((so_far + whole(values)) / FREEDOM)[free]
            return np.concatenate(
                [misses_m[self.seen].ravel() / noise_m, sizes[self.seen] / size_noise, prior]
            )

        values, cost, covariance = adjust(residuals, np.zeros(free.sum()), steps, loss)
        full = np.zeros((free.size, free.size))
        full[np.ix_(free.ravel(), free.ravel())] = covariance
        return replace(self.stepped(whole(values)), cost=cost, covariance=full)

    def resampled(self, count: int) -> Self:
        time_s, seen = shared_moments(self.trails, self.delay_s, count)
        return replace(self, time_s=time_s, seen=seen)

    def cleaned(self, limit_m: float) -> Self:
        fit = self
        for _ in range(2):
            seen = without_strays(fit.seen, np.linalg.norm(fit.look()[1], axis=2), limit_m)
            fit = replace(fit, time_s=fit.time_s[seen.any(axis=1)], seen=seen[seen.any(axis=1)])
        return fit


def shared_moments(trails: Sequence[Trail], delay_s: Floats, count: int) -> tuple[Floats, Bools]:
    """Up to `count` times at which two or more cameras see the head, and which do."""
    time_s = np.arange(
        min(trail.time_s[0] for trail in trails), max(trail.time_s[-1] for trail in trails), 0.1
    )
    seen = np.column_stack([trail.covers(time_s + late) for trail, late in zip(trails, delay_s, strict=True)])
    shared = np.flatnonzero(seen.sum(axis=1) >= 2)
    chosen = shared[np.linspace(0, len(shared), min(count, len(shared)), endpoint=False).astype(int)]
    return time_s[chosen], seen[chosen]


def fit_walk(trails: Sequence[Trail], known: Bools, aspects: Sequence[Floats]) -> WalkFit:
    """`aspects` are the shapes that each camera's pixels may have. If there are several, it is fitted."""
    starts = [_start(trails, known, focal, aspects) for focal in FIRST_FOCALS[: 1 if known.all() else None]]
    fit = min(
        (start.adjusted(4 * NOISE_M, ROUGH_SIZE_NOISE, 15, "soft_l1") for start in starts),
        key=lambda fit: fit.cost,
    )
    for limit_m in LIMITS_M:
        if len((clean := fit.resampled(POINTS).cleaned(limit_m)).time_s) >= FIRST_POINTS / 4:
            fit = clean.adjusted(FINE_NOISE_M, SIZE_NOISE, 15, "cauchy")
    return fit


def _rays_and_distances(heads: Floats, lenses: Floats) -> tuple[Floats, Floats]:
    """A head's size is taken to be the geometric mean of its width and its height."""
    offsets = heads[..., :2] * np.exp(lenses[:, 3:] * np.array([0.5, -0.5]))  # in square pixels
    rays = rays_of(offsets, lenses)
    rims = (rays_of(offsets + heads[..., 2:] * half, lenses) for half in np.eye(2) / 2)
    return rays, HEAD_SIZE_M / np.linalg.norm(np.array([*rims]) - rays, axis=3).sum(axis=0)


def _start(trails: Sequence[Trail], known: Bools, focal: float, aspects: Sequence[Floats]) -> WalkFit:
    """Each camera places the head by its size. Then the cameras are turned onto each other, one by one."""
    count = len(trails)
    log_aspects = np.array([np.log(each).mean() for each in aspects])
    log_focals = np.where(known, 0.0, np.log(focal) + log_aspects / 2)
    lenses = np.column_stack([log_focals, np.where(known, 0.0, -0.1), np.zeros(count), log_aspects])
    any_aspect = np.array([len(each) > 1 for each in aspects])
    time_s, seen = shared_moments(trails, np.zeros(count), POINTS)
    rays, distances_m = _rays_and_distances(np.stack([trail.at(time_s) for trail in trails], axis=1), lenses)
    local_m = rays * distances_m[..., None]
    rig, placed = Rig(np.tile(np.eye(3), (count, 1, 1)), np.zeros((count, 3))), np.arange(count) == 0
    while not placed.all():
        witnesses = seen & placed
        in_room_m = np.einsum("pca,cab->pcb", local_m, rig.rotations) + rig.places_m
        mean_m = (in_room_m * witnesses[..., None]).sum(axis=1) / witnesses.sum(axis=1, keepdims=True).clip(1)
        shared = seen & ~placed & witnesses.any(axis=1, keepdims=True)
        camera = shared.sum(axis=0).argmax()
        rig.rotations[camera], rig.places_m[camera] = _aligned(
            local_m[shared[:, camera], camera], mean_m[shared[:, camera]]
        )
        placed[camera] = True
    return WalkFit(trails, known, time_s, seen, rig, lenses, any_aspect, np.zeros(count)).resampled(
        FIRST_POINTS
    )


def _aligned(local_m: Floats, room_m: Floats) -> tuple[Floats, Floats]:
    weights = np.ones(len(local_m))
    for _ in range(5):
        local_mean_m, room_mean_m = (np.average(points, 0, weights) for points in (local_m, room_m))
        rotation = Rotation.align_vectors(local_m - local_mean_m, room_m - room_mean_m, weights)[
            0
        ].as_matrix()
        place_m = room_mean_m - local_mean_m @ rotation
        weights = 1 / (1 + np.square(local_m @ rotation + place_m - room_m).sum(axis=1) / 0.4**2)
    return rotation, place_m
