"""Differences between two thumbnails of one view, whatever the camera's gain and grain."""

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.thumbnail import HEIGHT_PX, WIDTH_PX
from roomgaze.geometry.camera import Camera

GRAIN = 3.0  # a movement is this many times the step that four in five pixels stay under: night is noisy
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 20)  # the offset keeps noise in the dark small


def log_brightness(thumbnail: Image) -> Floats:
    return np.asarray(cv2.LUT(thumbnail, _LOG_LEVELS))


def levelled(difference: Floats) -> Floats:
    """Without a change of gain, which is the same everywhere."""
    return difference - quantile(difference, 0.5)


def grain(squared: Floats) -> float:
    """The largest of these squared differences that may be noise."""
    return GRAIN**2 * quantile(squared, 0.8)


def quantile(picture: Floats, share: float) -> float:
    """Of a sample of its pixels, in a tenth of the time of `np.quantile`."""
    sample = picture[::4, ::4].flatten()
    sample.partition(rank := round(share * (len(sample) - 1)))
    return float(sample[rank])


def regions(boxes_px: Floats, camera: Camera) -> list[tuple[slice, slice]]:
    """The part of a thumbnail in each of the boxes (n, 4) of a camera's picture."""
    zoom = (WIDTH_PX / camera.width, HEIGHT_PX / camera.height) * 2
    corners = np.maximum(boxes_px * zoom + (0, 0, 1, 1), 0).astype(int).tolist()
    return [(slice(y0, y1), slice(x0, x1)) for x0, y0, x1, y1 in corners]
