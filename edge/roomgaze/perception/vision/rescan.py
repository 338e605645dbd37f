"""Keeps the detector's last answer for a camera, and runs it again only where the picture has changed."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple, Self

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.core.frame import Frame
from roomgaze.geometry.camera import Camera
from roomgaze.perception.vision.change import grain, levelled, log_brightness, regions
from roomgaze.perception.vision.detector import Detector
from roomgaze.perception.vision.maps import STRIDE_PX, Bodies
from roomgaze.perception.vision.tflite import Network

LEAST_CHANGE, MOST_GRAIN = 0.12, 0.24  # of a pixel's log brightness
CONTRAST_SHARE = 0.3  # a hazy picture changes by less: by this share of its deviation
SHIFTED_SHARE = 0.03  # of a detection's box; while less of it has changed, the detection stands
SPOT_PX, SPOT_SHARE = 5, 0.15  # elsewhere, this share of such a square of the thumbnail must have changed
CONTEXT = 2  # output pixels that the network sees on each side of those that are kept, at the most
SWEEP_S = 10.0  # this often, the next quarter of the picture counts as changed


class Span(NamedTuple):
    """Rows or columns of an output: those that are kept, and those that the network is given."""

    kept: slice
    seen: slice

    @classmethod
    def of(cls, start: int, stop: int, length: int) -> Self:
        """The seen bounds are even, since the network's coarsest features span two output pixels."""
        first, last = max(start - CONTEXT + 1, 0) // 2 * 2, min((stop + CONTEXT) // 2 * 2, length)
        return cls(slice(start, stop), slice(first, last))

    @property
    def input_px(self) -> slice:
        return slice(STRIDE_PX * self.seen.start, STRIDE_PX * self.seen.stop)

    @property
    def kept_of_seen(self) -> slice:
        return slice(self.kept.start - self.seen.start, self.kept.stop - self.seen.start)


class Window(NamedTuple):
    """A part of one pass's picture, and the part of that pass's output that it renews."""

    picture: Image
    table: Image  # see `Detector.prepare`
    output: Floats  # a view
    kept: tuple[slice, slice]

    @property
    def area_px(self) -> int:
        return math.prod(self.picture.shape[:2])


class Rescanner:
    """One camera's scans: `start` one, `run` each of its windows, and `finish` it."""

    def __init__(self, network: Network, camera: Camera) -> None:
        self._detector, self._camera, self._channels = Detector(network, camera), camera, network.signature[3]
        self._outputs: list[Floats] = []  # of each pass
        self._bodies: Bodies | None = None  # in them, once they have been read
        self._known: Floats | None = None  # the log brightness of which they speak
        self._sweeps, self._swept_s = 0, -math.inf

    def start(self, frame: Frame, most_px: float) -> list[Window]:
        """The windows that bring the answer up to date, none with much over `most_px`."""
        if not (stale := self._stale(frame)).any():
            return []
        pictures, table = self._detector.prepare(frame.image)
        self._bodies, upright = None, self._detector.upright(stale.astype(np.float32))
        self._outputs = self._outputs or [
            np.empty((*each[::STRIDE_PX, ::STRIDE_PX, 0].shape, self._channels), np.float32)
            for each in pictures
        ]
        return [
            Window(
                picture[y.input_px, x.input_px],
                table,
                output[y.kept, x.kept],
                (y.kept_of_seen, x.kept_of_seen),
            )
            for picture, output in zip(pictures, self._outputs, strict=True)
            for y, x in _cover(upright, len(output), output.shape[1], most_px)
        ]

    def run(self, window: Window) -> None:
        window.output[:] = self._detector.run(window.picture, window.table)[window.kept]

    def finish(self) -> Bodies:
        if self._bodies is None:
            self._bodies = self._detector.read(self._outputs)
        return self._bodies

    def _stale(self, frame: Frame) -> Bools:
        """The pixels of the thumbnail of which the outputs no longer speak."""
        now = log_brightness(frame.thumbnail)
        if self._known is None:
            self._known, self._swept_s = now, frame.time_s
            return np.ones(now.shape, bool)
        squared = np.square(step := levelled(now - self._known))
        changed = squared > max(
            min(LEAST_CHANGE, CONTRAST_SHARE * now.std()) ** 2, min(grain(squared), MOST_GRAIN**2)
        )
        if frame.time_s - self._swept_s > SWEEP_S:
            self._sweeps, self._swept_s = self._sweeps + 1, frame.time_s
            changed.reshape(2, len(now) // 2, 2, -1)[self._sweeps // 2 % 2, :, self._sweeps % 2] = True
        parts = regions(self.finish().box_px, self._camera)
        shifted = [each for each in parts if changed[each].sum() > SHIFTED_SHARE * changed[each].size]
        for part in parts:
            changed[part] = False
        stale = np.asarray(cv2.blur(changed.astype(np.float32), (SPOT_PX, SPOT_PX)) > SPOT_SHARE)
        for part in shifted:
            stale[part] = True
        self._known = now - step * ~stale
        return stale


def _cover(stale: Image, rows: int, columns: int, most_px: float) -> Iterator[tuple[Span, Span]]:
    """Rectangles of an output of this size that cover the stale pixels. Near ones share one."""
    marked = (cv2.resize(stale, (columns, rows), interpolation=cv2.INTER_AREA) > 0).astype(np.uint8)
    count, labels = cv2.connectedComponents(cv2.dilate(marked, np.ones((CONTEXT + 1, CONTEXT + 1), np.uint8)))
    for label in range(1, count):
        x, y, width, height = cv2.boundingRect(marked * (labels == label))
        pieces = max(math.ceil((width + CONTEXT) * (height + CONTEXT) * STRIDE_PX**2 / most_px), 1)
        down, across = (1, pieces) if width > height else (pieces, 1)
        yield from product(_split(y, height, down, rows), _split(x, width, across, columns))


def _split(start: int, extent: int, pieces: int, length: int) -> list[Span]:
    bounds = (start + extent * piece // pieces for piece in range(pieces + 1))
    return [Span.of(first, last, length) for first, last in pairwise(bounds)]
