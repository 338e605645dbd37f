"""Decides when the detector scans which camera, within a budget for the networks' work."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.frame import Frame
from roomgaze.core.rate import SLOW_FRAME_S
from roomgaze.geometry.camera import Camera
from roomgaze.perception.tracking.tracks import LiveTracks, Scan
from roomgaze.perception.vision.background import Background
from roomgaze.perception.vision.rescan import Rescanner, Window
from roomgaze.perception.vision.tflite import Network

# Work is counted in pixels of the detector's input, of 3,830 multiply-adds each.
PX_A_CROP, WHOLE_SCAN_PX = 2_600, 195_000
SCAN_PX = 25_000  # what any scan costs outside the network
PX_A_S = 780_000  # 200 M multiply-adds a tick
LEAST_PX_A_S = 600_000  # for scans, however many crops a crowd takes
SLICE_PX = 60_000  # of one tick
# Between two scans of one camera: while it has something to settle, while the cameras are being compared,
# otherwise, and in an empty room.
URGENT_S, COMPARED_S, ROUTINE_S, IDLE_S = 0.18, 1.2, 6.0, 20.0
MARGIN = 0.15  # round a person's box, for their limbs and their shadow
STIR_SHARE = 0.002  # of a picture: a newcomer at 10 m moves more
SHADOW_SHARE = 0.012  # that must add up before a scan while people are known, whose shadows move too
QUIET_S = 2.0
_WIDEN = np.eye(4) + MARGIN * np.kron([[1, -1], [-1, 1]], np.eye(2))


class Search:
    """Keeps each camera's background, and runs the detector on the camera that most needs it."""

    def __init__(self, cameras: Sequence[Camera], network: Network) -> None:
        self._cameras = cameras
        self._backgrounds = [Background(camera) for camera in cameras]
        self._scanners = [Rescanner(network, camera) for camera in cameras]
        self._scanned_s, self._stirred_s = [-math.inf] * len(cameras), [-math.inf] * len(cameras)
        self._stir = [0.0] * len(cameras)  # since the last scan of each
        self._time_s = -math.inf
        self._calm_s = 0.0  # for how long nobody has been known, and nothing has moved
        self._credit_px = 0.0
        self._begun: tuple[int, float] | None = None  # the camera and the picture's time of a scan under way
        self._windows = deque[Window]()  # that it has still to run

    @property
    def quiet(self) -> bool:
        return self._calm_s > QUIET_S

    def follow(self, tracks: LiveTracks, comparing: bool) -> None:
        """Take the tracks as they now are. `comparing` is whether the cross-check needs scans."""
        self._tracks, people, placed = tracks, tracks.person > 0, tracks.views >= 2
        self._known = bool(people.any())
        self._busy = self._known or bool((tracks.log_odds > 0).any())
        comparing |= bool((people & ~placed).any())
        self._routine_s = (COMPARED_S if comparing else ROUTINE_S) if self._known else IDLE_S
        self._held = bool((people & placed).any())
        loose = np.where(people, ~placed & (tracks.adrift | tracks.walking), tracks.promising)
        self._loose = np.flatnonzero(loose)

    def step(self, time_s: float, frames: Sequence[Frame], delay_s: Floats, crops: int) -> Scan | None:
        """`crops` were read at the last tick. Returns the scan that has ended in this one, if any."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        earned_px = max(PX_A_S * elapsed_s - crops * PX_A_CROP, LEAST_PX_A_S * elapsed_s)
        self._credit_px = min(self._credit_px + earned_px, 2 * len(self._cameras) * WHOLE_SCAN_PX)
        for frame in frames:
            self._watch(frame)
        busy = self._busy or time_s in self._stirred_s or math.isinf(elapsed_s)
        self._calm_s = 0.0 if busy else self._calm_s + elapsed_s

        if not self._begun and self._credit_px >= 0:
            overdue = [self._overdue(frame.camera) for frame in frames]
            if max(overdue) >= 1:
                self._begin(frames[overdue.index(max(overdue))], delay_s, elapsed_s)
        return self._continue(*self._begun) if self._begun else None

    def _begin(self, frame: Frame, delay_s: Floats, elapsed_s: float) -> None:
        # While nobody rests on two views, or pictures are few, a late scan does more harm than a long tick.
        index, frequent = frame.camera, elapsed_s < SLOW_FRAME_S or frame.after_dropped
        self._slice_px = SLICE_PX if self._held and frequent else math.inf
        self._windows += self._scanners[index].start(frame, self._slice_px)
        self._begun = index, frame.time_s - delay_s[index]
        self._scanned_s[index], self._stir[index] = self._time_s, 0.0

    def _continue(self, index: int, taken_s: float) -> Scan | None:
        scanner, background, spent_px = self._scanners[index], self._backgrounds[index], 0
        while self._windows:
            spent_px += (area_px := self._windows[0].area_px)
            if spent_px > max(self._slice_px, area_px):
                return None
            scanner.run(self._windows.popleft())
            self._credit_px -= area_px
        if spent_px and spent_px + SCAN_PX > self._slice_px:
            return None
        self._begun, self._credit_px = None, self._credit_px - SCAN_PX
        return Scan(index, self._time_s - taken_s, scanner.finish(), background.change, background.age_s)

    def _watch(self, frame: Frame) -> None:
        """Closely in an empty room, and while there is something to settle."""
        background, index = self._backgrounds[frame.camera], frame.camera
        closely = not self._known or len(self._loose) > 0 or self._time_s - self._stirred_s[index] < QUIET_S
        if background.is_due(frame, closely):
            background.update(frame.time_s, frame.thumbnail, self._people_px(index))
            if background.stir > STIR_SHARE:
                self._stirred_s[index], self._stir[index] = self._time_s, self._stir[index] + background.stir

    def _people_px(self, index: int) -> Floats:
        """One whom no network sees is left out, or a chair that they pushed would hold them for ever."""
        if not self._known:
            return np.empty((0, 4))
        tracks = self._tracks
        boxes_px = tracks.boxes_px(index, self._cameras[index])
        seen = tracks.detected.any(axis=1) | ~tracks.adrift
        return boxes_px[(tracks.person > 0) & seen & np.isfinite(boxes_px[:, 0])] @ _WIDEN

    def _overdue(self, index: int) -> float:
        """The time since a camera's last scan, in the periods that it needs."""
        waited_s = self._time_s - self._scanned_s[index]
        return waited_s / (URGENT_S if waited_s >= URGENT_S and self._is_urgent(index) else self._routine_s)

    def _is_urgent(self, index: int) -> bool:
        """Whether something unknown has moved in a camera, or it may show a track that needs scans."""
        if self._stir[index] > SHADOW_SHARE * self._known:
            return True
        if self.quiet or not len(loose := self._loose):
            return False
        shown = self._tracks.detected[loose, index] | self._cameras[index].sees(
            self._tracks.position_m[loose]
        )
        return bool(shown.any())
