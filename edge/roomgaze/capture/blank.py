"""Whether a picture shows anything: a covered lens, a dark sensor's noise and a recorder's card do not."""

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.thumbnail import CELL_PX, MARGIN_PX

BLACK_LEVEL = 16  # of 255: video's black
LIT_SHARE = 0.05
# On the demo at an eighth of its light, 7 to 15 of the 16 rows of cells have detail; on noise, none has.
FAINTEST_LEVELS = 1.0  # of a cell against its neighbours
NOISE_FACTOR = 4.0  # times the same contrast of single pixels in the picture's flattest quarter
MIN_DETAILED_ROWS = 7  # more than a line of large text, such as "NO SIGNAL"


def is_blank(thumbnail: Image) -> bool:
    """Noise averages out over a cell, and a glow through a cover is smooth. A room's edges are neither."""
    grey = thumbnail[MARGIN_PX:-MARGIN_PX].astype(np.float32)
    if np.count_nonzero(grey > BLACK_LEVEL) < LIT_SHARE * grey.size:
        return True
    fine = _contrast(grey)[::2, ::2].ravel()
    noise = np.partition(fine, len(fine) // 4)[len(fine) // 4]
    cells = cv2.resize(grey, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)
    detailed = _contrast(cells) > max(FAINTEST_LEVELS, NOISE_FACTOR * noise)
    return bool(np.count_nonzero(detailed.sum(axis=1) >= 2) < MIN_DETAILED_ROWS)


def _contrast(grey: Image) -> Floats:
    return np.asarray(cv2.absdiff(grey, cv2.blur(grey, (3, 3)))[1:-1, 1:-1])
