"""A stream's pictures, in memory that is used again and again."""

import mmap
import weakref
from collections import deque

import cv2
import numpy as np

from roomgaze.capture.decoder import declared_size
from roomgaze.core.arrays import Image


class PicturePool:
    """Pictures would leave holes in the heap, and to map each one anew costs as much as to convert it."""

    def __init__(self) -> None:
        self._spare: deque[Image] = deque(maxlen=2)

    def retrieve(self, video: cv2.VideoCapture) -> Image | None:
        """The picture that was last grabbed, in BGR. It stays as it is while it or any view of it is held."""
        spare = self._spare.pop() if self._spare else _mapped(*declared_size(video))
        converted, pixels = video.retrieve(spare)  # into a new array, if the size has changed
        if not converted:
            return None
        image = np.asarray(pixels.data)  # its views refer to it, and not to `pixels`
        weakref.finalize(image, self._spare.append, pixels)
        return image


def _mapped(width: int, height: int) -> Image:
    return np.ndarray((height, width, 3), np.uint8, mmap.mmap(-1, 3 * width * height or 1, mmap.MAP_PRIVATE))
