"""Follows people from tick to tick, and decides who is there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.core.people import POSTURES
from roomgaze.geometry import boxes
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.triangulation import misfit, sight_information
from roomgaze.perception.tracking import existence, kalman, yaw_agreement
from roomgaze.perception.tracking import tracks as cue
from roomgaze.perception.tracking.association import associate
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.occlusion import hidden_by, overlapping
from roomgaze.perception.tracking.ranging import Placed, place
from roomgaze.perception.tracking.tracks import LiveTracks, Readings, Scan
from roomgaze.perception.vision.background import MEMORY_S
from roomgaze.perception.vision.maps import UNSEEN_LOGIT, Bodies

MAX_PEOPLE, MAX_TRACKS = 12, 20
# Confirmation and deletion. The first gives the fewest errors on the rendered visits.
ENTER_LOG_ODDS, LEAVE_LOG_ODDS = 0.5, -2.0
# People come in upright, so a new head near the floor is more often a pet's, and needs this much more.
PET_LOG_ODDS, PET_HEIGHTS_M = 1.5, (0.85, 1.1)
MIN_HITS = 3  # one scan may split a body in two
# Time constants: of the score; of a view's word on a head, with new crops and with none; and of all that a
# view has said, once it is blocked or silent.
SCORE_LAG_S, CROP_LAG_S, STALE_S, FADE_S = 0.35, 0.15, 0.7, 5.0
SCAN_SHARE = 0.6  # of the newest scan in a view's cues
WORST_MISFIT = 6.0
SIGHT_SIGMA_M, STRAY_M = 0.02, 0.12  # of a head's centre in a crop; and the miss that makes it another head
CAPTURE_M = 0.2  # a track that is vaguer across a view might give its crop to a neighbour
MAX_SLACK_M = 0.3  # beyond the outline
SAME_PERSON_M = 0.2  # the sigma between two tracks of one person, beyond their own

# Cuts and reads the crops of these states (tracks, 6) in these views (tracks, cameras).
Reader: TypeAlias = Callable[[Floats, Bools], Readings]


class Tracker:
    """Keeps one Kalman filter and one existence score for each person, and for whatever may be one."""

    def __init__(self, cameras: Sequence[Camera], bounds: Bounds, weights: Floats) -> None:
        self.bounds, self._cameras, self._weights = bounds, cameras, weights
        self._cameras_m = np.array([camera.position_m for camera in cameras])
        self._keys_given = self._ids_given = 0
        self.forget()

    def forget(self) -> None:
        self.tracks = LiveTracks.at(np.empty((0, 3)), np.empty((0, 3, 3)), 0, len(self._cameras))
        self.features: Floats = np.empty((0, len(existence.FEATURES)))  # of each track, at the last step
        self._maturity = 0.0

    @property
    def inside(self) -> Bools:
        """The tracks that are where people count. One camera's vague range gets the benefit of the doubt."""
        return self.bounds.contain(
            self.tracks.position_m, np.minimum(self.tracks.sigma_m, MAX_SLACK_M) * ~self.tracks.outside
        )

    def step(self, elapsed_s: float, live: Bools, scan: Scan | None, read: Reader) -> Ints:
        """Advance by one tick. `live` are the cameras that give pictures.

        Returns the rows of the tracks that are left, among those that `read` was given.
        """
        tracks = self.tracks
        tracks.state, tracks.covariance = kalman.predict(tracks.state, tracks.covariance, elapsed_s)
        if scan:
            self._take_scan(scan)
        if len(tracks := self.tracks) == 0:
            return np.empty(0, int)
        clear = self._unblocked()
        self._take_readings(
            read(tracks.state, clear & self._sharp() & ~self._claimed()), clear & live, elapsed_s
        )
        tracks.cues[~(clear & live)] *= math.exp(-elapsed_s / FADE_S)
        tracks.detected &= live
        background = 1 - tracks.cues[..., cue.FOREGROUND].max(axis=1)  # there, a movement is soon forgotten
        tracks.stirred *= np.exp(-elapsed_s * (1 / MEMORY_S + background / FADE_S))

        features = existence.features(tracks, self._cameras_m, self.bounds, self._maturity)
        target = features @ self._weights
        lagging = target + (tracks.log_odds - target) * math.exp(-elapsed_s / SCORE_LAG_S)
        tracks.log_odds = np.where(np.isnan(lagging), np.minimum(target, 0), lagging)
        self._see_off()
        np.maximum(tracks.log_odds, LEAVE_LOG_ODDS / 2, out=tracks.log_odds, where=self._resting())
        kept = np.flatnonzero(
            (tracks.log_odds > LEAVE_LOG_ODDS) & (tracks.rank < MAX_TRACKS) & ~self._doubled()
        )
        self.tracks, self.features = tracks.select(kept), features[kept]
        self._confirm()
        return kept

    def _take_scan(self, scan: Scan) -> None:
        """Correct the tracks that were detected, and start one for each other detection."""
        tracks, camera = self.tracks, self._cameras[scan.camera]
        scan = replace(scan, bodies=scan.bodies.select(~self.bounds.screened(camera, scan.bodies)))
        placed, heads_m = place(scan.bodies, camera), kalman.earlier(tracks.state, scan.age_s)
        foreground = np.array([scan.cues(box_px, np.empty((0, 4)))[0] for box_px in scan.bodies.box_px])
        track, body, gated = associate(
            tracks,
            heads_m,
            tracks.boxes_px(scan.camera, camera),
            scan.bodies,
            foreground,
            placed,
            scan.camera,
            camera,
        )
        misses_m, sight_m = placed.point_m[body] - heads_m[track], heads_m[track] - camera.position_m
        across_m = np.linalg.norm(np.cross(misses_m, sight_m), axis=1) / np.linalg.norm(sight_m, axis=1)
        # Beyond the gate, the detection is believed unless two crops deny it, or one does and it is faint.
        plain = cue.level(scan.bodies.head_logit[body]) > existence.PLAIN
        alone = np.count_nonzero(tracks.votes[track], axis=1) < 2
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

        new = np.setdiff1d(np.arange(len(placed)), body)[:MAX_PEOPLE]
        born = LiveTracks.at(
            placed.point_m[new], placed.covariance[new], self._keys_given, len(self._cameras)
        )
        self.tracks, self._keys_given = LiveTracks.join([tracks, born]), self._keys_given + len(new)
        track, body = np.r_[track, len(tracks) + np.arange(len(new))], np.r_[body, new]
        self._note_cues(scan, track, scan.bodies.select(body), placed.select(body))

    def _note_cues(self, scan: Scan, track: Ints, bodies: Bodies, placed: Placed) -> None:
        """What the scan says of every track, given the detections of some."""
        tracks, index, camera = self.tracks, scan.camera, self._cameras[scan.camera]
        heads_px, whole = camera.project(tracks.position_m), bodies.body_logit > UNSEEN_LOGIT
        tracks.extent_px[track[whole], index] = (bodies.box_px - np.tile(heads_px[track], 2))[whole]
        tracks.postures[track[whole]] += SCAN_SHARE * (bodies.posture - tracks.postures[track])[whole]
        tracks.hits[track] += 1
        tracks.detected[:, index] = detected = np.isin(np.arange(len(tracks)), track)
        boxes_px, rank = np.nan_to_num(tracks.boxes_px(index, camera), nan=-1.0), tracks.rank
        chance = np.nan_to_num(0.5 + 0.5 * np.tanh(tracks.log_odds / 2))
        better = (rank < rank[:, None]) * detected * chance  # (tracks, others)
        change = [
            scan.cues(box_px, boxes_px[others > 0.5]) for box_px, others in zip(boxes_px, better, strict=True)
        ]
        foreground, moved = np.reshape(change, (-1, 2)).T

        said = np.zeros((len(tracks), cue.CUES))
        said[track, cue.BODY], said[track, cue.HEAD] = (
            cue.level(bodies.body_logit),
            cue.level(bodies.head_logit),
        )
        said[track, cue.MISFIT] = np.minimum(placed.misfit / WORST_MISFIT, 1)
        said[:, cue.COVERED] = (boxes.shared_area(boxes_px, boxes_px) * better).max(
            axis=1, initial=0
        ) / boxes.area(boxes_px).clip(1)
        said[:, cue.IN_VIEW] = in_view = detected | camera.sees(tracks.position_m)
        said[:, cue.FOREGROUND], said[:, cue.CROP] = foreground * in_view, tracks.cues[:, index, cue.CROP]
        share = (
            1 - (1 - SCAN_SHARE) * tracks.cues[:, index, cue.IN_VIEW]
        )  # a view's first word counts in full
        share *= detected | self._unblocked()[:, index]  # a view that someone blocks denies nothing
        tracks.cues[:, index] += share[:, None] * (said - tracks.cues[:, index])
        tracks.stirred[track] += SCAN_SHARE**2 * (np.sqrt(moved[track]) - tracks.stirred[track]).clip(0)
        self._maturity = -math.expm1(-2 * scan.watched_s / MEMORY_S)

    def _take_readings(self, readings: Readings, clear: Bools, elapsed_s: float) -> None:
        tracks, age_s, looked = self.tracks, readings.age_s, readings.looked
        rays = kalman.earlier(tracks.state[:, None], age_s[:, None]) - self._cameras_m
        across = sight_information(rays / np.linalg.norm(rays, axis=2, keepdims=True), 1.0)
        weights = trust = readings.is_head * (readings.is_head > 0.5) / SIGHT_SIGMA_M**2
        for _ in range(2):  # the second round gives less say to a view that strays from the first's result
            step, covariance = kalman.update(
                tracks.covariance, readings.miss_m, across * weights[..., None, None], age_s
            )
            stray = (
                misfit(readings.miss_m - kalman.earlier(step[:, None], age_s[:, None]), across) / STRAY_M**2
            )
            weights = trust / (1 + (3 * stray) ** 2)
        tracks.state, tracks.covariance = tracks.state + step, covariance

        is_head = (readings.is_head * (stray < 1)).clip(1e-6, 1 - 1e-6)
        tracks.votes = np.where(looked, is_head * (is_head > 0.5), 0)
        tracks.unread_s = np.where(tracks.votes.any(axis=1), 0, tracks.unread_s + elapsed_s)
        # A view with no crop slowly forgets its last one, unless it is blocked.
        crop, forgotten = tracks.cues[..., cue.CROP], -math.expm1(-elapsed_s / STALE_S)
        rate = np.where(looked, -math.expm1(-elapsed_s / CROP_LAG_S), forgotten * clear)
        rate[np.isnan(tracks.log_odds)] = 1
        crop += rate * (cue.level(np.log(is_head / (1 - is_head))) - crop)
        tracks.facing += forgotten * (tracks.facing.mean(axis=2, keepdims=True) - tracks.facing)
        tracks.facing[looked] = readings.yaw[looked][:, :: readings.yaw.shape[2] // yaw_agreement.STATES]

    def _unblocked(self) -> Bools:
        """(tracks, cameras): the views in which no person is in the way."""
        tracks = self.tracks
        solid = (tracks.person > 0) & (tracks.log_odds > 0)
        blocked = hidden_by(tracks.position_m, self._cameras_m) & solid[:, None]
        return np.asarray(~blocked.any(axis=1))

    def _claimed(self) -> Bools:
        """(tracks, cameras): the views in which a tentative track's crop would show a person's head."""
        tracks = self.tracks
        taken = overlapping(tracks.position_m, self._cameras_m) & (tracks.person[:, None] * tracks.votes > 0)
        return np.asarray(taken.any(axis=1) & (tracks.person == 0)[:, None])

    def _sharp(self) -> Bools:
        """(tracks, cameras): the views across which a track's place is known well enough for a crop."""
        rays = self.tracks.position_m[:, None] - self._cameras_m
        across = sight_information(rays / np.linalg.norm(rays, axis=2, keepdims=True), 1.0)
        return np.asarray(np.einsum("tcab,tab->tc", across, self.tracks.covariance[:, :3, :3]) < CAPTURE_M**2)

    def _doubled(self) -> Bools:
        """Tracks that a better one explains: they are on one head, or near and no camera tells them apart."""
        tracks, rank = self.tracks, self.tracks.rank
        apart_m, own = tracks.position_m[:, None] - tracks.position_m, tracks.covariance[:, :3, :3]
        near = misfit(apart_m, np.linalg.inv(own[:, None] + own + SAME_PERSON_M**2 * np.eye(3))) < 2**2
        told_apart = (tracks.detected[:, None] & tracks.detected).any(axis=2)
        same = (near & ~told_apart & (tracks.log_odds > 0)) | (
            np.linalg.norm(apart_m, axis=2) < SAME_PERSON_M
        )
        # One that was not detected, and whose only crop is where a likelier track was, is reading that head.
        reading = (
            (tracks.votes > 0) & (np.count_nonzero(tracks.votes, axis=1) == 1)[:, None] & ~tracks.detected
        )
        shared = overlapping(tracks.position_m, self._cameras_m) & tracks.detected & reading[:, None]
        borrowed = shared.any(axis=2) & (tracks.log_odds > tracks.log_odds[:, None])
        return np.asarray((same & (rank < rank[:, None]) | borrowed).any(axis=1))

    def _resting(self) -> Bools:
        """People who lie, and stay: a view still finds a body there, and it is not the background."""
        tracks, cues = self.tracks, self.tracks.cues
        there = (cues[..., cue.BODY] > existence.EVEN / 2) & (cues[..., cue.FOREGROUND] > 0.5)
        return np.asarray(
            (tracks.person > 0) & (tracks.posture == POSTURES.index("lying")) & there.any(axis=1)
        )

    def _see_off(self) -> None:
        """Whoever has plainly walked out is a person no longer, and must be confirmed anew inside."""
        tracks = self.tracks
        placed = np.count_nonzero(tracks.votes, axis=1) >= 2
        clearance_m = self.bounds.floor.clearance_m(tracks.position_m)
        tracks.outside[placed] = clearance_m[placed] < 0
        gone = tracks.outside & (clearance_m < -MAX_SLACK_M / 2)
        tracks.person[gone] = tracks.hits[gone] = 0

    def _confirm(self) -> None:
        tracks = self.tracks
        needed = ENTER_LOG_ODDS + np.interp(tracks.state[:, 2], PET_HEIGHTS_M, (PET_LOG_ODDS, 0))
        if (ready := (tracks.person == 0) & (tracks.log_odds > needed) & (tracks.hits >= MIN_HITS)).any():
            places = MAX_PEOPLE - np.count_nonzero(tracks.person)
            entering = np.flatnonzero(ready & self.inside)[:places]
            tracks.person[entering] = self._ids_given + 1 + np.arange(len(entering))
            self._ids_given += len(entering)
