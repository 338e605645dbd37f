"""Follows people from tick to tick, and decides who is there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.triangulation import misfit, sight_information
from roomgaze.perception.tracking import existence, kalman
from roomgaze.perception.tracking import tracks as cue
from roomgaze.perception.tracking.association import associate
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.duplicates import doubled, echoes
from roomgaze.perception.tracking.evidence import fade, note_crops, note_scan
from roomgaze.perception.tracking.occlusion import Sights
from roomgaze.perception.tracking.ranging import place
from roomgaze.perception.tracking.tracks import LiveTracks, Readings, Scan
from roomgaze.perception.vision.background import MEMORY_S
from roomgaze.perception.vision.maps import LEAST_BODY_LOGIT

MAX_PEOPLE, MAX_TRACKS = 12, 20
# Confirmation and deletion. The first gives the fewest errors on the rendered visits.
ENTER_LOG_ODDS, LEAVE_LOG_ODDS = 0.5, -2.0
# People come in upright, so a new head near the floor is more often a pet's, and needs this much more.
PET_LOG_ODDS, PET_HEIGHTS_M = 1.5, (0.85, 1.1)
MIN_HITS = 3  # one scan may split a moving body in two
JUDGE_S = 0.15  # between two scorings, if no scan comes first
SCORE_LAG_S = 0.35  # the time constant of the score
SIGHT_SIGMA_M, STRAY_M = 0.02, 0.12  # of a head's centre in a crop; and the miss that makes it another head
CAPTURE_M = 0.2  # a track that is vaguer across a view might give its crop to a neighbour
FOREGROUND_LOGIT = 2.5  # what it adds to a detection that it is not background
MAX_SLACK_M = 0.3  # beyond the outline

# Cuts and reads the crops of these tracks in their `wanted` views.
Read: TypeAlias = Callable[[LiveTracks], Readings]


class Tracker:
    """Keeps one Kalman filter and one existence score for each person, and for whatever may be one."""

    def __init__(self, cameras: Sequence[Camera], bounds: Bounds, weights: Floats) -> None:
        self.bounds, self._cameras, self._weights = bounds, cameras, weights
        self._cameras_m = np.array([camera.position_m for camera in cameras])
        self._keys_given = self._ids_given = 0
        self.forget()

    def forget(self) -> None:
        self.tracks = LiveTracks.at(np.empty((0, 3)), np.empty((0, 3, 3)), 0, len(self._cameras))
        self.features: Floats = np.empty((0, len(existence.FEATURES)))  # of each track, at the last scoring
        self._maturity = self._unjudged_s = 0.0

    @property
    def inside(self) -> Bools:
        """The tracks that are where people count. One camera's vague range gets the benefit of the doubt."""
        return self.bounds.contain(
            self.tracks.position_m, np.minimum(self.tracks.sigma_m, MAX_SLACK_M) * ~self.tracks.outside
        )

    def step(self, elapsed_s: float, live: Bools, scan: Scan | None, read: Read) -> None:
        """Advance by this time. `live` are the cameras that give pictures."""
        self._unjudged_s += elapsed_s
        if len(tracks := self.tracks):
            tracks.state, tracks.covariance = kalman.predict(tracks.state, tracks.covariance, elapsed_s)
        if scan:
            self._take_scan(scan)
        if len(tracks := self.tracks) == 0:
            return
        sights = Sights(tracks.position_m, self._cameras_m)
        across = sight_information(sights.rays, 1.0)
        sharp = np.einsum("tcab,tab->tc", across, tracks.covariance[:, :3, :3]) < CAPTURE_M**2
        clear = self._unblocked(sights) & live
        tracks.wanted = clear & sharp & ~self._claimed(sights)
        is_head = self._take_readings(readings := read(tracks), across, elapsed_s)
        if scan or self._unjudged_s > JUDGE_S:
            elapsed_s, self._unjudged_s = self._unjudged_s, 0.0
            note_crops(tracks, readings, is_head, clear, elapsed_s)
            fade(tracks, clear, elapsed_s)
            tracks.detected &= live
            self._judge(sights, elapsed_s)

    def _judge(self, sights: Sights, elapsed_s: float) -> None:
        """Score the tracks, and drop and confirm them by that."""
        tracks = self.tracks
        self.features = existence.features(tracks, self._cameras_m, self.bounds, self._maturity)
        target = self.features @ self._weights
        lagging = target + (tracks.log_odds - target) * math.exp(-elapsed_s / SCORE_LAG_S)
        tracks.log_odds = np.where(np.isnan(lagging), np.minimum(target, 0), lagging)
        self._see_off()
        if tracks.log_odds.min() < LEAVE_LOG_ODDS / 2:
            np.maximum(tracks.log_odds, LEAVE_LOG_ODDS / 2, out=tracks.log_odds, where=self._resting())
        kept = (tracks.log_odds > LEAVE_LOG_ODDS) & (tracks.rank < MAX_TRACKS)
        kept &= ~doubled(tracks, sights.overlapping)
        self._confirm(kept, sights)
        if not kept.all():
            self.tracks, self.features = tracks.select(kept), self.features[kept]

    def _take_scan(self, scan: Scan) -> None:
        """Correct the tracks that were detected, and start one for each other detection."""
        tracks, camera = self.tracks, self._cameras[scan.camera]
        scan = replace(scan, bodies=scan.bodies.select(~self.bounds.screened(camera, scan.bodies)))
        placed, heads_m = place(scan.bodies, camera), kalman.earlier(tracks.state, scan.age_s)
        foreground = scan.cues(scan.bodies.box_px)[0]
        strength = np.maximum(scan.bodies.body_logit, scan.bodies.head_logit) + FOREGROUND_LOGIT * foreground
        track, body, gated = associate(
            tracks,
            heads_m,
            tracks.boxes_px(scan.camera, camera),
            scan.bodies,
            strength,
            placed,
            scan.camera,
            camera,
        )
        misses_m, sight_m = placed.point_m[body] - heads_m[track], heads_m[track] - camera.position_m
        across_m = np.linalg.norm(np.cross(misses_m, sight_m), axis=1) / np.linalg.norm(sight_m, axis=1)
        # Beyond the gate, the detection is believed unless two crops deny it, or one does and it is faint.
        plain = cue.level(scan.bodies.head_logit[body]) > existence.PLAIN
        alone = tracks.views[track] < 2
        jumped = ~gated & (tracks.adrift[track] | (alone & ((across_m < CAPTURE_M) | plain)))
        tracks.covariance[track[jumped], :3, :3] += np.square(misses_m[jumped]).sum(axis=1)[
            :, None, None
        ] * np.eye(3)
        tracks.state[track[jumped], 3:] = 0
        information = np.linalg.inv(placed.covariance[body]) * (gated | jumped)[:, None, None]
        step, tracks.covariance[track] = kalman.update(
            tracks.covariance[track], misses_m[:, None], information[:, None], np.array([scan.age_s])
        )
        tracks.state[track] += step

        self._maturity = -math.expm1(-2 * scan.watched_s / MEMORY_S)
        # A faint thing that has long been part of the background would be dropped at once.
        unclaimed = strength > LEAST_BODY_LOGIT * (1 - self._maturity)
        unclaimed[body] = False
        new = np.flatnonzero(unclaimed)[:MAX_PEOPLE]
        born = LiveTracks.at(
            placed.point_m[new], placed.covariance[new], self._keys_given, len(self._cameras)
        )
        self.tracks, self._keys_given = LiveTracks.join([tracks, born]), self._keys_given + len(new)
        track, body = np.append(track, len(tracks) + np.arange(len(new))), np.append(body, new)
        clear = self._unblocked(Sights(self.tracks.position_m, self._cameras_m))[:, scan.camera]
        note_scan(self.tracks, scan, camera, track, scan.bodies.select(body), placed.misfit[body], clear)

    def _take_readings(self, readings: Readings, across: Floats, elapsed_s: float) -> Floats:
        """Correct the tracks by their crops. Returns the chance that each shows its track's head."""
        tracks, age_s, looked = self.tracks, readings.age_s, readings.looked
        weights = trust = readings.is_head * (readings.is_head > 0.5) * readings.current / SIGHT_SIGMA_M**2
        for _ in range(2):  # the second round gives less say to a view that strays from the first's result
            step, covariance = kalman.update(
                tracks.covariance, readings.miss_m, across * weights[..., None, None], age_s
            )
            stray = (
                misfit(readings.miss_m - kalman.earlier(step[:, None], age_s[:, None]), across) / STRAY_M**2
            ) * (trust > 0)
            if stray.max() < 0.1:
                break
            weights = trust / (1 + (3 * stray) ** 2)
        tracks.state, tracks.covariance = tracks.state + step, covariance

        is_head = (readings.is_head * (stray < 1)).clip(1e-6, 1 - 1e-6)
        tracks.votes = np.where(looked, is_head * (is_head > 0.5), 0)
        tracks.unread_s = np.where(tracks.votes.any(axis=1), 0, tracks.unread_s + elapsed_s)
        return np.asarray(is_head)

    def _unblocked(self, sights: Sights) -> Bools:
        """(tracks, cameras): the views in which no person is in the way."""
        tracks = self.tracks
        solid = (tracks.person > 0) & (tracks.log_odds > 0)
        blocked = sights.hidden & solid[:, None]
        return np.asarray(~blocked.any(axis=1))

    def _claimed(self, sights: Sights) -> Bools:
        """(tracks, cameras): the views in which a tentative track's crop would show a person's head."""
        tracks = self.tracks
        taken = sights.overlapping & (tracks.person[:, None] * tracks.votes > 0)
        return np.asarray(taken.any(axis=1) & (tracks.person == 0)[:, None])

    def _resting(self) -> Bools:
        """People who keep still, and stay: a view finds a head or a lying body that is not background."""
        tracks, cues = self.tracks, self.tracks.cues
        lies = tracks.lying[:, None] & (cues[..., cue.BODY] > existence.EVEN / 2)
        there = (lies | (cues[..., cue.CROP] > existence.PLAIN)) & (cues[..., cue.FOREGROUND] > 0.5)
        return np.asarray((tracks.person > 0) & there.any(axis=1))

    def _see_off(self) -> None:
        """Whoever has plainly walked out is a person no longer, and must be confirmed anew inside."""
        tracks = self.tracks
        placed = tracks.views >= 2
        clearance_m = self.bounds.floor.clearance_m(tracks.position_m)
        tracks.outside[placed] = clearance_m[placed] < 0
        gone = tracks.outside & (clearance_m < -MAX_SLACK_M / 2)
        tracks.person[gone] = tracks.hits[gone] = 0

    def _confirm(self, kept: Bools, sights: Sights) -> None:
        tracks = self.tracks
        needed = ENTER_LOG_ODDS + np.interp(tracks.state[:, 2], PET_HEIGHTS_M, (PET_LOG_ODDS, 0))
        ready = kept & (tracks.person == 0) & (tracks.log_odds > needed) & (tracks.hits >= MIN_HITS)
        for row in np.flatnonzero(ready & self.inside) if ready.any() else ():
            if np.count_nonzero(tracks.person) < MAX_PEOPLE and not echoes(tracks, sights.overlapping)[row]:
                tracks.person[row] = self._ids_given = self._ids_given + 1
