"""A detector's contract: what it is given for a picture, and how its answer is read."""

from dataclasses import dataclass

import cv2
import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.columns import Columns
from roomgaze.core.people import POSTURES
from roomgaze.geometry import boxes

# The network answers for cells of 8 px, four to an output pixel: (row, column, channel) within 16 px.
CELL_PX, STRIDE_PX, CELLS = 8, 16, 4
INPUTS = 3
# The channels of the output "head".
IS_HEAD, OFFSET, SIZE = 0, slice(1, 3), 3
HEAD_CHANNELS = 4
# Those of the output "body". Its places are offsets from the cell, as `to_units` gives them.
IS_BODY, BOX, BODY_HEAD, BODY_HEAD_SIZE = 4, slice(5, 9), slice(9, 11), 11
FEET, FEET_SHOWN, POSTURE = slice(12, 14), 14, slice(15, 18)
CHANNELS = 18
OFFSET_UNIT_PX = 2.0
MIDDLE_SIZE_PX, SIZE_STEPS_AN_OCTAVE = 26.0, 4.0

LEAST_HEAD_LOGIT, LEAST_BODY_LOGIT = -0.85, -2.0  # weaker peaks are not reported
UNSEEN_LOGIT = -3.0  # stands for those
MAX_PEAKS = 48  # of each kind, in one picture


@dataclass(frozen=True)
class Bodies(Columns):
    """People in one picture, in its pixels. Of some only the head was found, and of some all but the head."""

    body_logit: Floats  # (n,)
    head_logit: Floats  # (n,)
    box_px: Floats  # (n, 4)
    head_px: Floats  # (n, 2), also where it is hidden
    head_size_px: Floats  # (n,)
    feet_px: Floats  # (n, 2): the floor between them
    feet_shown: Floats  # (n,) a probability
    posture: Floats  # (n, POSTURES) log probabilities; all 0 where the network does not say


def tone_curve(mean_level: float) -> Floats:
    """The network's input for each of the 256 levels of a picture with this mean, so exposure drops out."""
    relative = np.arange(256, dtype=np.float32) / np.float32(max(mean_level, 8.0))
    return np.asarray(np.minimum(np.sqrt(relative) - 1, 1))


def to_units(offset_px: Floats) -> Floats:
    """Linear near 0 and logarithmic beyond, so that one int8 scale serves small bodies and large."""
    return np.asarray(3 * np.arcsinh(offset_px / 12))


def from_units(units: Floats) -> Floats:
    return np.asarray(12 * np.sinh(units / 3))


def read_heads(output: Floats) -> Bodies:
    """The peaks of the head map in one picture's output (rows, columns, channels)."""
    at_px, cells = _peaks(output, IS_HEAD, LEAST_HEAD_LOGIT)
    head_px, size_px, count = at_px + cells[:, OFFSET] * OFFSET_UNIT_PX, _size_px(cells[:, SIZE]), len(cells)
    return Bodies(
        body_logit=np.full(count, UNSEEN_LOGIT),
        head_logit=cells[:, IS_HEAD],
        box_px=boxes.around(head_px, 0.7 * size_px[:, None]),
        head_px=head_px,
        head_size_px=size_px,
        feet_px=head_px,
        feet_shown=np.zeros(count),
        posture=np.zeros((count, len(POSTURES))),
    )


def read_bodies(output: Floats) -> Bodies:
    """The peaks of the body map, if the network has one."""
    if output.shape[2] < CELLS * POSTURE.stop:
        output = np.full((1, 1, CELLS * CHANNELS), UNSEEN_LOGIT)
    at_px, cells = _peaks(output, IS_BODY, LEAST_BODY_LOGIT)
    return Bodies(
        body_logit=cells[:, IS_BODY],
        head_logit=np.full(len(cells), UNSEEN_LOGIT),
        box_px=np.tile(at_px, 2) + from_units(cells[:, BOX]),
        head_px=at_px + from_units(cells[:, BODY_HEAD]),
        head_size_px=_size_px(cells[:, BODY_HEAD_SIZE]),
        feet_px=at_px + from_units(cells[:, FEET]),
        feet_shown=1 / (1 + np.exp(-cells[:, FEET_SHOWN])),
        posture=cells[:, POSTURE] - np.logaddexp.reduce(cells[:, POSTURE], axis=1, keepdims=True),
    )


def _peaks(output: Floats, channel: int, least: float) -> tuple[Floats, Floats]:
    """The centres (n, 2) and the channels (n, channels) of the cells that no neighbour outscores."""
    rows, columns, _ = output.shape
    cells = output.reshape(rows, columns, 2, 2, -1).swapaxes(1, 2).reshape(2 * rows, 2 * columns, -1)
    logit = np.ascontiguousarray(cells[..., channel])
    y, x = np.nonzero((logit >= least) & (logit == cv2.dilate(logit, np.ones((3, 3), np.uint8))))
    best = np.argsort(-logit[y, x])[:MAX_PEAKS]
    return (np.column_stack([x, y])[best] + 0.5) * CELL_PX - 0.5, cells[y[best], x[best]].astype(float)


def _size_px(units: Floats) -> Floats:
    return np.asarray(MIDDLE_SIZE_PX * 2 ** (units / SIZE_STEPS_AN_OCTAVE))
