"""Finds heads in a whole picture, from any side."""

from dataclasses import dataclass

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.geometry.camera import Camera
from roomgaze.perception.vision.tflite import Network

# The network answers for cells of 8 px, four to an output pixel: (row, column, channel) within 16 px.
CELL_PX, STRIDE_PX = 8, 16
IS_HEAD, OFFSET, SIZE = 0, slice(1, 3), 3
CHANNELS = 4
INPUTS, OUTPUTS = 3, 4 * CHANNELS
OFFSET_UNIT_PX = 2.0
MIDDLE_SIZE_PX, SIZE_STEPS_AN_OCTAVE = 26.0, 4.0

AREA_PX = 640 * 480  # larger pictures are reduced to this
SCALES = (1.0, 1 / 3)  # the network knows heads of 10 to 70 px; the second pass finds close ones
MIN_SCORE = 0.3
MAX_HEADS = 32  # in one picture


@dataclass(frozen=True)
class Detections:
    """Heads in one picture, best first, in the calibrated camera's pixels."""

    center_px: Floats  # (n, 2)
    size_px: Floats  # (n,)
    score: Floats  # (n,)


def tone_curve(mean_level: float) -> Floats:
    """The network's input for each of the 256 levels of a picture with this mean, so exposure drops out."""
    relative = np.arange(256, dtype=np.float32) / np.float32(max(mean_level, 8.0))
    return np.asarray(np.minimum(np.sqrt(relative) - 1, 1))


class Detector:
    """One camera's detector. It turns the pictures of a camera on its side, or upside down, upright."""

    def __init__(self, network: Network, camera: Camera) -> None:
        down_x, down_y = -camera.rotation[:2, 2]
        turns = round(np.arctan2(down_x, down_y) / (np.pi / 2)) % 4
        self._turn = (None, cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)[turns]
        self._unturn = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), turns)
        self._calibrated_px = np.array([camera.width, camera.height])
        reduced_px = self._calibrated_px * np.sqrt(AREA_PX / self._calibrated_px.prod())
        sizes = (np.ceil(reduced_px * scale / STRIDE_PX - 0.5).clip(1) * STRIDE_PX for scale in SCALES)
        self._passes = [(network.twin(), (int(width), int(height))) for width, height in sizes]

    def __call__(self, image: Image) -> Detections:
        curve = tone_curve(sum(cv2.mean(image[::8])) / 3)
        found = []
        for network, size in self._passes:
            image = _resized(image, size)
            upright = image if self._turn is None else cv2.rotate(image, self._turn)
            toned = cv2.LUT(upright, network.quantize(curve))
            center_px, size_px, score = decode(network.run(toned[None])[0])
            from_middle = (center_px - (np.array(upright.shape[1::-1]) - 1) / 2) @ self._unturn
            zoom = self._calibrated_px / size
            center_px = from_middle * zoom + (self._calibrated_px - 1) / 2
            found.append(np.column_stack([center_px, size_px * zoom.mean(), score]))
        return _distinct(np.concatenate(found))


def decode(output: Floats) -> tuple[Floats, Floats, Floats]:
    """The centres, sizes and scores of the peaks in one picture's output (rows, columns, OUTPUTS)."""
    rows, columns, _ = output.shape
    cells = (
        output.reshape(rows, columns, 2, 2, CHANNELS).swapaxes(1, 2).reshape(2 * rows, 2 * columns, CHANNELS)
    )
    score = 1 / (1 + np.exp(-cells[..., IS_HEAD]))
    y, x = np.nonzero((score >= MIN_SCORE) & (score == cv2.dilate(score, np.ones((3, 3), np.uint8))))
    center_px = (np.column_stack([x, y]) + 0.5) * CELL_PX - 0.5 + cells[y, x, OFFSET] * OFFSET_UNIT_PX
    return center_px, MIDDLE_SIZE_PX * 2 ** (cells[y, x, SIZE] / SIZE_STEPS_AN_OCTAVE), score[y, x]


def _resized(image: Image, size: tuple[int, int]) -> Image:
    """Averaging by a whole factor, then a linear step, is several times faster than one averaging step."""
    if (factor := round(image.shape[1] / size[0])) > 1:
        averaged = cv2.blur(image, (factor, factor), anchor=(0, 0))
        image = cv2.resize(averaged, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_NEAREST)
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def _distinct(heads: Floats) -> Detections:
    """Of rows (x, y, size, score), those whose centre is not inside a better head."""
    heads = heads[np.argsort(-heads[:, 3])[: 2 * MAX_HEADS]]
    apart_px = np.linalg.norm(heads[:, None, :2] - heads[:, :2], axis=2)
    heads = heads[~np.tril(apart_px < 0.45 * heads[:, 2], -1).any(axis=1)][:MAX_HEADS]
    return Detections(heads[:, :2], heads[:, 2], heads[:, 3])
