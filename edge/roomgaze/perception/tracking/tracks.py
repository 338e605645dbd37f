"""What the tracker knows of each track, and what the cameras tell it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.core.columns import Columns
from roomgaze.core.people import LYING, POSTURES, UNKNOWN_POSTURE
from roomgaze.geometry import boxes
from roomgaze.geometry.camera import Camera
from roomgaze.perception.tracking import kalman, yaw_agreement
from roomgaze.perception.tracking.comparison import WALKING_M_S
from roomgaze.perception.tracking.ranging import height_likelihood
from roomgaze.perception.vision.maps import UNSEEN_LOGIT, Bodies

# What a camera has lately said of a track, each from 0 to 1: the columns of `LiveTracks.cues`.
BODY, HEAD, CROP, FOREGROUND, MISFIT, COVERED, IN_VIEW = range(CUES := 7)
ADRIFT_S = 0.3
PROMISING_LOG_ODDS, NEW_HITS = -1.0, 8
TRUNK_M = 0.3  # below the head, and half the side of its square: where a body is until a view has found it
_HEAD_AND_TRUNK_M = np.array([[[0, 0, 0]], [[0, 0, TRUNK_M]]])
SUREST_LOGIT = 6.0
FULL_CHANGE = np.array([0.35, 0.08])  # the shares of a box that a body makes foreground, and moves


def level(logit: Floats | float) -> Floats:
    """A network's logit as a cue: from 0, for nothing seen, to 1."""
    return np.asarray(np.minimum(np.maximum((logit - UNSEEN_LOGIT) / (SUREST_LOGIT - UNSEEN_LOGIT), 0), 1))


@dataclass(frozen=True)
class Scan:
    """One run of the detector on one camera's picture, and how that picture has changed."""

    camera: int
    age_s: float
    bodies: Bodies
    change: Callable[[Floats, Bools], Floats]  # see `Background.change`
    watched_s: float  # the age of the background

    def cues(self, boxes_px: Floats, behind: Bools | None = None) -> Floats:
        """(2, boxes): how far each is foreground, and how far it has just moved, from 0 to 1."""
        behind = np.zeros((len(boxes_px),) * 2, bool) if behind is None else behind
        shares = self.change(np.nan_to_num(boxes_px, nan=-1.0), behind)
        return np.asarray(np.minimum(shares / FULL_CHANGE, 1).T)


@dataclass(frozen=True)
class Readings:
    """The pose network's answers for the crop of each track in each camera."""

    age_s: Floats  # (cameras,) of each picture
    looked: Bools  # (tracks, cameras): which have a recent crop
    current: Bools  # (tracks, cameras): and which still say where the head is
    is_head: Floats  # (tracks, cameras)
    miss_m: Floats  # (tracks, cameras, 3): the head's centre, from the crop's
    facing: Floats  # (tracks, cameras, yaw_agreement.STATES): distributions over room yaw


