"""A view's fingerprint: which way its edges run in each of 32 by 18 cells, and nothing of its brightness.

Edges keep their direction by day, by lamplight and in infrared. A cell is about as large as a head.
The limits are from 45 photos of rooms (COCO's training set), relit, rearranged, shifted and rolled.
"""

from collections.abc import Iterator
from typing import Literal, TypeAlias

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.thumbnail import CELL_PX, HEIGHT_PX, MARGIN_PX, WIDTH_PX

Change: TypeAlias = Literal["moved", "cropped"]

CELLS = np.s_[MARGIN_PX + CELL_PX // 2 : -MARGIN_PX : CELL_PX, CELL_PX // 2 :: CELL_PX]
REACH_PX = 32  # of the search for a shift: a quarter of the picture's width
KNOCK_PX = 2  # the least shift that counts: 1.2° at 75°, or 8 cm at 4 m
ROLLS_DEG = (-12, -6, -3, 3, 6, 12, 180)
FLIPS = ((-1, 1), (1, -1))
ZOOMS = ((4 / 3, 1), (1, 4 / 3), (3 / 4, 1), (1, 3 / 4), (1.1, 1.1), (0.9, 0.9))

SURE = 0.85  # no shift of KNOCK_PX left a likeness above 0.79
UNKNOWN = 0.17  # another room reached 0.08; the same one, rearranged and by night, kept 0.20 or more
BETTER = 0.12  # a shift of KNOCK_PX fitted better than none by 0.17 or more
MAX_TILES_IN_PLACE = 2  # of 12: furniture leaves some of the picture where it was, and a knock none


def fingerprint_of(thumbnail: Image) -> Floats:
    """Shape (18, 32, 2), from -1 to 1."""
    return _edges(thumbnail)[CELLS].clip(-1, 1)


def likeness(one: Floats, other: Floats) -> float:
    """The correlation of two fingerprints: 1 for the same picture, and near 0 for unrelated ones."""
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))


def is_unmoved(before: Image, now: Image) -> bool:
    """Whether two thumbnails differ by under half of what the least knock would make them. It is cheap."""
    a, b, k = before[MARGIN_PX:-MARGIN_PX], now[MARGIN_PX:-MARGIN_PX], KNOCK_PX
    knocked = min(cv2.norm(a[k:], a[:-k], cv2.NORM_L1), cv2.norm(a[:, k:], a[:, :-k], cv2.NORM_L1))
    return cv2.norm(a, b, cv2.NORM_L1) < knocked / 2


def change_of_view(known: Floats, thumbnail: Image) -> Change | None:
    """How the view has changed: it fits better all over once a change is undone, or not at all."""
    if (as_it_is := likeness(known, seen := fingerprint_of(thumbnail))) > SURE:
        return None
    change, undone = max(_undone(known, thumbnail), key=lambda each: likeness(known, each[1]))
    in_place = _by_tile(known, seen) > _by_tile(known, undone) + BETTER
    if likeness(known, undone) > max(as_it_is, UNKNOWN) + BETTER and in_place.sum() <= MAX_TILES_IN_PLACE:
        return change
    return "moved" if as_it_is < UNKNOWN else None


def _edges(thumbnail: Image) -> Floats:
    """The structure tensor round each pixel, (height, width, 2), as a vector at twice the edges' angle."""
    grey = np.sqrt(thumbnail, dtype=np.float32)  # evens out a sensor's noise
    x, y = cv2.Scharr(grey, -1, 1, 0), cv2.Scharr(grey, -1, 0, 1)
    xx, yy, xy = (cv2.GaussianBlur(each, (7, 7), CELL_PX / 3) for each in (x * x, y * y, 2 * x * y))
    energy = xx + yy
    energy += np.median(energy[CELLS]) + 1e-3
    direction = cv2.merge([(xx - yy) / energy, xy / energy])
    # Less the wider trend, such as upright walls, which all rooms have in common.
    return np.asarray(direction - cv2.blur(direction, (4 * CELL_PX + 1,) * 2))


def _undone(known: Floats, thumbnail: Image) -> Iterator[tuple[Change, Floats]]:
    """The picture's fingerprint after the best shift, and after each roll, flip and zoom."""
    comb = np.zeros((HEIGHT_PX, WIDTH_PX, 2), np.float32)
    comb[CELLS] = known
    padded = np.pad(_edges(thumbnail), [(REACH_PX, REACH_PX), (REACH_PX, REACH_PX), (0, 0)])
    fits = cv2.matchTemplate(padded, comb, cv2.TM_CCORR)
    near = slice(REACH_PX - KNOCK_PX + 1, REACH_PX + KNOCK_PX)
    fits[near, near] = fits.min()
    x, y = cv2.minMaxLoc(fits)[3]
    yield "moved", padded[y : y + HEIGHT_PX, x : x + WIDTH_PX][CELLS]
    for roll_deg in ROLLS_DEG:
        yield (
            "moved",
            _warped(thumbnail, np.array(cv2.getRotationMatrix2D((0, 0), roll_deg, 1)[:, :2], float)),
        )
    for factors in FLIPS + ZOOMS:
        yield "moved" if factors in FLIPS else "cropped", _warped(thumbnail, np.diag(factors))


def _warped(thumbnail: Image, linear: Floats) -> Floats:
    middle = np.array([WIDTH_PX - 1, HEIGHT_PX - 1]) / 2
    affine = np.column_stack([linear, middle - linear @ middle])
    return fingerprint_of(
        cv2.warpAffine(thumbnail, affine, (WIDTH_PX, HEIGHT_PX), borderMode=cv2.BORDER_REPLICATE)
    )


def _by_tile(one: Floats, other: Floats) -> Floats:
    """The likeness in each of 4 by 3 parts of the picture."""
    tiles = (each.reshape(3, 6, 4, -1).swapaxes(1, 2).reshape(12, -1) for each in (one, other))
    return np.array(list(map(likeness, *tiles)))
