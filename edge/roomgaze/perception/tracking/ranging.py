"""How far away someone is in one view: from the head's size, the feet on the floor, and the head's height."""

from dataclasses import dataclass

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.columns import Columns
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.geometry.triangulation import sight_information
from roomgaze.perception.vision.maps import UNSEEN_LOGIT, Bodies

# By posture, as the training renders have them: the head's height, and its distance along the floor from
# the feet. Children are in the tails.
HEIGHT_M, HEIGHT_SIGMA_M = np.array([1.58, 1.17, 0.5]), np.array([0.13, 0.09, 0.25])
STEP_SIGMA_M = np.array([0.15, 0.45, 1.5])
# The detector's errors where it finds the head, and where it infers it from the body.
ACROSS_SIGMA_M, SIZE_SIGMA = np.array([0.045, 0.13]), np.array([0.09, 0.16])
FEET_SIGMA_M = 0.05  # across their ray
_LOG_RATIOS = np.linspace(-0.7, 0.7, 71)  # of the true range to that by size: the grid of the posterior


@dataclass(frozen=True)
class Placed(Columns):
    """Where one view puts each head: sharp across the line of sight, and vague along it."""

    point_m: Floats  # (n, 3)
    covariance: Floats  # (n, 3, 3)
    misfit: Floats  # (n,) how badly size, feet and height go together, as a negative log-likelihood


def place(bodies: Bodies, camera: Camera) -> Placed:
    sight_m = camera.points(bodies.head_px, bodies.head_size_px, HEAD_SIZE_M) - camera.position_m
    by_size_m, inferred = np.linalg.norm(sight_m, axis=1), (bodies.head_logit == UNSEEN_LOGIT).astype(int)
    heads_m = camera.position_m + sight_m[:, None] * np.exp(_LOG_RATIOS)[:, None]  # (n, grid, 3)

    feet = camera.rays(bodies.feet_px)
    steepness = (-feet[:, 2]).clip(0.02)
    feet_m = camera.position_m + feet * (camera.position_m[2] / steepness)[:, None]
    step_m = np.linalg.norm(heads_m[..., :2] - feet_m[:, None, :2], axis=2)
    step_sigma_m = np.hypot(STEP_SIGMA_M, FEET_SIGMA_M / steepness[:, None])
    shown = bodies.feet_shown[:, None, None]
    likelihood = (
        _student(_LOG_RATIOS / SIZE_SIGMA[inferred, None])[..., None]
        * height_likelihood(heads_m[..., 2])
        * (1 - shown + shown * _student(step_m[..., None] / step_sigma_m[:, None]))
        * np.exp(bodies.posture)[:, None]
    ).sum(axis=2) + 1e-12

    posterior = likelihood / likelihood.sum(axis=1, keepdims=True)
    ratio = posterior @ _LOG_RATIOS
    spread = np.sqrt((posterior * np.square(_LOG_RATIOS - ratio[:, None])).sum(axis=1)).clip(0.03)
    along_m = by_size_m * np.exp(ratio) * spread
    # A covariance has the form of an information matrix with the errors inverted.
    covariance = sight_information(sight_m / by_size_m[:, None], 1 / ACROSS_SIGMA_M[inferred], 1 / along_m)
    point_m = camera.position_m + sight_m * np.exp(ratio)[:, None]
    return Placed(point_m, covariance, (-np.log(likelihood.max(axis=1))).clip(0))


def height_likelihood(height_m: Floats) -> Floats:
    """(..., POSTURES), with 1 at each posture's usual height."""
    return _student((height_m[..., None] - HEIGHT_M) / HEIGHT_SIGMA_M)


def _student(deviations: Floats) -> Floats:
    """Student's t with four degrees of freedom, scaled to a peak of 1, so that no one cue can veto."""
    return np.asarray((1 + np.square(deviations) / 4) ** -2.5)
