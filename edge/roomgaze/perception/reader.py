"""Spends each tick's crops on the views that tell most."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from roomgaze.core.arrays import Floats, Image, Ints
from roomgaze.core.frame import Frame
from roomgaze.core.rate import SLOW_FRAME_S
from roomgaze.geometry.camera import Camera
from roomgaze.perception.latest import Latest, Pairs
from roomgaze.perception.tracking import kalman
from roomgaze.perception.tracking.tracks import LiveTracks, Readings
from roomgaze.perception.views import Views
from roomgaze.perception.vision.crops import cut_at
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import CROP_PX, estimate_poses

LIVELY_VIEWS = 3  # of a head that turns or moves, in one tick. A person who keeps still gets one.
RENEW_S, STANDS_S = 0.32, 0.8  # after which any view is read again, and after which its reading is void
LEAST_WORTH = 0.1  # of a view, where 1 is that of one that is sure of the yaw

Lap: TypeAlias = Callable[[str], None]  # called with the name of each stage as it ends


class Crops(NamedTuple):
    """Those of one tick."""

    key: Ints  # of each one's track
    camera: Ints
    images: Image
    bearing_deg: Floats  # from the head to the camera
    above_deg: Floats  # the camera's elevation from the head


class Reader:
    """Cuts and reads crops. At each tick, `show` it the frames, and then have it `read` or `read_again`."""

    def __init__(self, cameras: Sequence[Camera], models: Models, lap: Lap, every_view: bool) -> None:
        self._calibrated, self._models, self._lap = cameras, models, lap
        self._renew_s = 0.0 if every_view else RENEW_S
        self._cameras = list(cameras)  # at the size of each one's last picture
        self._taken_s = np.full(len(cameras), -np.inf)  # that picture
        self._views = Views.of(self._cameras, np.empty((0, len(cameras), 3)), np.empty((0, 3, 3)))
        self._time_s = self._before_s = self._reported_s = -np.inf
        self._resized = False
        self.latest = Latest.unread(np.empty(0, int), len(cameras))
        self.crops: Crops | None = None
        self.moved = False  # whether the crops must be aimed anew

    def show(self, time_s: float, frames: Sequence[Frame], delay_s: Floats) -> None:
        """Each camera's pictures were taken `delay_s` before they arrived."""
        self._before_s, self._time_s, self.crops = self._time_s, time_s, None
        self._images = {frame.camera: frame.image for frame in frames}
        taken_s, self._fresh = self._taken_s.copy(), np.zeros(len(self._cameras), bool)
        for frame in frames:
            index, (height, width, _) = frame.camera, frame.image.shape
            self._fresh[index], taken_s[index] = True, frame.time_s - delay_s[index]
            if (self._cameras[index].width, self._cameras[index].height) != (width, height):
                self._cameras[index] = self._calibrated[index].resized(width, height)
                self._resized = self.moved = True
        self._slow, self._taken_s = taken_s > self._taken_s + SLOW_FRAME_S, taken_s
        self._slow[[frame.camera for frame in frames if frame.after_dropped]] = False

    def read(self, tracks: LiveTracks) -> Readings:
        """Aim at the tracks, which are as of this tick, and read them."""
        self._lap("track")
        age_s = np.minimum(self._time_s - self._taken_s, STANDS_S)
        heads_m = kalman.earlier(tracks.state[:, None], age_s[:, None])
        if self._resized or not self._views.fit(heads_m, tracks.frame):
            self._views, self._resized = Views.of(self._cameras, heads_m, tracks.frame), False
        self.latest = latest = self.latest.extended(tracks.key)
        self.follow(tracks)
        self.read_again()
        looked = self._wanted & (latest.read_s > self._time_s - STANDS_S)
        # An old place counts again only beside a new one, and if it was read after the head last moved.
        new = latest.read_s > self._reported_s
        current = new | (new.any(axis=1, keepdims=True) & (latest.read_s > latest.moved_s[:, None]))
        self._reported_s, misses_m = self._time_s, latest.head_m - heads_m
        return Readings(age_s, looked, current, latest.is_head * looked, misses_m, latest.facing)

    def follow(self, tracks: LiveTracks) -> None:
        """Keep to these tracks, which are some or all of those last read."""
        if len(tracks) < len(self.latest):
            kept = np.isin(self.latest.key, tracks.key)
            self.latest, self._views = self.latest.select(kept), self._views.select(kept)
        self._wanted = tracks.wanted & self._views.legible
        self._people, self._promising = tracks.person > 0, tracks.promising

    def read_again(self) -> None:
        """Read the views whose turn it is, at the places of the last `read`."""
        views, (rows, cameras) = self._views, (at := self._choose())
        if len(rows):
            cut = partial(cut_at, [self._images[index] for index in cameras.tolist()], views.anchors_px[at])
            images, bearing_deg, above_deg = cut(CROP_PX), views.bearing_deg[at], views.above_deg[at]
            self.crops = Crops(self.latest.key[rows], cameras, images, bearing_deg, above_deg)
            self._lap("crop")
            followed = estimate_poses(self._models.follow, images, above_deg)
            poses = self._models.turned(images, above_deg, followed, cut)
            self._lap("pose")
            head_m = views.center_m[at] + (followed.offset_m[:, None] @ views.axes[at])[:, 0]
            self.latest.note(self._time_s, at, head_m, bearing_deg, followed, poses)
            self._lap("fuse")
        self.moved = self._time_s in self.latest.moved_s[self._promising].tolist()

    def _choose(self) -> Pairs:
        """Each track's views take turns, and one that is sure of the yaw has more of them."""
        latest, possible = self.latest, self._wanted & self._fresh
        waited_s = np.minimum(self._time_s - latest.read_s, STANDS_S) * possible
        rank = (-waited_s * (LEAST_WORTH + latest.is_head * np.abs(latest.nose) ** 8)).argsort().argsort()
        turns = np.where(self._promising & (latest.changed_s >= self._before_s), LIVELY_VIEWS, self._people)
        due = (rank < turns[:, None]) | (self._promising[:, None] & self._slow) | (waited_s > self._renew_s)
        rows, cameras = (possible & due).nonzero()
        return rows, cameras
