"""Keeps each track's yaw and pitch from tick to tick."""

import math
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from roomgaze.core.arrays import Floats, Ints
from roomgaze.core.rate import FRAME_S
from roomgaze.core.section import Section
from roomgaze.geometry.angles import bearing, direction, elevation
from roomgaze.perception.fusion import bayes

PITCH_LAG_S, TRUNK_LAG_S = 0.1, 0.4
VAGUEST_DEG = 360 / math.sqrt(12)  # the sigma of a yaw that may be anything
LEAST_TRUNK = 0.3  # a shorter mean vector gives no direction


class FusionSettings(Section):
    """The room file's `[fusion]` table."""

    views: Literal["product", "mean"] = Field(
        "product", description="How views combine. The paper takes the mean."
    )
    turn_sigma_deg: float = Field(
        8.0, gt=0, le=180, description="How far a head turns in 1/15 s. The paper has 20."
    )

    @field_validator("views", mode="before")
    @classmethod
    def _ignore_case(cls, views: object) -> object:
        return views.strip().lower() if isinstance(views, str) else views


class Orientation:
    """Fuses the views of each track into its yaw, its pitch and its trunk's yaw."""

    def __init__(self, settings: FusionSettings) -> None:
        self._combine = bayes.product_of_views if settings.views == "product" else bayes.mean_of_views
        self._turn_sigma_deg = settings.turn_sigma_deg
        self._keys: Ints = np.empty(0, int)
        self.belief = bayes.uniform(0)
        self.pitch_deg: Floats = np.empty(0)
        self.trunk_deg: Floats = np.empty(0)  # as of the last `update_trunk`
        self._trunk: Floats = np.empty((0, 2))

    def estimate(self, frames: Floats) -> tuple[Floats, Floats, Floats]:
        """Each yaw, its sigma and the pitch in the room, from those in the tracks' own `frames`."""
        yaw_deg, sigma_deg = bayes.estimate(self.belief)
        pitch_deg = self.pitch_deg.copy()
        if (tilted := frames[:, 2, 2] < 1).any():
            own_deg = np.nan_to_num(pitch_deg[tilted])
            facing = (direction(yaw_deg[tilted], own_deg)[:, None] @ frames[tilted])[:, 0]
            # The nearer a tilted head comes to facing straight up, the less its yaw means.
            sigma_deg[tilted] /= (np.hypot(facing[:, 0], facing[:, 1]) / np.cos(np.radians(own_deg))).clip(
                1e-3
            )
            yaw_deg[tilted], pitch_deg[tilted] = bearing(facing), elevation(facing) + 0 * pitch_deg[tilted]
        return yaw_deg, np.minimum(sigma_deg, VAGUEST_DEG), pitch_deg

    def predict(self, keys: Ints, elapsed_s: float) -> None:
        """Carry over the tracks with these keys, in this order; a new key starts with no opinion."""
        if keys.tolist() != self._keys.tolist():
            new, old = np.nonzero(keys[:, None] == self._keys)
            belief, pitch_deg = bayes.uniform(len(keys)), np.full(len(keys), np.nan)
            trunk = np.zeros((len(keys), 2))
            belief[new], pitch_deg[new], trunk[new] = self.belief[old], self.pitch_deg[old], self._trunk[old]
            self._keys, self.belief, self.pitch_deg, self._trunk = keys, belief, pitch_deg, trunk
        self.belief = bayes.predict(self.belief, self._turn_sigma_deg * math.sqrt(elapsed_s / FRAME_S))

    def update(self, views: Floats, pitch_deg: Floats, votes: Floats, elapsed_s: float) -> None:
        """All are (tracks, cameras); `views` adds the states of room yaw."""
        self.belief = bayes.update(self.belief, self._combine(views, votes))
        weights = votes * views.max(axis=2) ** 2  # a view that is sure of the yaw sees the head well
        total = weights.sum(axis=1)
        measured_deg = np.divide(
            (weights * pitch_deg).sum(axis=1), total, self.pitch_deg.copy(), where=total > 0
        )
        kept_deg = (self.pitch_deg - measured_deg) * math.exp(-elapsed_s / PITCH_LAG_S)
        self.pitch_deg = np.where(np.isnan(kept_deg), measured_deg, measured_deg + kept_deg)

    def update_trunk(self, trunk: Floats, votes: Floats, elapsed_s: float) -> None:
        """`trunk`, (tracks, cameras, 2), are vectors in the room, which are short where a view is unsure."""
        seen = np.einsum("tc,tcx->tx", votes, trunk) / votes.sum(axis=1, keepdims=True).clip(1e-9)
        self._trunk += (
            votes.any(axis=1, keepdims=True) * -math.expm1(-elapsed_s / TRUNK_LAG_S) * (seen - self._trunk)
        )
        self.trunk_deg = np.where(np.hypot(*self._trunk.T) > LEAST_TRUNK, bearing(self._trunk), np.nan)
