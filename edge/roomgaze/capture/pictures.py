"""A stream's pictures, in memory that is used again and again."""

import weakref
from collections import deque

import cv2
import numpy as np

from roomgaze.core.arrays import Image


class PicturePool:
    """The hub maps each large block anew (see `lock_memory`), which costs as much as converting a picture."""

    def __init__(self) -> None:
        self._spare: deque[Image] = deque(maxlen=1)

    def retrieve(self, video: cv2.VideoCapture) -> Image | None:
        """The picture that was last grabbed, in BGR. It stays as it is while it or any view of it is held."""
        converted, pixels = video.retrieve(self._spare.pop() if self._spare else None)
        if not converted:
            return None
        image = np.asarray(pixels.data)  # its views refer to it, and not to `pixels`
        weakref.finalize(image, self._spare.append, pixels)
        return image
