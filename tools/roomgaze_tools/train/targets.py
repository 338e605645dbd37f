"""What each cell of a detector's output should say about the people in a training patch."""

import numpy as np
from numpy.typing import NDArray

from roomgaze.core.arrays import Floats
from roomgaze.core.people import POSTURES
from roomgaze.geometry.boxes import inside
from roomgaze.perception.vision import maps
from roomgaze_tools.simulate.samples import HIDDEN, SHOWN

PATCH_PX = 192
SMALLEST_HEAD_PX, LARGEST_HEAD_PX, SMALLEST_BODY_PX = 8.0, 80.0, 22.0
_CELLS = PATCH_PX // maps.CELL_PX
_CENTERS_PX = (np.indices((_CELLS, _CELLS))[::-1].reshape(2, -1).T + 0.5) * maps.CELL_PX - 0.5
_NEAREST_PX = 5.7  # no point is further from a cell's centre


def moved_boxes(boxes: Floats, matrix: Floats) -> Floats:
    """Round the ellipses that the boxes hold, since a body does not fill its corners."""
    middle = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:, :2].T + matrix[:, 2]
    half = np.sqrt(np.square((boxes[:, 2:] - boxes[:, :2]) / 2) @ np.square(matrix[:, :2]).T)
    return np.column_stack([middle - half, middle + half])


def moved_figures(figures: NDArray[np.void], matrix: Floats) -> NDArray[np.void]:
    moved = figures.copy()
    moved["box"] = moved_boxes(figures["box"], matrix)
    moved["head"][:, :2] = figures["head"][:, :2] @ matrix[:, :2].T + matrix[:, 2]
    moved["head"][:, 2] *= np.sqrt(abs(np.linalg.det(matrix[:, :2])))
    moved["feet"] = figures["feet"] @ matrix[:, :2].T + matrix[:, 2]
    return moved


def taught_cells(figures: NDArray[np.void], crowds: Floats, posters: Floats) -> tuple[Floats, Floats]:
    """The truth (cells, CHANNELS) in the network's units, and (cells, 2) weights of its head and its body.

    A portrait has a head, but it is nobody's body.
    """
    cells, weights = np.full((_CELLS**2, maps.CHANNELS), np.nan), np.ones((_CELLS**2, 2))
    unsure = np.concatenate([figures["box"][np.isnan(figures["head_shown"])], crowds, posters])
    cells[~inside(_CENTERS_PX, unsure).any(axis=1), maps.IS_HEAD] = 0
    cells[~inside(_CENTERS_PX, crowds).any(axis=1), maps.IS_BODY] = 0
    _teach_heads(cells, weights[:, 0], figures[figures["head_shown"] > HIDDEN])
    _teach_bodies(cells, weights[:, 1], figures)
    return cells, weights


def _teach_heads(cells: Floats, weights: Floats, figures: NDArray[np.void]) -> None:
    centers_px, sizes_px = figures["head"][:, :2], figures["head"][:, 2]
    offsets_px = centers_px - _CENTERS_PX[:, None]
    apart_px = np.hypot(offsets_px[..., 0], offsets_px[..., 1])
    cells[(apart_px < np.maximum(0.42 * sizes_px, 9)).any(axis=1), maps.IS_HEAD] = np.nan
    taught = (figures["head_shown"] > SHOWN) & (sizes_px > SMALLEST_HEAD_PX) & (sizes_px < LARGEST_HEAD_PX)
    cell, head = np.nonzero(
        taught & _in_patch(centers_px) & (apart_px < np.maximum(0.2 * sizes_px, _NEAREST_PX))
    )
    cells[cell, : maps.HEAD_CHANNELS] = np.column_stack(
        [np.ones(len(cell)), offsets_px[cell, head] / maps.OFFSET_UNIT_PX, _size_units(sizes_px[head])]
    )
    weights[cell] = np.minimum(1, 3 / np.bincount(head)[head])


def _teach_bodies(cells: Floats, weights: Floats, figures: NDArray[np.void]) -> None:
    boxes = figures["box"].clip(0, PATCH_PX - 1)
    sizes_px, whole_px = boxes[:, 2:] - boxes[:, :2], figures["box"][:, 2:] - figures["box"][:, :2]
    headed = _in_patch(figures["head"][:, :2])
    taught = figures["plain"] & (sizes_px.max(axis=1) > SMALLEST_BODY_PX)
    taught &= sizes_px.prod(axis=1) > np.where(headed, 0.12, 0.5) * whole_px.prod(axis=1)
    present = sizes_px.min(axis=1) > 2
    offsets_px = (boxes[:, :2] + boxes[:, 2:]) / 2 - _CENTERS_PX[:, None]
    astray = np.linalg.norm(offsets_px / np.maximum(0.14 * sizes_px, _NEAREST_PX), axis=2)  # 1 rims the core
    cells[(present & (astray < np.where(taught, 2.0, 3.0))).any(axis=1), maps.IS_BODY] = np.nan
    if not (taught := taught & present).any():
        return
    astray[:, ~taught] = np.inf
    cell = np.flatnonzero(astray.min(axis=1) < 1.6)  # places are taught a little beyond the core
    body, center_px = astray[cell].argmin(axis=1), _CENTERS_PX[cell]
    core, figure = astray[cell, body] < 1, figures[body]
    feet_shown = np.where(_in_patch(figure["feet"]) | np.isnan(figure["feet"][:, 0]), figure["feet_shown"], 0)
    cells[cell, maps.IS_BODY :] = np.column_stack(
        [
            np.where(core, 1, np.nan),
            maps.to_units(boxes[body] - np.tile(center_px, 2)),
            maps.to_units(figure["head"][:, :2] - center_px).clip(-10, 10),
            _size_units(figure["head"][:, 2]).clip(-10, 10),
            np.where(feet_shown[:, None] == 1, maps.to_units(figure["feet"] - center_px), np.nan),
            feet_shown,
            np.where(
                np.isnan(posture := figure["posture"][:, None]), np.nan, posture == range(len(POSTURES))
            ),
        ]
    )
    # A large body has more cells than a small one, but counts for little more.
    weights[cell] = np.where(core, 1, 0.4) * np.bincount(body, core)[body].clip(1) ** -0.5 * 1.5


def _in_patch(points_px: Floats) -> NDArray[np.bool_]:
    return np.asarray(((points_px > 0) & (points_px < PATCH_PX)).all(axis=1))


def _size_units(size_px: Floats) -> Floats:
    return np.asarray(np.log2(size_px / maps.MIDDLE_SIZE_PX) * maps.SIZE_STEPS_AN_OCTAVE)
