"""The small grey copy of a picture, by which a camera is judged and its background is kept."""

import cv2

from roomgaze.core.arrays import Image

WIDTH_PX, HEIGHT_PX = 128, 96  # whatever the picture's shape, so a squeezed stream looks like the whole one
CELL_PX = 4
LOOK_S = 0.5  # a beat of the clock, in which each camera gets at least one look
MARGIN_PX = 12  # at the top and at the bottom, where cameras and recorders print their clock and name


def thumbnail(image: Image) -> Image:
    """Each pixel is the mean of 16 samples, which costs far less than that of all."""
    sampled = cv2.cvtColor(cv2.resize(image, (2 * WIDTH_PX, 2 * HEIGHT_PX)), cv2.COLOR_BGR2GRAY)
    return cv2.resize(sampled, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA)
