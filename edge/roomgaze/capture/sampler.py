"""Which of a camera's pictures to judge, since judging one costs as much as decoding it."""

import math

import cv2
import numpy as np

from roomgaze.capture.view_watch import LOOK_S
from roomgaze.core.frame import Frame

GRID = 12, 9  # of samples
JUMP = 0.1  # of their brightness; those who move about a real room seldom change as much


class Sampler:
    """Picks a picture every `LOOK_S`, and at once any that is plainly unlike the last one picked."""

    def __init__(self) -> None:
        self._picked_s, self._pixels = -math.inf, np.zeros((*GRID[::-1], 3), np.uint8)

    def picks(self, frame: Frame) -> bool:
        pixels = cv2.resize(frame.image, GRID)
        if frame.time_s - self._picked_s < LOOK_S and (
            cv2.norm(pixels, self._pixels, cv2.NORM_L1 | cv2.NORM_RELATIVE) < JUMP
        ):
            return False
        self._picked_s, self._pixels = frame.time_s, pixels
        return True
