"""What a fixed camera usually shows, and what has changed. It is kept in memory alone, as a thumbnail."""

import math
from collections.abc import Iterable
from itertools import compress

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.core.frame import Frame
from roomgaze.core.thumbnail import HEIGHT_PX, LOOK_S, WIDTH_PX
from roomgaze.geometry.camera import Camera
from roomgaze.perception.vision.change import grain, levelled, log_brightness, regions

PERIOD_S = 0.18  # between updates: long enough for a slow movement to show
MEMORY_S = 20.0  # the time constant of its means and variances
NOISE, DEVIATIONS = 0.022, 2.5  # a change is this many deviations, none of which is under the noise
RELIT_SHARE = 0.25  # where more of the room changes at once, the light or the camera's mode has changed
GLANCE, GLANCE_LEVELS = (40, 30), 16  # the samples, and the change of one of their colours that counts
SHAPE = HEIGHT_PX, WIDTH_PX


class Background:
    """One Gaussian for each pixel's log brightness. A screen, a clock or a fan earns a wide one."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._mean: Floats = np.zeros(SHAPE, np.float32)
        self._variance: Floats = self._mean
        self._last = self._mean
        self._foreground = self._moved = np.zeros(SHAPE, bool)
        self._time_s = -math.inf
        self._samples: Image = np.zeros((*GLANCE[::-1], 3), np.uint8)
        self.age_s = 0.0  # how long it has been watched
        self.stir = 0.0  # the share of the picture that has just moved, apart from the people in it

    def is_due(self, frame: Frame, closely: bool) -> bool:
        """At each beat of the thumbnails and, if it is watched `closely`, when a few samples change."""
        on_beat = frame.time_s // LOOK_S != self._time_s // LOOK_S
        if frame.time_s - self._time_s <= PERIOD_S or not (on_beat or closely):
            return False
        samples, before = cv2.resize(frame.image, GLANCE), self._samples
        if due := on_beat or np.count_nonzero(cv2.absdiff(samples, before) > GLANCE_LEVELS) > 3:
            self._samples = samples
        return bool(due)

    def update(self, time_s: float, thumbnail: Image, people_px: Floats) -> None:
        """Nothing is learnt inside the boxes (n, 4) of people, so that they never become background."""
        now, elapsed_s, self._time_s = log_brightness(thumbnail), time_s - self._time_s, time_s
        if elapsed_s > MEMORY_S:
            self._mean, self._variance, self._last, self.age_s, elapsed_s = now, 0 * now, now, 0.0, 0.0
        step, self._last, free = now - self._last, now, _without(regions(people_px, self._camera))
        limit = DEVIATIONS**2 * np.maximum(self._variance, NOISE**2)
        self._moved = (stepped := np.square(levelled(step))) > 2 * limit  # both pictures deviate
        if np.count_nonzero(self._moved & free) > RELIT_SHARE * now.size:  # then what was foreground stays so
            self._mean, self._moved = self._mean + step, np.zeros(SHAPE, bool)
        self._moved &= stepped > grain(stepped)
        deviation = levelled(now - self._mean)
        self._foreground = (squared := np.square(deviation)) > limit

        self.age_s += elapsed_s
        rate = free * np.float32(-math.expm1(-elapsed_s / MEMORY_S))
        self._mean, self._variance = (
            self._mean + rate * deviation,
            self._variance + rate * (squared - self._variance),
        )
        self.stir = np.count_nonzero(self._moved & free) / now.size

    def change(self, boxes_px: Floats, behind: Bools) -> Floats:
        """(n, 2): the shares of each box that are foreground, and that have just moved.

        Where a box is `behind` another, (n, n), the change is the other's.
        """
        parts, shares = regions(boxes_px, self._camera), []
        for part, others in zip(parts, behind.tolist(), strict=True):
            own = _without(compress(parts, others))[part]
            count = max(float(np.count_nonzero(own)), own.size / 4, 1)  # a sliver says little
            shares += [np.count_nonzero(each[part] & own) / count for each in (self._foreground, self._moved)]
        return np.reshape(shares, (-1, 2))


def _without(parts: Iterable[tuple[slice, slice]]) -> Bools:
    free = np.ones(SHAPE, bool)
    for part in parts:
        free[part] = False
    return free
