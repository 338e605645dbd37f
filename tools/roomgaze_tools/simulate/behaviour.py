"""How a simulated head follows its owner's gaze.

This shares no code with the focus models that it tests, and does things that they do
not expect: the eyes cover small turns alone, each look differs, the neck has a limit, chairs swivel.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.signal import lfilter

from roomgaze.core.arrays import Floats, Ints
from roomgaze.geometry.angles import wrap

EYES_ALONE_DEG = 10.0  # turns well under this barely move the head
NECK_LIMIT_DEG = 75.0  # beyond it, the shoulders come along
SHARE_SIGMA = 0.07  # from one look to the next
SWAY_S = 1.5  # correlation time
SWIVEL_S = 20.0  # how slowly the trunk settles towards where its owner has been looking


@dataclass(frozen=True)
class Habit:
    """One person's way of looking."""

    yaw_share: float  # of a turn from the trunk's direction, the part that the head makes
    pitch_share: float
    yaw_offset_deg: float
    pitch_offset_deg: float
    lag_s: float  # the time constant with which the head follows the eyes
    sway_deg: float
    swivel: float  # of a lasting turn, the part that the trunk takes over

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        return cls(
            yaw_share=rng.uniform(0.4, 0.95),
            pitch_share=rng.uniform(0.4, 0.8),
            yaw_offset_deg=rng.uniform(-8.0, 8.0),
            pitch_offset_deg=rng.uniform(-6.0, 6.0),
            lag_s=rng.uniform(0.08, 0.2),
            sway_deg=rng.uniform(2.0, 5.0),
            swivel=rng.uniform(0.0, 0.3),
        )

    def head_angles(
        self,
        body_yaw_deg: Floats,
        gaze_yaw_deg: Floats,
        gaze_pitch_deg: Floats,
        look: Ints,
        fps: float,
        rng: np.random.Generator,
    ) -> tuple[Floats, Floats]:
        """The head's room yaw and pitch. All arrays are (frames,); `look` numbers the looks from 0."""
        turn_deg = wrap(gaze_yaw_deg - body_yaw_deg)
        trunk_deg = self.swivel * follow(turn_deg, SWIVEL_S * fps, start=0.0)
        turn_deg = turn_deg - trunk_deg
        share = np.minimum(self.yaw_share + rng.normal(0.0, SHARE_SIGMA, look.max() + 1)[look], 1.0)
        neck_deg = share * turn_deg * np.tanh(np.abs(turn_deg) / EYES_ALONE_DEG)
        shoulders_deg = (1 - share) * (turn_deg - np.clip(turn_deg, -NECK_LIMIT_DEG, NECK_LIMIT_DEG))
        aim_deg = np.unwrap(body_yaw_deg, period=360) + trunk_deg + shoulders_deg + neck_deg

        lag = self.lag_s * fps
        sway_deg = self.sway_deg * wander((2, len(look)), SWAY_S * fps, rng)
        yaw_deg = follow(aim_deg, lag, aim_deg[0]) + self.yaw_offset_deg + sway_deg[0]
        pitch_deg = follow(self.pitch_share * gaze_pitch_deg, lag, 0.0) + self.pitch_offset_deg + sway_deg[1]
        return yaw_deg % 360.0, pitch_deg


def follow(goal: Floats, frames: float, start: float) -> Floats:
    """A first-order lag behind `goal`, with a time constant of `frames`."""
    keep = np.exp(-1.0 / frames)
    return np.asarray(lfilter([1 - keep], [1, -keep], goal - start) + start)


def wander(shape: tuple[int, ...], frames: float, rng: np.random.Generator) -> Floats:
    """Noise of unit variance that is correlated over `frames` along the last axis."""
    keep = np.exp(-1.0 / frames)
    return np.asarray(lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.standard_normal(shape)))
