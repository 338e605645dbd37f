"""Whether each camera still shows the view that was calibrated."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from roomgaze.capture.blank import is_blank
from roomgaze.capture.fingerprint import BETTER, UNKNOWN, change_of_view, fingerprint_of, is_unmoved, likeness
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.frame import Frame
from roomgaze.core.problems import ProblemCode
from roomgaze.core.thumbnail import LOOK_S
from roomgaze.files.views import SHAPE

# The search for a change takes 7 ms, so its verdict stands for a while, unless the likeness changes.
VERDICT_S, STEADY = 10.0, 0.08
FIRST_LOOKS = 10  # that must agree before a view is held against a camera; they outlast its start-up
MAX_LOOKS = 120  # in a mean of the view, in which those who walk about fade out


@dataclass
class _View:
    fingerprint: Floats = field(default_factory=lambda: np.zeros(SHAPE, np.float32))
    looks: int = 0
    beat: float | None = None  # of the last look
    thumbnail: Image | None = None  # of the last look, once the first looks are over
    searched_s: float = -math.inf
    searched_likeness: float = math.inf
    fault: ProblemCode | None = None

    def blend(self, seen: Floats) -> None:
        self.looks += 1
        self.fingerprint = self.fingerprint + (seen - self.fingerprint) / self.looks


class MeanViews:
    """Each camera's fingerprint over the pictures of a calibration."""

    def __init__(self) -> None:
        self._views: dict[int, _View] = defaultdict(_View)

    def add(self, frame: Frame) -> None:
        view, beat = self._views[frame.camera], frame.time_s // LOOK_S
        if beat != view.beat and not is_blank(frame.thumbnail):
            view.beat = beat
            view.blend(fingerprint_of(frame.thumbnail))

    @property
    def fingerprints(self) -> dict[int, Floats]:
        return {index: view.fingerprint for index, view in list(self._views.items()) if view.looks}


class ViewWatch:
    """Compares pictures with their cameras' fingerprints. A camera that has none gets it from its first."""

    def __init__(self, known: Mapping[int, Floats] | None = None) -> None:
        """`known` are by the index of their camera."""
        self.confirmed = dict(known or {})  # those that are known to show the calibrated view
        self._views = defaultdict(_View, {i: _View(each, MAX_LOOKS) for i, each in self.confirmed.items()})

    def fault(self, camera: int, time_s: float, small: Image) -> ProblemCode | None:
        """Take in a camera's next thumbnail."""
        if (beat := time_s // LOOK_S) == (view := self._views[camera]).beat:
            return view.fault
        stands = time_s - view.searched_s <= VERDICT_S
        if stands and view.thumbnail is not None and is_unmoved(view.thumbnail, small):
            return view.fault
        view.beat, seen = beat, fingerprint_of(small)
        view.thumbnail = small if view.looks >= FIRST_LOOKS else None
        if not view.looks:
            view.blend(seen)
        alike = likeness(view.fingerprint, seen)
        if abs(alike - view.searched_likeness) > STEADY or not stands:
            view.searched_s, view.searched_likeness = time_s, alike
            change = change_of_view(view.fingerprint, small)
            view.fault = "camera_shape" if change == "cropped" else "camera_moved" if change else None
            if any(
                likeness(other, seen) > max(alike, UNKNOWN) + BETTER for other in self._settled().values()
            ):
                view.fault = "camera_swapped"
        if view.fault and view.looks < FIRST_LOOKS:
            del self._views[camera]
            return None
        if not view.fault and view.looks < MAX_LOOKS:
            view.blend(seen)
        return view.fault

    def drop_pictures(self) -> None:
        for view in self._views.values():
            view.thumbnail = None

    def confirm(self, cameras: Collection[int]) -> None:
        """These cameras are known to point as they were calibrated."""
        if new := set(cameras) - self.confirmed.keys():
            self.confirmed |= {index: each for index, each in self._settled().items() if index in new}

    def doubt(self, cameras: Collection[int]) -> None:
        """These are known not to, so what they show now must not be held against them once they do."""
        for index in cameras:
            self._views.pop(index, None)
            self.confirmed.pop(index, None)

    def _settled(self) -> dict[int, Floats]:
        return {index: view.fingerprint for index, view in self._views.items() if view.looks >= FIRST_LOOKS}
