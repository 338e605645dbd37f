"""What only people can show of a camera: that it has moved, is not the calibrated one, or is late."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.core.frame import Frame
from roomgaze.core.problems import CameraFault
from roomgaze.core.verdicts import Verdicts
from roomgaze.geometry.camera import Camera
from roomgaze.perception.tracking.alignment import Alignment
from roomgaze.perception.tracking.comparison import LAG_STEP_S, MAX_STEPS, Comparer, Moment
from roomgaze.perception.tracking.consensus import Consensus
from roomgaze.perception.tracking.delays import Delays
from roomgaze.perception.tracking.ranging import place
from roomgaze.perception.tracking.tracks import LiveTracks, Scan

WALKING_M_S = 0.4
PLAIN_LOGIT = 2.0  # of a body. Heads on posters and screens are in one view only, and would contradict it.


class CrossCheck:
    """Compares the cameras with each other, also those that the tracker is not to use."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        self._cameras, self._alignment = cameras, Alignment(cameras)
        self._consensus, self._delays = Consensus(len(cameras)), Delays(len(cameras))
        self._conclude()
        self.forget()

    def forget(self) -> None:
        """Where anyone has been, but not the verdicts."""
        self._alignment.forget()
        self._comparer = Comparer(self._cameras)
        self._unused_heads: dict[int, tuple[float, Floats]] = {}  # the last scan of each that has no tracks

    def vouch_for(self, cameras: Collection[int]) -> None:
        """These are known to show their calibrated views."""
        self._consensus.agreed[list(cameras)] = True

    def retimed(self, frames: Sequence[Frame]) -> list[Frame]:
        return [replace(each, time_s=each.time_s - float(self._correction_s[each.camera])) for each in frames]

    def observe(self, time_s: float, scan: Scan | None, tracks: LiveTracks, elapsed_s: float) -> None:
        """The tracks are those of `elapsed_s` ago."""
        if len(self._cameras) == 1:  # it has none to agree with, so it is enough that it finds someone
            self._consensus.agreed |= tracks.person.any()
        else:
            if scan:
                self._take_scan(time_s, scan, tracks, elapsed_s)
            moment = self._moment(time_s - elapsed_s, tracks)
            if comparisons := self._comparer.add_moment(moment, bool(self._consensus.agreed.all())):
                for comparison in comparisons:
                    self._consensus.add(comparison)
                    if not self._consensus.contradicted[list(comparison.cameras)].any():
                        self._delays.add(comparison)
                self._consensus.judge()
                self._delays.judge()
        if scan:
            self._conclude()

    def _take_scan(self, time_s: float, scan: Scan, tracks: LiveTracks, elapsed_s: float) -> None:
        index = scan.camera
        if self._in_step[index]:  # a late camera would seem to have moved
            self._alignment.observe(time_s, scan, tracks, elapsed_s)
        plain = (scan.bodies.head_logit > 0) & (scan.bodies.body_logit > PLAIN_LOGIT)
        heads_m = place(
            scan.bodies.select(plain if scan.bodies.posture.any() else scan.bodies.head_logit > 0),
            self._cameras[index],
        ).point_m
        self._comparer.add_scan(index, time_s - scan.age_s + self._correction_s[index], heads_m)
        if not self.usable[index]:
            self._unused_heads[index] = time_s, heads_m

    def _moment(self, time_s: float, tracks: LiveTracks) -> Moment:
        heads_m, shown = [tracks.position_m], [(tracks.votes > 0) & (tracks.log_odds > 0)[:, None]]
        walking = [np.linalg.norm(tracks.state[:, 3:], axis=1) > WALKING_M_S]
        for index, (scanned_s, found_m) in self._unused_heads.items():
            if time_s - scanned_s < MAX_STEPS * LAG_STEP_S:
                heads_m.append(found_m)
                shown.append(np.tile(np.arange(len(self._cameras)) == index, (len(found_m), 1)))
                walking.append(np.zeros(len(found_m), bool))
        return Moment(time_s + self._correction_s, np.vstack(heads_m), np.vstack(shown), np.hstack(walking))

    def _conclude(self) -> None:
        self._in_step, self._correction_s = self._delays.usable, self._delays.correction_s
        causes: dict[CameraFault, Bools] = {
            "camera_late": ~self._in_step,
            "disagrees": self._consensus.contradicted,
            "camera_moved": self._alignment.moved,
        }
        faults = {int(index): fault for fault, which in causes.items() for index in np.flatnonzero(which)}
        self.usable = ~np.isin(np.arange(len(self._cameras)), list(faults))
        agreed = set(np.flatnonzero(self._consensus.agreed & ~self._alignment.moved).tolist())
        self.verdicts = Verdicts(faults, agreed, dict(enumerate(self._delays.delay_s.tolist())))
