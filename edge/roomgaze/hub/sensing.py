"""Whether the hub can see. Without that, an empty result does not mean an empty room."""

import math
from collections.abc import Sequence

import cv2

from roomgaze.core.arrays import Image
from roomgaze.core.frame import Frame
from roomgaze.core.state import RoomState, Sensing
from roomgaze.files.cameras import MIN_CAMERAS
from roomgaze.pipeline import Pipeline

OFFLINE_S = 2.0  # with no frame; short, so that the hub is blind before it takes people to have left
BLACK_LEVEL = 20  # of 255: above video's black at 16, and a dark sensor's noise
LIT_SHARE = 0.05  # more than a camera's own clock and name, printed on a black picture
SAMPLES = (32, 24)  # across and down the picture


def is_black(image: Image) -> bool:
    samples = cv2.resize(image, SAMPLES, interpolation=cv2.INTER_NEAREST)
    dark = cv2.inRange(samples, (0,) * 3, (BLACK_LEVEL,) * 3)
    return cv2.countNonZero(dark) > (1 - LIT_SHARE) * math.prod(SAMPLES)


class Watch:
    """Runs a pipeline while enough cameras see, and ends all that is open when they do not.

    It is `starting` for up to `patience_s` before it first sees, and for `settle_s` whenever sight returns.
    """

    def __init__(
        self, pipeline: Pipeline, cameras: int, patience_s: float = 0.0, settle_s: float = 0.0
    ) -> None:
        self.sensing: Sensing = "starting"
        self._pipeline = pipeline
        self._patience_s = patience_s
        self._settle_s = settle_s
        self._time_s = 0.0
        self._begin(cameras)

    def _begin(self, cameras: int) -> None:
        self._arrivals_s = [-math.inf] * cameras
        self._lit_s = [-math.inf] * cameras
        self._black_from_s = [math.inf] * cameras
        self._blind_from_s: float | None = None
        self._ok_from_s: float | None = None

    @property
    def frame_ages_s(self) -> list[float]:
        return [self._time_s - arrival_s for arrival_s in self._arrivals_s]

    @property
    def online(self) -> list[bool]:
        return [age_s < OFFLINE_S for age_s in self.frame_ages_s]

    @property
    def black(self) -> list[bool]:
        """The cameras that are online, but have shown nothing for a while."""
        since = zip(self.online, self._arrivals_s, self._black_from_s, strict=True)
        return [online and arrival_s - from_s >= OFFLINE_S for online, arrival_s, from_s in since]

    def step(self, time_s: float, frames: Sequence[Frame]) -> RoomState:
        """A black picture is kept from the pipeline: it is no sign that anyone has left."""
        self._time_s = time_s
        lit = []
        for frame in frames:
            self._arrivals_s[frame.camera] = frame.time_s
            if is_black(frame.image):
                self._black_from_s[frame.camera] = min(self._black_from_s[frame.camera], frame.time_s)
            else:
                self._lit_s[frame.camera], self._black_from_s[frame.camera] = frame.time_s, math.inf
                lit.append(frame)

        seeing = {camera for camera, lit_s in enumerate(self._lit_s) if time_s - lit_s < OFFLINE_S}
        if len(seeing - self._pipeline.moved) < MIN_CAMERAS:
            if self._blind_from_s is None:
                self._blind_from_s = time_s + self._patience_s
            self._ok_from_s = None
            self.sensing = "blind" if time_s >= self._blind_from_s else "starting"
            return self._pipeline.end_all(time_s, "blind")

        if self._ok_from_s is None:
            self._ok_from_s = time_s + self._settle_s
        self._blind_from_s = time_s
        self.sensing = "ok" if time_s >= self._ok_from_s else "starting"
        return self._pipeline.step(time_s, lit)

    def look_away(self, time_s: float) -> RoomState:
        """A tick of privacy. The next `step` is like the first."""
        self.sensing = "privacy"
        self._begin(len(self._arrivals_s))
        return self._pipeline.end_all(time_s, "privacy")
