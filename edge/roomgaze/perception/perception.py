"""Frames in, people out: find, follow and fuse."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.frame import Frame
from roomgaze.core.people import People
from roomgaze.core.rate import FRAME_S
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.floor import Floor
from roomgaze.perception.fusion import FusionSettings, Orientation, bayes
from roomgaze.perception.search import Search
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.tracker import Tracker, Tracks
from roomgaze.perception.views import Views
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import estimate_poses

# Is told the time, the tracks, their views, and each view's vote.
Witness: TypeAlias = Callable[[float, Tracks, Views, Floats], None]
Lap: TypeAlias = Callable[[str], None]  # is told the name of each stage as it ends


def ignore(*_: object) -> None:
    pass


class Perception:
    def __init__(
        self,
        cameras: Sequence[Camera],
        models: Models,
        floor: Floor = Floor(),
        screens: Sequence[Floats] = (),
        fusion: FusionSettings = FusionSettings(),
        witness: Witness = ignore,
        lap: Lap = ignore,
    ) -> None:
        self._cameras, self._models, self._witness, self._lap = cameras, models, witness, lap
        self._search = Search(cameras, models.detect)
        self._tracker = Tracker(np.array([camera.position_m for camera in cameras]), Bounds(floor, screens))
        self._orientation = Orientation(fusion)
        self._time_s: float | None = None
        self._people = People.nobody()

    @property
    def moved(self) -> set[int]:
        """The cameras that no longer point as they were calibrated, and so are not used."""
        return {index for index, moved in enumerate(self._search.alignment.moved.tolist()) if moved}

    @property
    def quiet(self) -> bool:
        return self._search.quiet and not self._tracker.hopeful

    def set_bounds(self, floor: Floor, screens: Sequence[Floats]) -> None:
        """Change where a head is a person's, and keep those who still are."""
        self._tracker.bounds = Bounds(floor, screens)

    def forget(self) -> None:
        """Drop every track and every picture."""
        self._tracker.forget()
        self._search.forget()
        self._time_s, self._people = None, People.nobody()

    def step(self, time_s: float, frames: Sequence[Frame]) -> People:
        """With no new picture nothing changes: a camera's silence is no sign that anyone has left."""
        if frames:
            self._people = self._perceive(time_s, frames)
        return self._people

    def _perceive(self, time_s: float, frames: Sequence[Frame]) -> People:
        elapsed_s = 0.0 if self._time_s is None else time_s - self._time_s
        # The few pictures of a quiet room prove no more than those of a busy one.
        watched_s, self._time_s = min(elapsed_s, FRAME_S) if self.quiet else elapsed_s, time_s
        tracker, orientation = self._tracker, self._orientation
        tracker.predict(elapsed_s)
        tracker.add(self._search.step(time_s, frames, tracker))
        self._lap("find")
        keys = tracker.tracks.key
        if len(keys) == 0:
            return People.nobody()
        orientation.predict(keys, elapsed_s)
        self._lap("fuse")
        moved = self._search.alignment.moved
        self._follow(time_s, [frame for frame in frames if not moved[frame.camera]], elapsed_s)
        tracker.prune(time_s, watched_s)
        self._lap("track")

        tracks = tracker.tracks
        shown = (tracks.person > 0) & tracker.bounds.floor.contains(tracks.position_m)
        rows = np.searchsorted(keys, tracks.key[shown])
        yaw_deg, yaw_sigma_deg = bayes.estimate(orientation.belief[rows])
        pitch_deg = orientation.pitch_deg[rows]
        self._lap("fuse")
        return People.of_heads(
            tracks.person[shown], tracks.position_m[shown], yaw_deg, yaw_sigma_deg, pitch_deg
        )

    def _follow(self, time_s: float, frames: Sequence[Frame], elapsed_s: float) -> None:
        """Look at each track in each new frame."""
        tracker, models = self._tracker, self._models
        views = Views.of(time_s, frames, self._cameras, tracker.tracks.state, tracker.unhidden())
        self._lap("crop")
        found = estimate_poses(models.follow, views.crops, views.above_deg)
        turned = models.turned(views.crops, views.above_deg, found)
        self._lap("pose")
        yaw = views.room_yaw(found.yaw)
        self._lap("fuse")
        misses_m = views.spread((found.offset_m[:, None] @ views.axes)[:, 0])
        votes = tracker.update(time_s, views.age_s, views.looked, views.spread(found.is_head), misses_m, yaw)
        self._lap("track")
        if turned is not found:
            yaw = views.room_yaw(turned.yaw)
        self._orientation.update(yaw, views.spread(turned.pitch_deg), votes, elapsed_s)
        self._lap("fuse")
        self._witness(time_s, tracker.tracks, views, votes)
