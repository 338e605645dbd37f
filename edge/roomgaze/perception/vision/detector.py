"""Finds people in a whole picture: their bodies, and their heads from any side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.geometry import boxes
from roomgaze.geometry.camera import Camera
from roomgaze.perception.vision import maps
from roomgaze.perception.vision.maps import Bodies
from roomgaze.perception.vision.tflite import Network

# The areas to which a picture is resized, by the network's last output: heads alone need more pixels than
# bodies. The second pass finds those who are too close for the first.
AREAS_PX = {"body": (448 * 352, 224 * 176), "head": (640 * 480, 213 * 160)}
SIDE_STEP_PX = 32
HAZE = 0.8  # of the level of a picture's darkest hundredth, which a dusty or flaring lens lifts
CLOSE_PX = 56  # the least box of the second pass, in its pixels; the first does better on smaller ones
SAME_HEAD, OWN_HEAD = 0.45, 0.9  # in head sizes: between two peaks, and from where a body expects its head
SAME_BOX = 0.55  # of intersection over union
_LEVELS = np.arange(256)


@dataclass(frozen=True)
class Detections:
    """Heads in one picture, best first, in the calibrated camera's pixels."""

    center_px: Floats  # (n, 2)
    size_px: Floats  # (n,)
    score: Floats  # (n,)


def last_output(network: Network) -> str:
    return "body" if network.signature[3] >= maps.CELLS * maps.POSTURE.stop else "head"


class Detector:
    """One camera's detector. It turns the pictures of a camera on its side, or upside down, upright."""

    def __init__(self, network: Network, camera: Camera) -> None:
        down_x, down_y = -camera.rotation[:2, 2]
        turns = round(np.arctan2(down_x, down_y) / (np.pi / 2)) % 4
        self._turn = (None, cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)[turns]
        self._unturn = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), turns)
        self._network, self._camera = network, camera
        self._calibrated_px = np.array([camera.width, camera.height])
        shape = self._calibrated_px / camera.matrix.diagonal()[:2]  # with square pixels
        reduced_px = (shape * np.sqrt(area_px / shape.prod()) for area_px in AREAS_PX[last_output(network)])
        sizes = (np.rint(each / SIDE_STEP_PX).clip(1) * SIDE_STEP_PX for each in reduced_px)
        self._sizes = [(int(width), int(height)) for width, height in sizes]

    def heads(self, image: Image) -> Detections:
        heads, _ = self._peaks(self._outputs(image))
        return Detections(heads.head_px, heads.head_size_px, 1 / (1 + np.exp(-heads.head_logit)))

    def people(self, image: Image) -> Bodies:
        return self.read(self._outputs(image))

    def prepare(self, image: Image) -> tuple[list[Image], Image]:
        """The upright picture of each pass, and the table from its levels to the network's input."""
        pictures, counts = [], np.bincount(image[::12, ::12].ravel(), minlength=256)
        for size in self._sizes:
            pictures.append(self.upright(image := _resized(image, size)))
        black = int(HAZE * np.searchsorted(counts.cumsum(), counts.sum() // 100, side="right"))
        curve = maps.tone_curve(float(counts @ _LEVELS / counts.sum()) - black)[(_LEVELS - black).clip(0)]
        return pictures, self._network.quantize(curve)

    def upright(self, image: Image) -> Image:
        return image if self._turn is None else cv2.rotate(image, self._turn)

    def run(self, picture: Image, table: Image) -> Floats:
        """The network's output for a prepared picture, or for a window of one."""
        return np.asarray(self._network.run(cv2.LUT(picture, table)[None])[0])

    def read(self, outputs: Sequence[Floats]) -> Bodies:
        """Each body with its own head, where that was found, and then the heads that no body claims."""
        heads, bodies = self._peaks(outputs)
        apart = np.linalg.norm(bodies.head_px[:, None] - heads.head_px, axis=2) / bodies.head_size_px[:, None]
        unlike = np.abs(np.log(bodies.head_size_px[:, None] / heads.head_size_px))
        cost = np.column_stack([apart + unlike / 2, np.full(len(bodies), OWN_HEAD)])
        body = np.flatnonzero((head := cost.argmin(axis=1)) < len(heads))
        bodies.head_logit[body], bodies.head_px[body] = (
            heads.head_logit[head[body]],
            heads.head_px[head[body]],
        )
        bodies.head_size_px[body] = heads.head_size_px[head[body]]
        kept, unclaimed = (
            _distinct(bodies, boxes.overlap(bodies.box_px) > SAME_BOX),
            np.ones(len(heads) + 1, bool),
        )
        unclaimed[head[kept]] = False
        found = Bodies.join([bodies, heads]).select(np.concatenate([kept, unclaimed[:-1]]))
        # At the rim of a wide lens, its model may give a pixel no ray, or a wrong one.
        back_px = self._camera.project(self._camera.position_m + self._camera.rays(found.head_px))
        return found.select(np.linalg.norm(back_px - found.head_px, axis=1) < found.head_size_px / 4)

    def _outputs(self, image: Image) -> list[Floats]:
        pictures, table = self.prepare(image)
        return [self.run(picture, table) for picture in pictures]

    def _peaks(self, outputs: Sequence[Floats]) -> tuple[Bodies, Bodies]:
        """The distinct heads and all bodies, each best first, in the calibrated camera's pixels."""
        parts = []
        for number, (output, size) in enumerate(zip(outputs, self._sizes, strict=True)):
            bodies = maps.read_bodies(output)
            close = (bodies.box_px[:, 2:] - bodies.box_px[:, :2]).max(axis=1) > number * CLOSE_PX
            parts.append(
                self._calibrated(Bodies.join([maps.read_heads(output), bodies.select(close)]), output, size)
            )
        found = Bodies.join(parts)
        order = np.argsort(-np.maximum(found.head_logit, found.body_logit), kind="stable")
        is_body = found.body_logit[order] > maps.UNSEEN_LOGIT
        heads = found.select(order[~is_body])
        return heads.select(_distinct(heads)), found.select(order[is_body])

    def _calibrated(self, found: Bodies, output: Floats, size: tuple[int, int]) -> Bodies:
        zoom = self._calibrated_px / size
        places_px = np.array([found.head_px, found.feet_px, found.box_px[:, :2], found.box_px[:, 2:]])
        from_middle = (places_px - (np.array(output.shape[1::-1]) * maps.STRIDE_PX - 1) / 2) @ self._unturn
        head_px, feet_px, *corners_px = from_middle * zoom + (self._calibrated_px - 1) / 2
        return replace(
            found,
            box_px=np.concatenate([np.minimum(*corners_px), np.maximum(*corners_px)], axis=1),
            head_px=head_px,
            head_size_px=found.head_size_px * 2 / (1 / zoom).sum(),
            feet_px=feet_px,
        )


def _resized(image: Image, size: tuple[int, int]) -> Image:
    """Averaging by a whole factor, then a linear step, is several times faster than one averaging step."""
    if (factor := round(image.shape[1] / size[0])) > 1:
        averaged = cv2.blur(image, (factor, factor), anchor=(0, 0))
        image = cv2.resize(averaged, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_NEAREST)
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def _distinct(found: Bodies, same: Bools | bool = False) -> Bools:
    """Non-maximum suppression: whose head is no better one's, and who is not the `same` as a better one."""
    apart_px = np.linalg.norm(found.head_px[:, None] - found.head_px, axis=2)
    return np.asarray(~np.tril(same | (apart_px < SAME_HEAD * found.head_size_px), -1).any(axis=1))
