"""Which of a camera's pictures to judge, since judging one costs as much as decoding it."""

import cv2
import numpy as np

from roomgaze.core.arrays import Image
from roomgaze.core.frame import Frame
from roomgaze.core.thumbnail import LOOK_S

GRID = 12, 9  # of samples
JUMP = 0.1  # of their brightness; those who move about a real room seldom change as much


class Sampler:
    """Picks the first picture of each beat, and at once any that is plainly unlike the last one picked."""

    def __init__(self) -> None:
        self._beat: float | None = None
        self._samples: Image = np.zeros((*GRID[::-1], 3), np.uint8)

    def picks(self, frame: Frame) -> bool:
        beat, samples = frame.time_s // LOOK_S, cv2.resize(frame.image, GRID)
        if beat == self._beat and cv2.norm(samples, self._samples, cv2.NORM_L1 | cv2.NORM_RELATIVE) < JUMP:
            return False
        self._beat, self._samples = beat, samples
        return True
