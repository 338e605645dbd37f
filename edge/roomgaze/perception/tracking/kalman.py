"""A Kalman filter on each head's position and velocity, measured by lines of sight."""

import numpy as np

from roomgaze.core.arrays import Floats

AGILITY = np.diag([1.5, 1.5, 0.4])  # spectral density of acceleration, m²/s³: people walk more than they rise
COAST_S = 1.0  # an unseen head is taken to slow down with this time constant
FIRST_SPEED_M_S = np.array([0.6, 0.6, 0.2])  # the sigma of a new track's velocity
# Someone at rest has this share of the agility, so that one view's vague ranges average out.
RESTING, WALKING_M_S = 0.1, 0.5
_EYE, _PLACE, _VELOCITY = np.eye(3), np.eye(3, 6), np.eye(3, 6, 3)


def first_covariance(place: Floats) -> Floats:
    """(tracks, 6, 6), from that of their places (tracks, 3, 3)."""
    return np.asarray(_PLACE.T @ place @ _PLACE + _VELOCITY.T * FIRST_SPEED_M_S**2 @ _VELOCITY)


def predict(state: Floats, covariance: Floats, elapsed_s: float) -> tuple[Floats, Floats]:
    """Advance states (tracks, 6), position then velocity, and their covariances (tracks, 6, 6)."""
    kept = np.exp(-elapsed_s / COAST_S)
    step = _blocks([[1, COAST_S * (1 - kept)], [0, kept]], _EYE)
    noise = _blocks([[elapsed_s**3 / 3, elapsed_s**2 / 2], [elapsed_s**2 / 2, elapsed_s]], AGILITY)
    pace = np.minimum(RESTING + np.square(state[:, 3:]).sum(axis=1) / WALKING_M_S**2, 1)
    return state @ step.T, step @ covariance @ step.T + pace[:, None, None] * noise


def earlier(state: Floats, age_s: Floats | float) -> Floats:
    """Where heads (..., 6) were that long ago."""
    return np.asarray(state[..., :3] - state[..., 3:] * age_s)


def update(covariance: Floats, misses_m: Floats, information: Floats, age_s: Floats) -> tuple[Floats, Floats]:
    """The step to the new states, and their covariances.

    Each camera's picture is `age_s` old, and shows each head `misses_m`, (tracks, cameras, 3), from where
    it was thought to be then. The information, (tracks, cameras, 3, 3), may be zero.
    """
    shown = _PLACE - age_s[:, None, None] * _VELOCITY
    weighted = shown.swapaxes(1, 2) @ information
    covariance = np.linalg.inv(np.linalg.inv(covariance) + (weighted @ shown).sum(axis=1))
    return (covariance @ (weighted @ misses_m[..., None]).sum(axis=1))[..., 0], covariance


def _blocks(factors: list[list[float]], block: Floats) -> Floats:
    """`np.kron`, in a tenth of its time."""
    return np.asarray((np.array(factors)[:, None, :, None] * block[:, None]).reshape(6, 6))
