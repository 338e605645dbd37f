"""Finding newcomers: the detector takes the cameras in turn, and all of them when one shows a stranger."""

from collections.abc import Sequence

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.frame import Frame
from roomgaze.geometry.camera import Camera
from roomgaze.perception.tracking import motion
from roomgaze.perception.tracking.agreement import Guesses, agreed_heads
from roomgaze.perception.tracking.alignment import Alignment
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.tracker import Tracker
from roomgaze.perception.vision.detector import Detector
from roomgaze.perception.vision.tflite import Network

LOOK_EVERY_S = 0.25  # at one camera: every fourth tick
SWEEP_EVERY_S = 0.35  # at all of them, at most
REMEMBER_S = 5.0  # a poster asks for a sweep only this often, and a still, empty room for a look
FRESH_S = 0.25  # an older picture no longer agrees with the others about someone who walks
SOON_S = 0.1  # with ticks further apart, a walker would be gone before the second half of a sweep
QUIET_S = 2.0
STRANGER_SCORE = 0.5
THUMBNAIL_PX, CHANGE_LEVELS = (80, 60), 10


class Search:
    def __init__(self, cameras: Sequence[Camera], network: Network) -> None:
        self.alignment = Alignment(cameras)
        self._cameras = cameras
        self._detectors = [Detector(network, camera) for camera in cameras]
        self._turn_s = np.full(len(cameras), -np.inf)
        self.forget()

    def forget(self) -> None:
        self.alignment.forget()
        self._latest: dict[int, Frame] = {}
        self._empty: dict[int, Frame] = {}  # a thumbnail from each camera's last look, while nobody is known
        self._swept_s = self._time_s = -np.inf
        self._stirred_s = np.inf  # when a picture last changed, or someone was known
        # A sweep under way: the strangers so far, and the pictures to go with the heads known in each.
        self._strangers: list[Guesses] = []
        self._unswept: list[tuple[Frame, Floats]] = []
        self._swept_m = [np.empty((0, 3)) for _ in self._cameras]  # each one's strangers at the last sweep

    @property
    def quiet(self) -> bool:
        return self._time_s - self._stirred_s > QUIET_S and not self._strangers

    def step(self, time_s: float, frames: Sequence[Frame], tracker: Tracker) -> Floats:
        """Heads (n, 3) that views agree on, other than those that the tracker holds."""
        self._latest |= {frame.camera: frame for frame in frames}
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if self._strangers:
            return self._finish_sweep(tracker.bounds)
        if time_s - self._turn_s.max() < LOOK_EVERY_S and not self.quiet:  # then pictures are few
            return np.empty((0, 3))
        due = min(frames, key=lambda frame: self._turn_s[frame.camera])
        self._turn_s[due.camera] = time_s
        known = tracker.held
        missing = tracker.misses_someone  # then any stranger may be them, however familiar
        if tracker.tracks.person.any():
            self._empty, self._stirred_s = {}, time_s
        elif not tracker.hopeful and self._is_unchanged(due):
            return np.empty((0, 3))

        def pictured_m(frame: Frame) -> Floats:
            return motion.earlier(known.state, time_s - frame.time_s + self._cameras[frame.camera].delay_s)

        guesses, since_s = self._guesses(due), time_s - self._swept_s
        self.alignment.observe(
            time_s,
            due.camera,
            guesses.point_m[guesses.score > STRANGER_SCORE],
            pictured_m(due)[known.person > 0],
        )
        strangers, moved = guesses.unexplained_by(pictured_m(due)), self.alignment.moved
        new = (
            strangers
            if missing or since_s > REMEMBER_S
            else strangers.unexplained_by(self._swept_m[due.camera])
        )
        if since_s < SWEEP_EVERY_S or moved[due.camera] or not (new.score > STRANGER_SCORE).any():
            return np.empty((0, 3))
        self._strangers, self._swept_s = [strangers], time_s
        self._unswept = [
            (frame, pictured_m(frame))
            for frame in self._latest.values()
            if frame is not due and time_s - frame.time_s < FRESH_S and not moved[frame.camera]
        ]
        if elapsed_s > SOON_S:
            return self._finish_sweep(tracker.bounds)
        self._sweep((len(self._unswept) - 1) // 2)  # the other half is for the next tick
        return np.empty((0, 3))

    def _sweep(self, count: int) -> None:
        for frame, known_m in (self._unswept.pop(0) for _ in range(count)):
            self._strangers.append(self._guesses(frame).unexplained_by(known_m))

    def _finish_sweep(self, bounds: Bounds) -> Floats:
        self._sweep(len(self._unswept))
        strangers, self._strangers = Guesses.join(self._strangers), []
        self._swept_m = [strangers.point_m[strangers.camera == index] for index in range(len(self._cameras))]
        return agreed_heads(strangers, bounds)

    def _is_unchanged(self, frame: Frame) -> bool:
        thumbnail, last = _thumbnail(frame.image), self._empty.get(frame.camera)
        if last is None or cv2.norm(thumbnail, last.image, cv2.NORM_INF) >= CHANGE_LEVELS:
            self._stirred_s = frame.time_s
        elif frame.time_s - last.time_s < REMEMBER_S:
            return True
        self._empty[frame.camera] = Frame(frame.camera, thumbnail, frame.time_s)
        return False

    def _guesses(self, frame: Frame) -> Guesses:
        found = self._detectors[frame.camera](frame.image)
        return Guesses.of_view(
            frame.camera, self._cameras[frame.camera], found.center_px, found.size_px, found.score
        )


def _thumbnail(image: Image) -> Image:
    """Each pixel averages enough of the picture's to be free of a sensor's noise."""
    larger = cv2.resize(image, (4 * THUMBNAIL_PX[0], 4 * THUMBNAIL_PX[1]))
    return cv2.resize(larger, THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