@dataclass
class LiveTracks(Columns):
    """Confirmed tracks, which are people, and tentative ones. The oldest comes first."""

    key: Ints  # names a track for as long as it lasts
    person: Ints  # its public id, or 0 while it is tentative
    log_odds: Floats  # that it is a person
    hits: Ints  # the scans that have detected it
    outside: Bools  # the outline, when two views last placed it
    state: Floats  # (tracks, 6): the head's place and velocity
    covariance: Floats  # (tracks, 6, 6)
    pace_m_s: Floats  # the highest speed of late
    postures: Floats  # (tracks, POSTURES): the detector's log probabilities, smoothed
    spine_m: Floats  # (tracks, 2): from the body's middle to the head, as if it lay
    frame: Floats  # (tracks, 3, 3): the rotation from the room to where its head is upright
    stirred: Floats  # from 0 to 1: how plainly it has moved of late
    cues: Floats  # (tracks, cameras, CUES)
    detected: Bools  # (tracks, cameras): by the last scan of each
    extent_px: Floats  # (tracks, cameras, 4): the last box in each, from the head; NaN before the first
    wanted: Bools  # (tracks, cameras): the views in which a crop would show its head, and no other
    votes: Floats  # (tracks, cameras): how far the last crop of each is trusted
    unread_s: Floats  # since any crop showed its head
    facing: Floats  # (tracks, cameras, yaw_agreement.STATES): the last distribution of each over room yaw

    @classmethod
    def at(cls, heads_m: Floats, covariance: Floats, first_key: int, cameras: int) -> Self:
        count = len(heads_m)
        return cls(
            key=first_key + np.arange(count),
            person=np.zeros(count, int),
            log_odds=np.full(count, np.nan),
            hits=np.zeros(count, int),
            outside=np.zeros(count, bool),
            state=np.column_stack([heads_m, np.zeros((count, 3))]),
            covariance=kalman.first_covariance(covariance),
            pace_m_s=np.zeros(count),
            postures=np.zeros((count, len(POSTURES))),
            spine_m=np.zeros((count, 2)),
            frame=np.tile(np.eye(3), (count, 1, 1)),
            stirred=np.zeros(count),
            cues=np.zeros((count, cameras, CUES)),
            detected=np.zeros((count, cameras), bool),
            extent_px=np.full((count, cameras, 4), np.nan),
            wanted=np.zeros((count, cameras), bool),
            votes=np.zeros((count, cameras)),
            unread_s=np.full(count, np.inf),
            facing=np.ones((count, cameras, yaw_agreement.STATES)),
        )

    @property
    def position_m(self) -> Floats:
        return self.state[:, :3]

    @property
    def sigma_m(self) -> Floats:
        """Of each place, along the floor."""
        return np.asarray(np.sqrt(self.covariance[:, 0, 0] + self.covariance[:, 1, 1]))

    @property
    def views(self) -> Ints:
        """How many crops show each head. Two place it; one leaves its range vague."""
        return np.asarray((self.votes > 0).sum(axis=1))

    @property
    def walking(self) -> Bools:
        """Now, or a moment ago."""
        return np.asarray(self.pace_m_s > WALKING_M_S[0])

    @property
    def promising(self) -> Bools:
        """People, and the tracks that may soon be: they score well, and are new or on the move."""
        news = (self.hits < NEW_HITS) | self.walking
        return np.asarray((self.person > 0) | (news & (self.log_odds > PROMISING_LOG_ODDS)))

    @property
    def adrift(self) -> Bools:
        """Those whose head no crop shows, so that only the detector can place them."""
        return np.asarray(self.unread_s > ADRIFT_S)

    @property
    def rank(self) -> Ints:
        """0 for the best founded: people by age, and then the others by their odds."""
        return np.lexsort(
            (np.where(self.person > 0, self.person, -self.log_odds), self.person == 0)
        ).argsort()

    @property
    def posture(self) -> Ints:
        likeliest = (self.postures + np.log(height_likelihood(self.state[:, 2]))).argmax(axis=1)
        return np.where(self.postures.any(axis=1), likeliest, UNKNOWN_POSTURE)

    @property
    def lying(self) -> Bools:
        return np.asarray(self.posture == LYING)

    def boxes_px(self, index: int, camera: Camera) -> Floats:
        """(tracks, 4): where each body is in a camera's picture. NaN beyond its lens's reach."""
        head_px, trunk_px = camera.project(self.position_m - _HEAD_AND_TRUNK_M)
        known_px = self.extent_px[:, index] + head_px[:, [0, 1, 0, 1]]
        return np.where(np.isnan(known_px), boxes.around(trunk_px, TRUNK_M * self.px_per_m(camera)), known_px)

    def px_per_m(self, camera: Camera) -> Floats:
        """(tracks, 2): across and down a camera's picture, at each head."""
        range_m = np.linalg.norm(self.position_m - camera.position_m, axis=1, keepdims=True)
        return np.asarray(camera.matrix.diagonal()[:2] / range_m)
