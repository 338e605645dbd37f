"""Placing a target that no camera sees: someone stands at it, or points their nose at it from two places."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.core.people import People
from roomgaze.geometry.angles import bearing, circular_mean, direction, wrap
from roomgaze.geometry.camera import Camera

# A head that is held still keeps its error, so none of these shrinks with time. They follow from the mean
# errors in docs/figures.md and the model card, with room for a nose that is ill aimed.
YAW_SIGMA_DEG = 10.0
PLACE_SIGMA_M = 0.07
RANGE_SIGMA = 0.09  # of a lone camera's ranges, as a share. They rest on one person's size, so all err alike.
BACK_M, BACK_SIGMA_M = 0.25, 0.1  # from the ears to what someone stands with their back against
SIGMAS_1D, SIGMAS_2D = 1.96, 2.45  # that hold 95%
MOST = 0.7  # of the samples must agree
STILL_M, STILL_DEG = 0.2, 15.0
REACH_M, CELL_M = 5.0, 0.05  # of the grid on which a target is sought
MAX_MISS_SIGMAS, MAX_ERROR_M, MIN_APART_M = 3.0, 1.5, 0.7


@dataclass(frozen=True)
class Pose:
    """A head that was held still. Its yaw is NaN if it could not be read, or did not keep still."""

    position_m: Floats  # (3,)
    yaw_deg: float
    lone_camera_m: Floats | None = None  # the camera's place, if no other sees the head

    @classmethod
    def of(cls, samples: Sequence[People], cameras: Sequence[Camera]) -> Self:
        """From everyone in the room, at moments over 2 s or so. Raises InputError unless one keeps still."""
        alone, enough = [each for each in samples if len(each) == 1], MOST * len(samples)
        if len(alone) <= enough:
            raise InputError(
                "More than one person is in the room. Do this alone."
                if sum(len(each) > 1 for each in samples) > sum(len(each) == 0 for each in samples)
                else "No camera sees you there. Look at the target from two places that they do see."
            )
        places_m = np.concatenate([each.position_m for each in alone])
        position_m = np.median(places_m, axis=0)
        if (np.linalg.norm(places_m - position_m, axis=1) < STILL_M).sum() <= enough:
            raise InputError("You were moving. Keep still until the count is over.")
        views_m = [camera.position_m for camera in cameras if camera.sees(position_m)]
        lone_m = views_m[0] if len(views_m) == 1 else None

        yaws_deg = np.array([each.yaw_deg[0] for each in alone])
        steady = np.abs(wrap(yaws_deg - circular_mean(yaws_deg[np.isfinite(yaws_deg)]))) < STILL_DEG
        yaw_deg = float(circular_mean(yaws_deg[steady])) if steady.sum() > enough else np.nan
        return cls(position_m, yaw_deg, lone_m)


class Spot(NamedTuple):
    """The floor under a target's middle; a head tells its height badly. The error holds 19 times in 20."""

    position_m: Floats  # (3,)
    error_m: float
    facing_deg: float


def by_standing(pose: Pose) -> Spot:
    """Someone has their back to the target and faces as it does."""
    _check_read(pose)
    x_m, y_m, _ = pose.position_m - BACK_M * direction(pose.yaw_deg)
    sigma_m = float(np.hypot(PLACE_SIGMA_M, BACK_SIGMA_M))
    error_m = _with_range_error(SIGMAS_2D * sigma_m, [pose], pose.position_m)
    return Spot(np.array([x_m, y_m, 0.0]), error_m, pose.yaw_deg)


def by_looking(poses: Sequence[Pose]) -> Spot:
    """Where two or more looks cross. It is taken to face the places that they came from.

    The error is read from a posterior over the floor, which is long and lopsided where looks cross flatly.
    """
    for pose in poses:
        _check_read(pose)
    heads_m = np.array([pose.position_m for pose in poses]).reshape(-1, 3)
    if len(poses) < 2 or np.linalg.norm(np.ptp(heads_m[:, :2], axis=0)) < MIN_APART_M:
        raise InputError("Look at it from two places that are a metre or more apart, one on each side of it.")
    side_m = np.arange(-REACH_M, REACH_M, CELL_M)
    grid_m = heads_m[:, :2].mean(axis=0) + np.stack(np.meshgrid(side_m, side_m), axis=-1).reshape(-1, 2)
    misses, sigmas_deg = np.array([_miss(pose, grid_m) for pose in poses]).swapaxes(0, 1)
    likelihood = np.exp(-np.square(misses).sum(axis=0) / 2) / sigmas_deg.prod(axis=0)
    ranges_m = np.linalg.norm(grid_m - heads_m[:, None, :2], axis=2).mean(axis=0)
    best, posterior = likelihood.argmax(), likelihood / ranges_m  # beforehand, every range is as likely
    off_m = np.linalg.norm(grid_m - grid_m[best], axis=1)
    order = off_m.argsort()
    error_m = float(off_m[order][np.searchsorted(posterior[order].cumsum(), 0.95 * posterior.sum())])
    lines_m = heads_m[:, :2] - grid_m[best]
    if np.abs(misses[:, best]).max() > MAX_MISS_SIGMAS or np.linalg.norm(lines_m, axis=1).min() < BACK_M:
        raise InputError(
            "These looks do not meet. Start again, and point your nose at the very same spot each time."
        )
    if error_m > MAX_ERROR_M:
        raise InputError(
            f"These looks place it only to within {error_m:.1f} m. Stand 1 to 2 m from it, first well to its "
            "left and then well to its right, so that the looks cross at about a right angle."
        )
    error_m = _with_range_error(error_m, poses, grid_m[best])
    return Spot(np.append(grid_m[best], 0.0), error_m, float(circular_mean(bearing(lines_m))))


def _check_read(pose: Pose) -> None:
    if np.isnan(pose.yaw_deg):
        raise InputError(
            "Your head's direction could not be read. Keep it still, where a camera sees your face or an ear."
        )


def _with_range_error(error_m: float, poses: Sequence[Pose], point_m: Floats) -> float:
    """A wrong range scales all that was seen about the camera, so a target under the camera is spared."""
    cameras_m = [pose.lone_camera_m for pose in poses if pose.lone_camera_m is not None]
    range_m = max((float(np.linalg.norm(point_m[:2] - each[:2])) for each in cameras_m), default=0.0)
    return float(np.hypot(error_m, SIGMAS_1D * RANGE_SIGMA * range_m))


def _miss(pose: Pose, points_m: Floats) -> tuple[Floats, Floats]:
    """How far a look passes each of the points (n, 2), in sigmas; and that sigma, in degrees."""
    lines_m = points_m - pose.position_m[:2]
    shift_deg = np.degrees(np.arctan2(PLACE_SIGMA_M, np.linalg.norm(lines_m, axis=1)))
    sigma_deg = np.hypot(YAW_SIGMA_DEG, shift_deg)
    return wrap(bearing(lines_m) - pose.yaw_deg) / sigma_deg, sigma_deg
