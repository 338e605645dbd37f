"""How each head is moving: where it is heading, when it comes to rest, and whether its owner walks."""

import math

import numpy as np

from roomgaze.attention.regroup import carry
from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.geometry.angles import wrap

# Tuned on simulated meetings, as docs/attention.md describes.
SMOOTHING_S = 0.15
LEAD = 1.6  # the eyes arrive first, so the aim is this many times the head's last movement ahead of it
MAX_LEAD_DEG = 12.0
HALF_LEAD = 0.4  # the `shifting` at which half of the lead is believed; a smaller movement is mostly noise
# A head's jitter is the running median of its distance from its smoothed direction.
JITTER_DEG, MIN_JITTER_DEG, JITTER_S = 3.0, 1.0, 10.0
SHIFT_JITTERS = 2.2  # a head that is this far from there is probably changing focus
STEADY_JITTERS = 1.5  # and within this, it is at rest
NEW_LOOK_DEG = 12.0  # a smaller turn is sway
DRIFT_S = 3.0  # and so is a slower one: a look's direction follows the head with this time constant
MIN_LOOK_S = 0.4  # bounds the work of learning, however noisy the poses

SEAT_RADIUS_M = 0.35  # leaning in a chair is not walking
NEW_PLACE_M = 0.6  # one step
PACE_S = 0.5  # smooths the walking speed


class HeadMotion:
    """Follows each head's turning and its owner's walking. Angles have yaw and pitch on their first axis."""

    def __init__(self) -> None:
        self.smooth_deg: Floats = np.empty((2, 0))
        self.moving_deg: Floats = np.empty((2, 0))  # from there to the head
        self.jitters: Floats = np.empty(0)  # how far that is, in units of the usual
        self._jitter_deg: Floats = np.empty(0)
        self.speed_m_s: Floats = np.empty(0)
        self.walked_m: Floats = np.empty(0)  # since the last look was taken; infinite before the first
        self.look_age_s: Floats = np.empty(0)
        self._look_deg: Floats = np.empty((2, 0))
        self._seat_m: Floats = np.empty((2, 0))

    def regroup(self, source: Ints) -> None:
        self.smooth_deg = carry(self.smooth_deg, source, np.nan)
        self._jitter_deg = carry(self._jitter_deg, source, JITTER_DEG)
        self.speed_m_s = carry(self.speed_m_s, source, 0.0)
        self.walked_m = carry(self.walked_m, source, np.inf)
        self._seat_m = carry(self._seat_m, source, np.nan)
        self._look_deg = carry(self._look_deg, source, np.nan)
        self.look_age_s = carry(self.look_age_s, source, MIN_LOOK_S)

    def follow(self, elapsed_s: float, head_deg: Floats, floor_m: Floats) -> None:
        """Take in directions and places, both (2, people). After a NaN, each starts afresh."""
        self.moving_deg = known(wrap(head_deg - self.smooth_deg)) * math.exp(-elapsed_s / SMOOTHING_S)
        self.smooth_deg = head_deg - self.moving_deg
        self.jitters = np.hypot(*self.moving_deg) / self._jitter_deg
        growth = np.exp(np.sign(self.jitters - 1) * (elapsed_s / JITTER_S))
        self._jitter_deg = np.maximum(self._jitter_deg * growth, MIN_JITTER_DEG)

        # The seat is dragged along on a leash, so that only a real change of place counts.
        away_m = known(floor_m - self._seat_m)
        step_m = np.maximum(np.hypot(*away_m) - SEAT_RADIUS_M, 0.0)
        seat_m = floor_m - away_m * (SEAT_RADIUS_M / (SEAT_RADIUS_M + step_m))
        self._seat_m = np.where(np.isnan(seat_m), self._seat_m, seat_m)
        self.walked_m += step_m
        self.speed_m_s += (step_m / elapsed_s - self.speed_m_s) * -math.expm1(-elapsed_s / PACE_S)
        self.look_age_s += elapsed_s
        self._look_deg = self._look_deg + wrap(self.smooth_deg - self._look_deg) * -math.expm1(
            -elapsed_s / DRIFT_S
        )

    @property
    def lead_deg(self) -> Floats:
        """How much further each head is likely to turn."""
        lead = LEAD * (1 - HALF_LEAD / (HALF_LEAD + self.shifting))
        return np.asarray((lead * self.moving_deg).clip(-MAX_LEAD_DEG, MAX_LEAD_DEG))

    @property
    def shifting(self) -> Floats:
        """0 for a still head, and about 1 for one that is probably changing focus."""
        return np.asarray((self.jitters / SHIFT_JITTERS) ** 2)

    @property
    def new_looks(self) -> Bools:
        """Who has come to rest in a new direction, or has got to a new place."""
        turned = np.hypot(*known(wrap(self.smooth_deg - self._look_deg))) > NEW_LOOK_DEG
        settled = turned & (self.jitters < STEADY_JITTERS)
        return np.asarray((settled | (self.walked_m > NEW_PLACE_M)) & (self.look_age_s >= MIN_LOOK_S))

    def take_look(self, row: int) -> None:
        """Count this person's next look from here."""
        self._look_deg[:, row] = self.smooth_deg[:, row]
        self.walked_m[row] = self.look_age_s[row] = 0.0


def known(values: Floats) -> Floats:
    """The values with 0 for NaN. `np.nan_to_num` takes five times as long."""
    return np.where(np.isnan(values), 0.0, values)
