"""Whether a camera can be believed: are its pictures recent, and do they show anything?"""

import math
from collections.abc import Iterator, Sequence

import cv2

from roomgaze.core.arrays import Image
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem, camera_problem

OFFLINE_S = 2.0  # with no frame; short, so that the hub is blind before it takes people to have left
BLACK_LEVEL = 20  # of 255: above video's black at 16, and a dark sensor's noise
LIT_SHARE = 0.05  # more than a camera's own clock and name, printed on a black picture
SAMPLES = (32, 24)  # across and down the picture


def is_black(image: Image) -> bool:
    samples = cv2.resize(image, SAMPLES, interpolation=cv2.INTER_NEAREST)
    dark = cv2.inRange(samples, (0,) * 3, (BLACK_LEVEL,) * 3)
    return cv2.countNonZero(dark) > (1 - LIT_SHARE) * math.prod(SAMPLES)


class CameraStatus:
    """Judges each camera by its latest pictures. The properties hold as of the last `admit`."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._time_s = 0.0
        self._arrivals_s = [-math.inf] * len(names)
        self._admitted_s = [-math.inf] * len(names)
        self._black_from_s = [math.inf] * len(names)

    def admit(self, time_s: float, frames: Sequence[Frame]) -> list[Frame]:
        """Take in a tick's frames, and return those that can be believed.

        A black picture is withheld: it is no sign that anyone has left.
        """
        self._time_s, admitted = time_s, []
        for frame in frames:
            self._arrivals_s[frame.camera] = frame.time_s
            if is_black(frame.image):
                self._black_from_s[frame.camera] = min(self._black_from_s[frame.camera], frame.time_s)
            else:
                self._admitted_s[frame.camera], self._black_from_s[frame.camera] = frame.time_s, math.inf
                admitted.append(frame)
        return admitted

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
        for index, online in enumerate(self.online):
            if online and self._arrivals_s[index] - self._black_from_s[index] >= OFFLINE_S:
                yield camera_problem(self.names[index], "camera_black")
