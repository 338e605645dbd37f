"""Frames in, people out: find, follow and fuse."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.frame import Frame
from roomgaze.core.people import LYING, People
from roomgaze.core.verdicts import Verdicts
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.floor import Floor
from roomgaze.perception.fusion import FusionSettings, Orientation
from roomgaze.perception.reader import Crops, Reader
from roomgaze.perception.reader import Lap as Lap
from roomgaze.perception.search import Search
from roomgaze.perception.tracking import existence
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.cross_check import CrossCheck
from roomgaze.perception.tracking.tracker import Tracker
from roomgaze.perception.tracking.tracks import LiveTracks
from roomgaze.perception.vision.detector import last_output
from roomgaze.perception.vision.models import Models

SILENT_S = 1.5  # a camera with no picture for this long no longer speaks for anyone
UNREAD_S = 1.0  # and a head that no crop has shown for this long has no direction
# The tracker steps at every tick in which a head is faster than this, and otherwise only this often.
STILL_M_S, STILL_S, QUIET_S = 0.15, 0.18, 1.4  # the last is for a quiet room


@dataclass(frozen=True)
class Trace:
    """The inside of one tick, for the tools that learn from it."""

    time_s: float
    tracks: LiveTracks
    features: Floats  # (tracks, existence.FEATURES)
    crops: Crops


Observer: TypeAlias = Callable[[Trace], None]  # called after each step of the tracker that read crops


def ignore(*_: object) -> None:
    pass


class Perception:
    """Turns the cameras' frames into people, each with a place, a posture and a direction."""

    def __init__(
        self,
        cameras: Sequence[Camera],
        models: Models,
        floor: Floor = Floor(),
        screens: Sequence[Floats] = (),
        fusion: FusionSettings = FusionSettings(),
        observer: Observer | None = None,
        lap: Lap = ignore,
        weights: Floats | None = None,
        every_view: bool = False,
    ) -> None:
        """`weights` replace the fitted ones of the existence score. `every_view` has all crops read."""
        if weights is None:
            weights = existence.fitted_weights(last_output(models.detect))
        self._cameras, self._models, self._observer, self._lap = cameras, models, observer, lap
        self._cross_check, self._every_view = CrossCheck(cameras), every_view
        self._tracker = Tracker(cameras, Bounds(floor, screens), weights)
        self._orientation = Orientation(fusion)
        self._start()

    @property
    def moved(self) -> set[int]:
        """The cameras that no longer point as they were calibrated, and so are not used."""
        return {index for index, fault in self.verdicts.faults.items() if fault != "camera_late"}

    @property
    def verdicts(self) -> Verdicts:
        return self._cross_check.verdicts

    def vouch_for(self, cameras: Collection[int]) -> None:
        """These are known to show their calibrated views, so a disagreement is not held against them."""
        self._cross_check.vouch_for(cameras)

    @property
    def quiet(self) -> bool:
        """Whether the room is empty and still."""
        return self._search.quiet

    def set_bounds(self, floor: Floor, screens: Sequence[Floats]) -> None:
        """Change where people count, and keep those who still do."""
        self._tracker.bounds = Bounds(floor, screens)

    def forget(self) -> None:
        """Drop every track and every picture."""
        if self._time_s > -math.inf:  # a hub that is blind or in privacy asks at every tick
            self._tracker.forget()
            self._cross_check.forget()
            self._models.wipe()
            self._start()

    def _start(self) -> None:
        self._search = Search(self._cameras, self._models.detect)
        self._reader = Reader(self._cameras, self._models, self._lap, self._every_view)
        self._pictured_s = np.full(len(self._cameras), -np.inf)
        self._time_s: float = -math.inf
        self._tracked_s = -math.inf
        self._people = People.nobody()
        self._take_tracks(self._time_s, self._tracker.tracks)

    def step(self, time_s: float, frames: Sequence[Frame]) -> People:
        """With no new picture nothing changes: a camera's silence is no sign that anyone has left."""
        if frames:
            self._perceive(time_s, frames)
        return self._people

    def _perceive(self, time_s: float, frames: Sequence[Frame]) -> None:
        tracker, reader, check = self._tracker, self._reader, self._cross_check
        elapsed_s, untracked_s = (min(time_s - each, SILENT_S) for each in (self._time_s, self._tracked_s))
        self._pictured_s[[frame.camera for frame in frames]] = self._time_s = time_s
        aligned, crops = check.usable, len(reader.crops.key) if reader.crops else 0
        scan = self._search.step(time_s, frames, check.delay_s, crops)
        reader.show(time_s, [each for each in frames if aligned[each.camera]], check.delay_s)
        if scan:
            check.observe(time_s, scan, tracker.tracks, untracked_s)
        self._lap("find")

        stepping = (
            self._every_view
            or scan
            or self._walking
            or (reader.moved and len(tracker.tracks))
            or untracked_s > (QUIET_S if self.quiet else STILL_S)
        )
        if stepping:
            live, self._tracked_s = aligned & (time_s - self._pictured_s < SILENT_S), time_s
            tracker.step(untracked_s, live, scan if scan and aligned[scan.camera] else None, reader.read)
            check.follow(tracker.tracks, untracked_s)
            self._take_tracks(time_s, tracker.tracks)
        elif self._shown.any():
            reader.read_again()
        if self._shown.any():
            self._people = self._fuse(tracker.tracks, elapsed_s, untracked_s if stepping else 0.0)
        elif len(self._people):
            self._people = People.nobody()

    def _take_tracks(self, time_s: float, tracks: LiveTracks) -> None:
        """Work out all that holds until the tracker's next step."""
        self._reader.follow(tracks)
        self._search.follow(tracks, self._cross_check.needs_scans)
        self._walking = bool((np.abs(tracks.state[tracks.promising, 3:]) > STILL_M_S).any())
        self._shown = (tracks.person > 0) & self._tracker.inside
        self._posture = tracks.posture[self._shown]
        if self._observer and self._reader.crops:
            self._observer(Trace(time_s, tracks, self._tracker.features, self._reader.crops))
        self._lap("track")

    def _fuse(self, tracks: LiveTracks, elapsed_s: float, stepped_s: float) -> People:
        """Trunks turn slowly, so they go by the tracker's steps: `stepped_s` is that of this tick, if any."""
        orientation, latest, shown = self._orientation, self._reader.latest, self._shown
        votes = tracks.votes * (latest.is_head > 0.5)
        orientation.predict(tracks.key, elapsed_s)
        orientation.update(latest.yaw, latest.pitch_deg, votes, elapsed_s)
        if stepped_s:
            orientation.update_trunk(latest.trunk, votes, stepped_s)
        angles_deg = np.array([*orientation.estimate(tracks.frame), orientation.trunk_deg])
        angles_deg[:, tracks.unread_s > UNREAD_S] = np.nan
        yaw_deg, sigma_deg, pitch_deg, trunk_deg = angles_deg[:, shown]
        trunk_deg[self._posture == LYING] = np.nan
        self._lap("fuse")
        ids, position_m = tracks.person[shown], tracks.position_m[shown]
        return People(ids, position_m, yaw_deg, sigma_deg, pitch_deg, self._posture, trunk_deg)
