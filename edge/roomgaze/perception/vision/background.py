"""What a fixed camera usually shows, and what has changed. It is kept in memory alone, as a thumbnail."""

import math

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.geometry.camera import Camera

AREA_PX = 128 * 96
PERIOD_S = 0.18  # between updates: long enough for a slow movement to show
MEMORY_S = 20.0  # the time constant of its means and variances
NOISE, DEVIATIONS = 0.02, 2.5  # a change is this many deviations, none of which is under the noise
GRAIN = 3.0  # a movement is this many times the step that four in five pixels stay under: night is noisy
RELIT_SHARE = 0.25  # where more of the room changes at once, the light or the camera's mode has changed
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 20)  # the offset keeps noise in the dark small


class Background:
    """One Gaussian for each pixel's log brightness. A screen, a clock or a fan earns a wide one."""

    def __init__(self, camera: Camera) -> None:
        zoom = math.sqrt(AREA_PX / (camera.width * camera.height))
        self._size = round(camera.width * zoom), round(camera.height * zoom)
        self._zoom = np.tile(np.divide(self._size, (camera.width, camera.height)), 2)
        self._mean = self._variance = self._last = np.zeros(self._size[::-1], np.float32)
        self._foreground = self._moved = np.zeros(self._size[::-1], bool)
        self._time_s = -math.inf
        self.age_s = 0.0  # how long it has been watched
        self.stir = 0.0  # the share of the picture that has just moved, apart from the people in it

    def is_due(self, time_s: float) -> bool:
        return time_s - self._time_s > PERIOD_S

    def update(self, time_s: float, image: Image, people_px: Floats) -> None:
        """Nothing is learnt inside the boxes (n, 4) of people, so that they never become background."""
        large = cv2.resize(image, (3 * self._size[0], 3 * self._size[1]))
        grey = cv2.resize(cv2.cvtColor(large, cv2.COLOR_BGR2GRAY), self._size, interpolation=cv2.INTER_AREA)
        now, elapsed_s, self._time_s = cv2.LUT(grey, _LOG_LEVELS), time_s - self._time_s, time_s
        if elapsed_s > MEMORY_S:
            self._mean, self._variance, self._last, self.age_s, elapsed_s = now, 0 * now, now, 0.0, 0.0
        step, self._last = now - self._last, now
        limit = DEVIATIONS**2 * np.maximum(self._variance, NOISE**2)
        self._moved = (stepped := np.square(_levelled(step))) > 2 * limit  # both pictures deviate
        free = self._outside(people_px)
        if np.count_nonzero(self._moved & free) > RELIT_SHARE * now.size:  # then what was foreground stays so
            self._mean, self._moved = self._mean + step, np.zeros_like(self._moved)
        self._moved &= stepped > GRAIN**2 * np.quantile(stepped[::4, ::4], 0.8)
        deviation = _levelled(now - self._mean)
        self._foreground = (squared := np.square(deviation)) > limit

        self.age_s += elapsed_s
        rate = free * np.float32(-math.expm1(-elapsed_s / MEMORY_S))
        self._mean, self._variance = (
            self._mean + rate * deviation,
            self._variance + rate * (squared - self._variance),
        )
        self.stir = np.count_nonzero(self._moved & free) / now.size

    def change(self, box_px: Floats, others_px: Floats) -> tuple[float, float]:
        """The shares of a box that are foreground and that have just moved, but for other people's boxes."""
        x0, y0, x1, y1 = self._cells(box_px[None])[0]
        own = self._outside(others_px)[y0:y1, x0:x1]
        count = max(float(np.count_nonzero(own)), own.size / 4, 1)  # a sliver says little
        foreground, moved = (
            np.count_nonzero(each[y0:y1, x0:x1] & own) for each in (self._foreground, self._moved)
        )
        return float(foreground / count), float(moved / count)

    def _outside(self, boxes_px: Floats) -> Bools:
        free = np.ones(self._size[::-1], bool)
        for x0, y0, x1, y1 in self._cells(boxes_px):
            free[y0:y1, x0:x1] = False
        return free

    def _cells(self, boxes_px: Floats) -> list[list[int]]:
        return list((boxes_px * self._zoom + (0, 0, 1, 1)).clip(0, AREA_PX).astype(int).tolist())


def _levelled(difference: Image) -> Floats:
    """Without a change of gain, which is the same everywhere."""
    return np.asarray(difference - np.median(difference[::4, ::4]))
