"""The real tracker with ideal networks, which see whoever is in a camera's view and not behind someone."""

from dataclasses import replace

import numpy as np

from roomgaze.geometry import boxes
from roomgaze.geometry.angles import wrap
from roomgaze.geometry.camera import Camera, upright_axes
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.existence import fitted_weights
from roomgaze.perception.tracking.occlusion import hidden_by
from roomgaze.perception.tracking.tracker import Tracker
from roomgaze.perception.tracking.tracks import Readings, Scan
from roomgaze.perception.vision.maps import UNSEEN_LOGIT, Bodies

CAMERAS_M = np.array([[-3, -3, 2.4], [3, -3, 2.4], [3, 3, 2.4], [-3, 3, 2.4]])
LENS = np.array([[400.0, 0, 319.5], [0, 400, 239.5], [0, 0, 1]])
CAMERAS = [
    Camera("cam", 640, 480, LENS, np.zeros(4), turn, -turn @ place_m)
    for place_m, turn in zip(CAMERAS_M, upright_axes((0, 0, 1.0) - CAMERAS_M), strict=True)
]
CAPTURE_M = 0.13  # how far from its middle a crop still finds a head
SCAN_S = 0.18


class IdealRoom:
    def __init__(self, cameras=4, fps=15, bounds=None):
        self.cameras, self.tick_s, self.rng = CAMERAS[:cameras], 1 / fps, np.random.default_rng(0)
        self.tracker = Tracker(self.cameras, bounds or Bounds(), fitted_weights("body"))
        self.time_s, self._scanned_s, self._scans = 0.0, -1.0, 0

    def play(self, seconds, heads, **how):
        """`heads` lists places, or does so for the time since the call. Returns each tick's people."""
        times_s = np.arange(round(seconds / self.tick_s)) * self.tick_s
        return [self.tick(heads(time_s) if callable(heads) else heads, **how) for time_s in times_s]

    def tick(self, heads, blind=(), logit=3.0, changed=1.0, yaws_deg=30, faceless=False, overlooked=False):
        """`blind` cameras see nobody. `logit` is the networks' word, and `changed` the background's.

        The detector finds nobody who is `overlooked`, and they keep still.
        """
        heads_m, count = np.reshape(heads, (-1, 3)).astype(float), len(self.cameras)
        seen = ~hidden_by(heads_m, CAMERAS_M[:count]).any(axis=1) & ~np.isin(range(count), blind)
        seen &= np.array([camera.sees(heads_m) for camera in self.cameras]).T
        self.time_s, scan = self.time_s + self.tick_s, None
        if self.time_s - self._scanned_s > SCAN_S:
            index, self._scans, self._scanned_s = self._scans % count, self._scans + 1, self.time_s
            scan = self._scan(index, heads_m[seen[:, index]], logit, changed, faceless)
            if overlooked:
                scan = replace(
                    scan,
                    bodies=scan.bodies.select([]),
                    change=lambda px, _: np.tile((changed, 0), (len(px), 1)),
                )
        yaws_deg = np.broadcast_to(yaws_deg, seen.shape)

        def read(tracks):
            return self._readings(
                tracks.position_m, tracks.wanted, heads_m, seen & (not faceless), logit, yaws_deg
            )

        self.tracker.step(self.tick_s, np.ones(count, bool), scan, read)
        tracks = self.tracker.tracks
        shown = (tracks.person > 0) & self.tracker.inside
        return dict(zip(tracks.person[shown].tolist(), tracks.position_m[shown], strict=True))

    def _scan(self, index, heads_m, logit, changed, faceless):
        camera, count = self.cameras[index], len(heads_m)
        size_px = 400 * HEAD_SIZE_M / np.linalg.norm(heads_m - camera.position_m, axis=1)
        head_px, feet_px = camera.project(heads_m), camera.project(heads_m * (1, 1, 0))
        posture = np.digitize(heads_m[:, 2], [1.4, 0.7])
        box_px = np.column_stack([head_px - size_px[:, None] * (1, 0.6), feet_px + size_px[:, None] * (1, 0)])
        bodies = Bodies(
            body_logit=np.full(count, logit),
            head_logit=np.full(count, UNSEEN_LOGIT if faceless else logit),
            box_px=box_px,
            head_px=head_px + self.rng.normal(0, 1, (count, 2)),
            head_size_px=size_px * self.rng.lognormal(0, 0.05, count),
            feet_px=feet_px,
            feet_shown=0.9 * (posture == 0),
            posture=np.log(0.01 + 0.97 * np.eye(3)[posture]),
        )

        def change(boxes_px, _):
            return np.outer(boxes.inside(head_px, boxes_px, 10.0).any(axis=0), (changed, changed))

        return Scan(index, 0.0, bodies, change, self.time_s)

    def _readings(self, tracks_m, wanted, heads_m, seen, logit, yaws_deg):
        is_head, miss_m, yaw = (
            np.zeros(wanted.shape),
            np.zeros((*wanted.shape, 3)),
            np.ones((*wanted.shape, 36)),
        )
        for track, camera in np.argwhere(wanted & seen.any(axis=0)):
            sights_m = heads_m - CAMERAS_M[camera]
            scale = np.linalg.norm(tracks_m[track] - CAMERAS_M[camera]) / np.linalg.norm(sights_m, axis=1)
            misses_m = CAMERAS_M[camera] + sights_m * scale[:, None] - tracks_m[track]
            off_m = np.where(seen[:, camera], np.linalg.norm(misses_m, axis=1), np.inf)
            if off_m[head := off_m.argmin()] < CAPTURE_M:
                is_head[track, camera] = 1 / (1 + np.exp(-logit - 1))
                miss_m[track, camera] = misses_m[head] + self.rng.normal(0, 0.01, 3)
                yaw[track, camera] = np.exp(
                    -0.5 * (wrap(np.arange(0, 360, 10) - yaws_deg[head, camera]) / 12) ** 2
                )
        return Readings(np.zeros(len(self.cameras)), wanted, wanted, is_head, miss_m, yaw)
