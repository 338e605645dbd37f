"""Where a person's body is at each frame, as they walk, sit down and get up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from roomgaze.core.arrays import Floats
from roomgaze.geometry.angles import bearing, wrap

STRIDE_M = 1.25  # two steps
SIT_S, TURN_S = 1.2, 0.4
ROUNDING_S = 0.22  # of corners, starts and stops


@dataclass(frozen=True)
class Movement:
    """Arrays over frames."""

    place_m: Floats  # (frames, 2)
    body_yaw_deg: Floats
    seated: Floats
    lying: Floats
    stride: Floats
    speed_m_s: Floats


class Itinerary:
    """A person's plan, built leg by leg. Before it and after it they keep still."""

    def __init__(self, place_m: Floats, yaw_deg: float, seated: bool = False) -> None:
        self._keys = [(0.0, float(place_m[0]), float(place_m[1]), yaw_deg, float(seated), 0.0)]

    @property
    def end_s(self) -> float:
        return self._keys[-1][0]

    @property
    def place_m(self) -> Floats:
        return np.array(self._keys[-1][1:3])

    def wait_until(self, time_s: float) -> Self:
        return self._then(max(time_s - self.end_s, 0.0))

    def walk(self, waypoints_m: Floats, speed_m_s: float) -> Self:
        for waypoint_m in waypoints_m:
            leg_m = waypoint_m - self.place_m
            self._then(0.0, yaw_deg=float(bearing(leg_m)))._then(
                float(np.hypot(*leg_m)) / speed_m_s, waypoint_m
            )
        return self

    def turn(self, yaw_deg: float) -> Self:
        return self._then(TURN_S, yaw_deg=yaw_deg)

    def sit(self) -> Self:
        return self._then(SIT_S, seated=1.0)

    def rise(self) -> Self:
        return self._then(SIT_S, seated=0.0)

    def lie(self) -> Self:
        """From sitting. The legs stay a little bent."""
        return self._then(SIT_S, seated=0.3, lying=1.0)

    def sit_up(self) -> Self:
        return self._then(SIT_S, seated=1.0, lying=0.0)

    def movement(self, frames: int, fps: float) -> Movement:
        times_s, *columns = np.array(self._keys).T
        exact = [np.interp(np.arange(frames) / fps, times_s, column) for column in columns]
        x, y, yaw_deg, seated, lying = gaussian_filter1d(exact, ROUNDING_S * fps, mode="nearest")
        step_m = np.hypot(np.gradient(x), np.gradient(y))
        stride = np.sin(2 * np.pi * step_m.cumsum() / STRIDE_M) * np.minimum(step_m * fps, 1.0)
        return Movement(np.column_stack([x, y]), yaw_deg % 360, seated, lying, stride, step_m * fps)

    def _then(
        self,
        lasting_s: float,
        place_m: Floats | None = None,
        yaw_deg: float | None = None,
        seated: float | None = None,
        lying: float | None = None,
    ) -> Self:
        time_s, x, y, was_deg, was_seated, was_lying = self._keys[-1]
        x, y = (x, y) if place_m is None else place_m
        turn_deg = 0.0 if yaw_deg is None else float(wrap(yaw_deg - was_deg))
        stance = was_seated if seated is None else seated, was_lying if lying is None else lying
        self._keys.append((time_s + lasting_s + 1e-6, x, y, was_deg + turn_deg, *stance))
        return self
