"""What only people can show of a camera: that it has moved, is not the calibrated one, or is late."""

from collections.abc import Collection, Sequence

import numpy as np

from roomgaze.core.arrays import Bools
from roomgaze.core.problems import CameraFault
from roomgaze.core.verdicts import Verdicts
from roomgaze.geometry.camera import Camera
from roomgaze.perception.tracking.alignment import Alignment
from roomgaze.perception.tracking.comparison import MAX_LAG_S, WALKING_M_S, Comparer
from roomgaze.perception.tracking.consensus import Consensus
from roomgaze.perception.tracking.delays import Delays
from roomgaze.perception.tracking.existence import EVEN
from roomgaze.perception.tracking.ranging import place
from roomgaze.perception.tracking.tracks import CROP, IN_VIEW, LiveTracks, Scan

PLAIN_LOGIT = 2.0  # of a body. Heads on posters and screens are in one view only, and would contradict it.
PROOF_M = 2.0  # of a walk along which most cameras show one head in one place
DOUBT_S = 2 * MAX_LAG_S  # a comparison needs scans from this long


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
        self._doubt_s, self._walked_m = 0.0, np.zeros(len(self._cameras))

    def vouch_for(self, cameras: Collection[int]) -> None:
        """These are known to show their calibrated views."""
        self._consensus.agreed[list(cameras)] = True

    @property
    def needs_scans(self) -> bool:
        """Whether the cameras are in doubt, and so are to be compared closely."""
        return bool(self.verdicts.faults or self._doubt_s > 0 or not self._consensus.agreed.all())

    def follow(self, tracks: LiveTracks, elapsed_s: float) -> None:
        """A walker's crops test the cameras for free: one that is wrong or late has no head there."""
        speed_m_s, self._doubt_s = np.hypot(*tracks.state[:, 3:5].T), self._doubt_s - elapsed_s
        walking = (speed_m_s > WALKING_M_S[0]) & (tracks.log_odds > 0)
        if len(self._cameras) == 1 or not walking.any():
            return
        held = tracks.views > max(len(self._cameras) / 2, 2)  # two wrong rays may still cross
        missed = tracks.wanted & (tracks.cues[..., IN_VIEW] > 0.5) & (tracks.cues[..., CROP] < EVEN)
        if (walking & (missed.any(axis=1) | ~held)).any():
            self._doubt_s = DOUBT_S
        shown = tracks.votes > 0
        together_m = shown.T * (elapsed_s * speed_m_s * (walking & held)) @ shown
        self._delays.add_in_step(together_m)
        self._walked_m += together_m.diagonal()
        self._consensus.agreed |= (self._walked_m > PROOF_M) & self.usable

    def observe(self, time_s: float, scan: Scan, tracks: LiveTracks, elapsed_s: float) -> None:
        """The tracks are those of `elapsed_s` ago."""
        if len(self._cameras) == 1:  # it has none to agree with, so it is enough that it finds someone
            self._consensus.agreed |= tracks.person.any()
        else:
            if self._in_step[scan.camera]:  # a late camera would seem to have moved
                self._alignment.observe(time_s, scan, tracks, elapsed_s)
            self._compare(time_s - scan.age_s + self._correction_s[scan.camera], scan)
        self._conclude()

    def _compare(self, taken_s: float, scan: Scan) -> None:
        bodies, consensus = scan.bodies, self._consensus
        # A detector that finds heads alone gives no posture.
        plain = (bodies.head_logit > 0) & ((bodies.body_logit > PLAIN_LOGIT) | ~bodies.posture.any())
        heads_m = place(bodies.select(plain), self._cameras[scan.camera]).point_m
        if comparisons := self._comparer.add_scan(
            scan.camera, taken_s, heads_m, bool(consensus.agreed.all())
        ):
            for comparison in comparisons:
                consensus.add(comparison)
                if not consensus.contradicted[list(comparison.cameras)].any():
                    self._delays.add(comparison)
            consensus.judge()
            self._delays.judge()

    def _conclude(self) -> None:
        self._in_step, self._correction_s = self._delays.usable, self._delays.correction_s
        self.delay_s = self._correction_s + [camera.delay_s for camera in self._cameras]
        causes: dict[CameraFault, Bools] = {
            "camera_late": ~self._in_step,
            "disagrees": self._consensus.contradicted,
            "camera_moved": self._alignment.moved,
        }
        faults = {int(index): fault for fault, which in causes.items() for index in np.flatnonzero(which)}
        self.usable = ~np.isin(np.arange(len(self._cameras)), list(faults))
        agreed = set(np.flatnonzero(self._consensus.agreed & ~self._alignment.moved).tolist())
        self.verdicts = Verdicts(faults, agreed, dict(enumerate(self._delays.delay_s.tolist())))
