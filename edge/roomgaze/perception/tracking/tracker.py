"""Tracks: how one begins, becomes a person, follows its head, and ends. It knows no network."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.geometry.angles import bearing
from roomgaze.geometry.triangulation import misfit, sight_information
from roomgaze.perception.tracking import concord, motion
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.occlusion import hidden_by, in_lap, overlapping

MAX_PEOPLE = 12
MAX_TRACKS = MAX_PEOPLE + 4  # room for candidates
SIGHT_SIGMA_M = 0.025  # of a head's centre in one view, calibration included
STRAY_M = 0.12  # a view that misses the others' point by this much is looking at something else
SAME_HEAD_M = 0.2
REMEMBER_S = 0.5  # how long a camera's last answer stands: cameras differ in rate

PROOF_S = 0.3  # of all views agreeing, to become a person; longer when some see no head
SOLIDITY = [0.0, 1.3, 1.7], [-1.0, 0.0, 1.0]  # how fast proof grows or shrinks, by the views' concord
WALKING_M_A_S, WALKING_BONUS = 0.3, 0.35  # of concord: furniture keeps still
LAP_HANDICAP = 0.5  # of concord: hands and knees pass for heads more often than a child sits there
DENIAL_HANDICAP = 0.7  # if all views saw no head: two that do may be crossing lines to two posters
ESTABLISHED_S = 2.0  # with this much proof, no pose that is hard to read can disprove a person
DEBT_S = 0.6  # the most that a long-doubted candidate has to make up
CANDIDATE_PATIENCE_S, PERSON_PATIENCE_S = 0.25, 1.5  # without a sighting
LONE_VIEW_RATE = 0.15  # at which patience runs out while one view is sure and the others see no head
SURE = 0.85
REACH_M, WALK_M_A_S = 0.5, 1.0  # how far from its track a lost head may turn up


@dataclass
class Tracks:
    """Parallel arrays, oldest track first."""

    key: Ints  # names a track for as long as it lasts
    person: Ints  # its public id, or 0 while it is a candidate
    state: Floats  # (tracks, 6)
    covariance: Floats  # (tracks, 6, 6)
    proof_s: Floats
    doubt_s: Floats  # patience used up since views last agreed
    is_head: Floats  # (tracks, cameras): the last answer of each
    facing: Floats  # (tracks, cameras, concord.STATES): and its distribution over room yaw
    answered_s: Floats  # (tracks, cameras): when

    @classmethod
    def at(cls, heads_m: Floats, first_key: int, cameras: int) -> Self:
        count = len(heads_m)
        return cls(
            key=first_key + np.arange(count),
            person=np.zeros(count, int),
            state=np.column_stack([heads_m, np.zeros((count, 3))]),
            covariance=np.tile(motion.NEW_COVARIANCE, (count, 1, 1)),
            proof_s=np.zeros(count),
            doubt_s=np.zeros(count),
            is_head=np.zeros((count, cameras)),
            facing=np.ones((count, cameras, concord.STATES)),
            answered_s=np.full((count, cameras), -np.inf),
        )

    @property
    def position_m(self) -> Floats:
        return self.state[:, :3]

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def select(self, kept: Bools) -> Self:
        return type(self)(*(column[kept] for column in vars(self).values()))


class Tracker:
    """A tick calls `predict`, `add`, `unhidden`, `update` and `prune`, in this order."""

    def __init__(self, cameras_m: Floats, bounds: Bounds) -> None:
        self._cameras_m, self.bounds = cameras_m, bounds
        self._keys_given = self._ids_given = 0
        self.forget()

    def forget(self) -> None:
        self.tracks = Tracks.at(np.empty((0, 3)), 0, len(self._cameras_m))

    @property
    def held(self) -> Tracks:
        """Those that views agreed on at the last tick."""
        return self.tracks.select(self.tracks.doubt_s == 0)

    @property
    def hopeful(self) -> bool:
        """Whether there is a person, or a candidate that has not long been doubted, as posters are."""
        return bool(((self.tracks.person > 0) | (self.tracks.proof_s > -DEBT_S)).any())

    @property
    def misses_someone(self) -> bool:
        return bool(((self.tracks.person > 0) & (self.tracks.doubt_s > 0)).any())

    def predict(self, elapsed_s: float) -> None:
        if len((tracks := self.tracks).key):
            tracks.state, tracks.covariance = motion.predict(tracks.state, tracks.covariance, elapsed_s)

    def add(self, heads_m: Floats) -> None:
        """Give each new head to a lost person within reach, nearest first, or else make it a candidate."""
        if len(heads_m) == 0:
            return
        tracks, unclaimed = self.tracks, np.ones(len(heads_m), bool)
        apart_m = np.linalg.norm(heads_m[:, None] - tracks.position_m, axis=2)
        lost = (tracks.person > 0) & (tracks.doubt_s > 0)
        apart_m[~(lost & (apart_m < REACH_M + WALK_M_A_S * tracks.doubt_s))] = np.inf
        while np.isfinite(apart_m).any():
            head, track = np.unravel_index(apart_m.argmin(), apart_m.shape)
            tracks.state[track, :3], tracks.covariance[track] = heads_m[head], motion.NEW_COVARIANCE
            apart_m[head], apart_m[:, track], unclaimed[head] = np.inf, np.inf, False
        new = Tracks.at(
            heads_m[unclaimed][: MAX_TRACKS - len(tracks.key)], self._keys_given, len(self._cameras_m)
        )
        self._keys_given += len(new.key)
        self.tracks = tracks.joined(new)

    def unhidden(self) -> Bools:
        """(tracks, cameras): the views that nobody blocks. A mere candidate blocks no person's."""
        tracks = self.tracks
        solid = (tracks.doubt_s == 0) & ((tracks.person > 0) | (tracks.person == 0)[:, None])
        return np.asarray(~(hidden_by(tracks.position_m, self._cameras_m) & solid[..., None]).any(axis=1))

    def update(
        self, time_s: float, age_s: Floats, looked: Bools, is_head: Floats, misses_m: Floats, facing: Floats
    ) -> Floats:
        """Take each view's answer, (tracks, cameras), and return its vote. See `motion.update`."""
        tracks = self.tracks
        rays = motion.earlier(tracks.state[:, None], age_s[:, None]) - self._cameras_m
        across = sight_information(rays / np.linalg.norm(rays, axis=2, keepdims=True), 1.0)
        weights = trust = is_head * (is_head > 0.5) / SIGHT_SIGMA_M**2
        for _ in range(2):  # the second round gives less say to a view that strays from the first's result
            step, covariance = motion.update(
                tracks.covariance, misses_m, across * weights[..., None, None], age_s
            )
            stray = misfit(misses_m - motion.earlier(step[:, None], age_s[:, None]), across) / STRAY_M**2
            weights = trust / (1 + (3 * stray) ** 2)
        tracks.state, tracks.covariance = tracks.state + step, covariance
        is_head = is_head * (stray < 1)
        tracks.is_head[looked], tracks.answered_s[looked] = is_head[looked], time_s
        tracks.facing[looked] = facing[looked][:, :: facing.shape[2] // concord.STATES]
        return np.asarray(is_head * (is_head > 0.5))

    def prune(self, time_s: float, elapsed_s: float) -> None:
        """Promote the proven, and drop the lost, the doubled and the disproven."""
        self._weigh(time_s, elapsed_s)
        tracks = self.tracks
        disproven = (tracks.person > 0) & (tracks.proof_s < -PROOF_S)
        close = np.linalg.norm(tracks.position_m[:, None] - tracks.position_m, axis=2) < SAME_HEAD_M
        seniority = tracks.key + self._keys_given * (tracks.person == 0)
        doubled = (close & (seniority < seniority[:, None])).any(axis=1)
        patience_s = np.where(tracks.person > 0, PERSON_PATIENCE_S, CANDIDATE_PATIENCE_S)
        if not (kept := (tracks.doubt_s < patience_s) & ~doubled & ~disproven).all():
            self.tracks = tracks = tracks.select(kept)

        places = MAX_PEOPLE - np.count_nonzero(tracks.person)
        proven = np.flatnonzero((tracks.person == 0) & (tracks.proof_s >= PROOF_S))[:places]
        tracks.person[proven] = self._ids_given + 1 + np.arange(len(proven))
        self._ids_given += len(proven)

    def _weigh(self, time_s: float, elapsed_s: float) -> None:
        """Add this tick to each track's doubt, or to its proof."""
        tracks = self.tracks
        asked = time_s - tracks.answered_s < REMEMBER_S
        saying = asked & (tracks.is_head > 0.5) & self.bounds.contain(tracks.position_m)[:, None]
        # A head that two tracks share in one view is evidence only for the better founded of them.
        standing = saying.sum(axis=1) + len(self._cameras_m) * (tracks.person > 0)
        outranked = (standing > standing[:, None])[..., None] & saying
        shared = (overlapping(tracks.position_m, self._cameras_m) & outranked).any(axis=1)
        own = saying & ~shared
        ayes, voters = own.sum(axis=1), np.maximum((asked & ~shared).sum(axis=1), 1)
        lone = (own & (tracks.is_head > SURE)).any(axis=1) & (tracks.proof_s > ESTABLISHED_S / 2)
        rate = np.where(lone, LONE_VIEW_RATE / np.where(voters == 1, 10, 1), 1.0)
        tracks.doubt_s = np.where(ayes >= 2, 0.0, tracks.doubt_s + rate * elapsed_s)
        if not (on_trial := (ayes >= 2) & (tracks.proof_s < ESTABLISHED_S)).any():
            return

        odds = concord.concord(tracks.facing, bearing(self._cameras_m - tracks.position_m[:, None]), saying)
        share = (own * tracks.is_head).sum(axis=1) / voters
        on_a_body = in_lap(tracks.position_m)[:, tracks.person > 0].any(axis=1)
        odds += WALKING_BONUS * (np.linalg.norm(tracks.state[:, 3:], axis=1) > WALKING_M_A_S)
        odds -= DENIAL_HANDICAP * (1 - ayes / voters)
        solidity = np.interp(odds - LAP_HANDICAP * on_a_body, *SOLIDITY)
        solidity[(tracks.person == 0) & self.bounds.doubt(tracks.position_m, self._cameras_m, own)] = -0.5
        tracks.proof_s = np.maximum(tracks.proof_s + on_trial * elapsed_s * share**2 * solidity, -DEBT_S)
