"""The Bayes filter of Voit and Stiefelhagen (2006), equations 1 to 4, for all people at once."""

from functools import cache
from typing import TypeAlias

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.geometry.angles import wrap

Belief: TypeAlias = Floats  # (people, YAW_STATES), over room yaw in whole degrees

YAW_STATES = 360
STATES_DEG = np.arange(YAW_STATES)
OUTLIER_SHARE = 0.02  # of views that are plain wrong; without it, one could veto all the others
# Row k: for each state, the turn from k degrees to it. As states, and then as the shorter turn.
_FROM = (STATES_DEG - STATES_DEG[:, None]) % YAW_STATES
_TURNS_DEG = wrap(_FROM)
_NEAR = np.abs(_TURNS_DEG) <= 45
_GAUSSIAN_EXPONENT = (
    -0.5 * (2 * np.pi * np.fft.rfftfreq(YAW_STATES)) ** 2
)  # of its spectrum, for a sigma of 1°
_UNITS = np.exp(1j * np.radians(STATES_DEG))


def normalize(weights: Floats) -> Belief:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def uniform(people: int) -> Belief:
    return np.full((people, YAW_STATES), 1 / YAW_STATES)


def to_room(view_yaw: Floats, bearing_deg: Floats) -> Floats:
    """Distributions (..., bins) over view yaw, read at each room yaw: (..., YAW_STATES). The paper's phi."""
    fine = view_yaw @ _interpolation(view_yaw.shape[-1])
    starts = YAW_STATES * np.arange(bearing_deg.size).reshape(*bearing_deg.shape, 1)
    return np.asarray(fine.take(starts + _FROM[np.rint(bearing_deg).astype(int) % YAW_STATES]))


def turned(views: Floats, turn_deg: int) -> Floats:
    """Distributions (..., YAW_STATES), after a turn."""
    return np.asarray(views.take(_FROM[turn_deg], axis=-1))


def mean_of_views(views: Floats, votes: Floats) -> Floats:
    """Equation 2: the likelihood from views (people, cameras, YAW_STATES) with votes (people, cameras)."""
    return np.asarray(np.einsum("pc,pcs->ps", votes, views) + (votes.sum(axis=1, keepdims=True) == 0))


def product_of_views(views: Floats, votes: Floats) -> Floats:
    """As `mean_of_views`, but a sharp view outweighs a vague one."""
    floored = views + OUTLIER_SHARE / YAW_STATES * views.sum(axis=2, keepdims=True)
    return np.asarray(np.exp((votes[:, None] @ np.log(floored))[:, 0]))


def predict(belief: Belief, turn_sigma_deg: float) -> Belief:
    """Equations 3 and 4: spread the belief by how far a head may have turned."""
    spread = np.fft.irfft(np.fft.rfft(belief) * np.exp(_GAUSSIAN_EXPONENT * turn_sigma_deg**2), n=YAW_STATES)
    return normalize(np.maximum(spread, 1e-14))  # the transform's rounding can dip below zero


def update(prior: Belief, likelihood: Floats) -> Belief:
    """Equation 1."""
    return normalize(prior * likelihood)


def estimate(belief: Belief) -> tuple[Floats, Floats]:
    """Each yaw, and the belief's spread about it. Of two peaks it takes the higher, not the valley."""
    yaw_deg = np.degrees(np.angle(belief * _NEAR[belief.argmax(axis=1)] @ _UNITS)) % 360
    whole_deg = yaw_deg.astype(int)
    turns_deg = _TURNS_DEG[whole_deg % YAW_STATES] - (yaw_deg - whole_deg)[:, None]
    return yaw_deg, np.sqrt((belief * turns_deg**2).sum(axis=1))


@cache
def _interpolation(bins: int) -> Floats:
    """(bins, YAW_STATES): linear between the bins' centres."""
    width_deg = YAW_STATES / bins
    return np.maximum(1 - np.abs(wrap(STATES_DEG - width_deg * np.arange(bins)[:, None])) / width_deg, 0)
