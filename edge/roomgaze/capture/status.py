"""Each camera's one judgement: can its pictures be believed?"""

import math
from collections.abc import Iterator, Sequence

from roomgaze.capture.blank import is_blank
from roomgaze.capture.freeze import FreezeWatch
from roomgaze.capture.sampler import Sampler
from roomgaze.capture.view_watch import ViewWatch
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem, ProblemCode, camera_problem
from roomgaze.files.cameras import MAX_CAMERAS

OFFLINE_S = 2.0  # with no frame; short, so that the hub is blind before it takes people to have left
# A picture is withheld at once, but its fault is named only if it lasts. Someone may pass close to the lens.
NAMED_AFTER_S: dict[ProblemCode, float] = {
    "camera_black": OFFLINE_S,
    "camera_frozen": 0.0,
    "camera_rate": 0.0,
}
OTHER_VIEW_S = 8.0
SLOW_S = 0.7  # between two pictures: on the demo, 2 fps invents nobody and 1 fps does


class CameraStatus:
    """Judges each camera by its latest pictures. The properties hold as of the last `admit`."""

    def __init__(
        self, names: Sequence[str], views: ViewWatch | None = None, calibrated: int = MAX_CAMERAS
    ) -> None:
        """`views` watches the first `calibrated` cameras. Any other may show any view."""
        self.names, self._views, self._calibrated = names, views, calibrated
        self.faults: list[ProblemCode | None] = [None] * len(names)  # of the last picture of each
        self._time_s = 0.0
        self._arrivals_s = [-math.inf] * len(names)
        self._admitted_s = [-math.inf] * len(names)
        self._faulty_from_s = [math.inf] * len(names)
        self._slow_pictures = [0] * len(names)  # in a row
        self._samplers = [Sampler() for _ in names]
        self._freezes = [FreezeWatch() for _ in names]

    def admit(self, time_s: float, frames: Sequence[Frame]) -> list[Frame]:
        """Take in a tick's frames, and return those that can be believed. The others are no evidence."""
        self._time_s = time_s
        for frame in frames:
            index = frame.camera
            slow = SLOW_S < frame.time_s - self._arrivals_s[index] < math.inf
            self._slow_pictures[index] = slow * (self._slow_pictures[index] + 1)
            self._arrivals_s[index] = frame.time_s
            if self._samplers[index].picks(frame) or self.faults[index] or self._freezes[index].suspects:
                self.faults[index] = self._fault(frame)
            if self.faults[index]:
                self._faulty_from_s[index] = min(self._faulty_from_s[index], frame.time_s)
            else:
                self._admitted_s[index], self._faulty_from_s[index] = frame.time_s, math.inf
        return [frame for frame in frames if not self.faults[frame.camera]]

    @property
    def frame_ages_s(self) -> dict[str, float]:
        return {name: self._time_s - at_s for name, at_s in zip(self.names, self._arrivals_s, strict=True)}

    @property
    def online(self) -> list[bool]:
        return [self._time_s - arrival_s < OFFLINE_S for arrival_s in self._arrivals_s]

    @property
    def usable(self) -> set[int]:
        """The indices of the cameras with a recent picture that was admitted."""
        return {index for index, at_s in enumerate(self._admitted_s) if self._time_s - at_s < OFFLINE_S}

    def problems(self) -> Iterator[Problem]:
        """The faults of cameras that are online."""
        for index, (online, fault) in enumerate(zip(self.online, self.faults, strict=True)):
            lasted_s = self._arrivals_s[index] - self._faulty_from_s[index]
            if online and fault and lasted_s >= NAMED_AFTER_S.get(fault, OTHER_VIEW_S):
                yield camera_problem(self.names[index], fault)

    def _fault(self, frame: Frame) -> ProblemCode | None:
        if is_blank(small := frame.thumbnail):
            return "camera_black"
        if self._freezes[frame.camera].is_frozen(frame.time_s, small):
            return "camera_frozen"
        # Some cameras slow down while nothing moves, which does no harm.
        mattered = self._freezes[frame.camera].changed or self.faults[frame.camera] == "camera_rate"
        if mattered and self._slow_pictures[frame.camera] >= 2:
            return "camera_rate"
        if self._views is None or frame.camera >= self._calibrated:
            return None
        return self._views.fault(frame.camera, frame.time_s, small)
