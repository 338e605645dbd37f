"""Smooth shapes at fractional pixels. A shape with an unknown (NaN) point is left out."""

from functools import lru_cache
from typing import TypeAlias

import cv2
import numpy as np
from anyascii import anyascii
from numpy.typing import ArrayLike

from roomgaze.core.arrays import Floats, Image

Colour: TypeAlias = tuple[int, int, int]  # blue, green, red

BACKGROUND: Colour = (30, 24, 20)
MUTED: Colour = (170, 156, 146)
WHITE: Colour = (245, 242, 240)
ZONE: Colour = (175, 190, 120)
_PEOPLE: tuple[Colour, ...] = (
    (255, 195, 70),
    (60, 170, 255),
    (130, 225, 100),
    (200, 130, 255),
    (90, 235, 245),
    (255, 150, 175),
    (115, 115, 255),
    (215, 230, 110),
)
_SHIFT = 4  # OpenCV takes fractional pixels as fixed-point numbers with this many binary places
_ONE = 2**_SHIFT
_FAR_PX = 1e5
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def person_colour(person: int) -> Colour:
    return _PEOPLE[(person - 1) % len(_PEOPLE)]


def dimmed(colour: Colour, share: float) -> Colour:
    blue, green, red = (round(share * c + (1 - share) * b) for c, b in zip(colour, BACKGROUND, strict=True))
    return blue, green, red


class Canvas:
    """Draws shapes and text on an image."""

    def __init__(self, image: Image) -> None:
        self.image = image

    def line(self, points: ArrayLike, colour: Colour, width: int = 1, closed: bool = False) -> None:
        """`points` has the shape (points, 2), or (lines, points, 2)."""
        if (fixed := _fixed(points)) is not None:
            lines = list(fixed.reshape(-1, *fixed.shape[-2:]))
            cv2.polylines(self.image, lines, closed, colour, width, cv2.LINE_AA, _SHIFT)

    def fill(self, points: ArrayLike, colour: Colour) -> None:
        if (fixed := _fixed(points)) is not None:
            cv2.fillPoly(self.image, [fixed], colour, cv2.LINE_AA, _SHIFT)

    def circle(self, centre: Floats, radius: float, colour: Colour, width: int = cv2.FILLED) -> None:
        x, y = centre.tolist()
        if abs(x) + abs(y) + radius < _FAR_PX:
            fixed = round(x * _ONE), round(y * _ONE)
            cv2.circle(self.image, fixed, round(radius * _ONE), colour, width, cv2.LINE_AA, _SHIFT)

    def arrow(self, tail: Floats, tip: Floats, colour: Colour) -> None:
        """Draw an arrow with a dark edge, to stand out on any picture."""
        start, end = complex(*tail.tolist()), complex(*tip.tolist())
        if abs(end - start) > 1:
            along = (end - start) / abs(end - start)
            neck = end - 10 * along
            corners = start, neck, end, neck + 5j * along, neck - 5j * along
            if (fixed := _fixed([(corner.real, corner.imag) for corner in corners])) is not None:
                shaft, head, smooth = [fixed[:2]], [fixed[2:]], (cv2.LINE_AA, _SHIFT)
                cv2.polylines(self.image, shaft, False, BACKGROUND, 4, *smooth)
                cv2.polylines(self.image, head, True, BACKGROUND, 2, *smooth)
                cv2.polylines(self.image, shaft, False, colour, 2, *smooth)
                cv2.fillPoly(self.image, head, colour, *smooth)

    def text(
        self, words: str, at: ArrayLike, colour: Colour, align: float = 0.5, plate: Colour | None = None
    ) -> None:
        """`align` runs from 0, which starts the text at `at`, to 1, which ends it there."""
        x, y = np.asarray(at).tolist()
        if not abs(x) + abs(y) < _FAR_PX:
            return
        (words, width), y = _spelt(words), round(y)
        x = max(4, min(round(x - align * width), self.image.shape[1] - width - 4))
        if plate:
            cv2.rectangle(self.image, (x - 4, y - 9), (x + width + 4, y + 10), plate, cv2.FILLED)
        cv2.putText(self.image, words, (x, y + 5), _FONT, 0.5, colour, 1, cv2.LINE_AA)


@lru_cache
def _spelt(words: str) -> tuple[str, int]:
    """In ASCII, since OpenCV 4 draws nothing else and a hub has no fonts; and its width."""
    letters = anyascii(words)
    return letters, cv2.getTextSize(letters, _FONT, 0.5, 1)[0][0]


def _fixed(points: ArrayLike) -> Image | None:
    scaled = np.multiply(points, _ONE)
    return scaled.round().astype(np.int32) if abs(scaled).max(initial=0) < _FAR_PX * _ONE else None
