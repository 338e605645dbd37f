"""A calibration board: finding it in a picture, and printing it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError

MARKER_SHARE = 0.75  # of a square's side
MIN_CORNERS = 8
PAPERS_MM = {"A4": (297, 210), "A3": (420, 297), "A2": (594, 420), "A1": (841, 594), "A0": (1189, 841)}
MARGIN_MM, PX_A_MM = 10, 10
DICTIONARIES = {name[5:]: code for name, code in vars(cv2.aruco).items() if name.startswith("DICT_")}


class BoardCorners(NamedTuple):
    """The corners found in one picture: where each is on the board, and in the picture."""

    board_m: Floats  # (n, 3), with z out of the printed side
    pixels: Floats  # (n, 2)


@dataclass(frozen=True)
class Board:
    """A checkerboard or a ChArUco board."""

    corners: tuple[int, int]  # inner ones, where four squares meet: along a row, and down a column
    square_m: float
    dictionary: str | None = None  # of a ChArUco board's markers

    def __post_init__(self) -> None:
        if self.dictionary and self.dictionary not in DICTIONARIES:
            raise InputError(
                f"--charuco {self.dictionary}: no such dictionary. Give one like 4X4_50 or 5X5_1000."
            )
        if not 3 <= min(self.corners) <= max(self.corners) <= 40:
            raise InputError("--corners: count the inner corners, where four squares meet: 3 to 40 each way.")

    @property
    def has_one_way_up(self) -> bool:
        return bool(self.dictionary) or sum(self.corners) % 2 == 1

    def find(self, picture: Image) -> BoardCorners | None:
        grey, (columns, rows) = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), self.corners
        y, x = np.divmod(np.arange(columns * rows), columns)
        board_m = self.square_m * np.column_stack([x, -y, 0 * x])
        if self.dictionary:
            pixels, ids, _, _ = cv2.aruco.CharucoDetector(self._charuco()).detectBoard(grey)
            if ids is None or len(ids) < MIN_CORNERS or np.ptp(board_m[ids.ravel(), :2], axis=0).min() == 0:
                return None
            return BoardCorners(board_m[ids.ravel()], np.asarray(pixels, float).reshape(-1, 2))
        found, pixels = cv2.findChessboardCorners(grey, self.corners)
        if not found:
            return None
        grid = np.asarray(pixels, float).reshape(rows, columns, 2)
        spacing_px = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
        reach = (max(round(0.3 * spacing_px), 2),) * 2
        pixels = cv2.cornerSubPix(grey, pixels, reach, (-1, -1), (cv2.TERM_CRITERIA_COUNT, 30, 0))
        return BoardCorners(
            board_m, _in_order(np.asarray(pixels, float).reshape(grid.shape), grey).reshape(-1, 2)
        )

    def picture(self, square_px: int) -> Image:
        columns, rows = np.add(self.corners, 1).tolist()
        if self.dictionary:
            return self._charuco().generateImage((columns * square_px, rows * square_px))
        return np.kron(
            np.indices((rows, columns)).sum(axis=0) % 2, np.full((square_px, square_px), 255, np.uint8)
        ).astype(np.uint8)

    def write_pdf(self, path: Path) -> str:
        """Write the board on the smallest paper that it fits, and return that paper's name."""
        square_px = round(1000 * self.square_m * PX_A_MM)
        needed_mm = sorted(np.add(self.corners, 1) * square_px / PX_A_MM + 2 * MARGIN_MM, reverse=True)
        paper = next((name for name, size in PAPERS_MM.items() if np.less_equal(needed_mm, size).all()), None)
        if paper is None:
            raise InputError(
                "this board is larger than A0 paper. Give fewer --corners, or a smaller --square-mm."
            )
        squares = self.picture(square_px)
        drawing = PIL.Image.fromarray(np.rot90(squares, int(squares.shape[0] > squares.shape[1])))
        width, height = PAPERS_MM[paper]
        page = PIL.Image.new("1", (width * PX_A_MM, height * PX_A_MM), 1)
        page.paste(drawing, ((page.width - drawing.width) // 2, (page.height - drawing.height) // 2))
        try:
            page.save(path, "PDF", resolution=25.4 * PX_A_MM)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None
        return paper

    def _charuco(self) -> cv2.aruco.CharucoBoard:
        markers = cv2.aruco.getPredefinedDictionary(DICTIONARIES[self.dictionary or ""])
        squares = np.add(self.corners, 1).tolist()
        if len(markers.bytesList) < squares[0] * squares[1] // 2:
            raise InputError(
                f"--charuco {self.dictionary}: too few markers for this board. Give a larger one."
            )
        return cv2.aruco.CharucoBoard(squares, self.square_m, MARKER_SHARE * self.square_m, markers)


def _in_order(grid: Floats, grey: Image) -> Floats:
    """BoardCorners (rows, columns, 2) as one reads a page, from a dark square if either end has one."""
    (ax, ay), (bx, by) = grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]
    grid = grid if ax * by > ay * bx else grid[::-1]
    x, y = np.rint((grid[:-1, :-1] + grid[1:, 1:]) / 2).astype(int).transpose(2, 0, 1)
    odd = np.indices(x.shape).sum(axis=0) % 2 == 1
    return grid if grey[y, x][~odd].mean() < grey[y, x][odd].mean() else grid[::-1, ::-1]
