"""What the hub sees of each person in some recordings, and whether that can be learnt from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from roomgaze.capture.recording import Recording
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Bools, Floats, Image, Ints
from roomgaze.core.errors import InputError
from roomgaze.core.rate import Throttle
from roomgaze.geometry.angles import bearing
from roomgaze.hub.assembly import screens_of
from roomgaze.perception import Perception, Trace
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import Poses

KEPT_HZ = 5.0
MAX_CROPS = 60_000  # 415 MB: 12 min of four people in four views
MIN_MOMENTS = 50  # of one person each
MIN_VIEWS = 2  # the views teach each other
BLOCK_S, HELD_OUT_EVERY = 20.0, 5
ALIKE_S = 5.0
WALKING_M_A_S = 0.5
MIN_VOTING, MAX_STEP_M = 0.6, 0.05  # of a camera's views that show a head; and their common step off centre
RECALIBRATE = "Run: roomgaze calibrate refine"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Footage:
    """Moments, each of one person at one time, and their crops."""

    time_s: Floats  # (moments,)
    visit: Ints  # (moments,) names a track within a recording
    block: Ints  # (moments,) names `BLOCK_S` of a recording, from 0
    walking_deg: Floats  # (moments,) where they are heading; NaN if they are not
    moment: Ints  # (crops,)
    camera: Ints  # (crops,)
    crops: Image
    above_deg: Floats  # (crops,)
    bearing_deg: Floats  # (crops,)
    vote: Floats  # (crops,)

    @classmethod
    def of(cls, recordings: Sequence[Recording], room: RoomFile, models: Models) -> Self:
        notes = _Notes()
        for number, recording in enumerate(recordings):
            log.info("%s: following people", recording.paths[0].parent)
            notes.watch(number, recording, room, models, MAX_CROPS * (number + 1) // len(recordings))
        if len(notes.moments) < MIN_MOMENTS:
            found = "too little footage of people" if notes.moments else "nobody is in the room"
            unseen = len(notes.moments) / KEPT_HZ < sum(each.length_s for each in recordings) / 2
            raise InputError(
                f"{recordings[0].paths[0].parent}: {found}. Record about 10 min of people who look about."
                + f" If they are there, the calibration is wrong. {RECALIBRATE}" * unseen
            )
        time_s, visit, block, walking_deg = map(np.array, zip(*notes.moments, strict=True))
        visit, block = (np.unique(each, axis=0, return_inverse=True)[1].ravel() for each in (visit, block))
        return cls(time_s, visit, block, walking_deg, *map(np.concatenate, zip(*notes.views, strict=True)))

    @property
    def held_out(self) -> Bools:
        """(crops,): whole blocks, since one moment is much like the next."""
        return np.asarray(self.block[self.moment] % HELD_OUT_EVERY == 1)

    @property
    def alike(self) -> Ints:
        """(crops,): names one person's few seconds, whose errors go together."""
        keys = np.column_stack([self.visit, self.time_s // ALIKE_S])
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel()[self.moment]

    def check_cameras(self, names: Sequence[str], poses: Poses) -> None:
        """With a wrong calibration, a camera's crops miss the heads that the others agree on."""
        for index, name in enumerate(names):
            own = self.camera == index
            heads = own & (poses.is_head > 0.5)
            if own.sum() >= MIN_MOMENTS and (
                heads.sum() < MIN_VOTING * own.sum()
                or np.hypot(*np.median(poses.offset_m[heads], axis=0)) > MAX_STEP_M
            ):
                raise _miscalibrated(name)


class _Notes:
    """Collects the moments and the crops of people as perception runs."""

    def __init__(self) -> None:
        self.moments: list[tuple[float, tuple[int, int], tuple[int, int], float]] = []
        self.views: list[tuple[Any, ...]] = []
        self._crops = 0

    def watch(self, number: int, recording: Recording, room: RoomFile, models: Models, most: int) -> None:
        """Until there are `most` crops in all."""
        self._number, self._throttle, cameras = number, Throttle(KEPT_HZ), recording.cameras
        perception = Perception(
            cameras, models, room.floor, screens_of(room), observer=self._note, every_view=True
        )
        for _, time_s, frames in recording.ticks():
            perception.step(time_s, frames)
            if perception.moved:
                raise _miscalibrated(cameras[min(perception.moved)].name)
            if self._crops >= most:
                log.info("Its first %.0f s give enough crops", time_s)
                return

    def _note(self, trace: Trace) -> None:
        time_s, tracks, crops, votes = trace.time_s, trace.tracks, trace.crops, trace.tracks.votes
        if not self._throttle.admits(time_s):
            return
        held = (tracks.person > 0) & (np.count_nonzero(votes, axis=1) >= MIN_VIEWS)
        crop, track = np.nonzero(crops.key[:, None] == tracks.key)
        camera = crops.camera[crop]
        per_crop = [
            camera,
            crops.images[crop],
            crops.above_deg[crop],
            crops.bearing_deg[crop],
            votes[track, camera],
        ]
        moment = len(self.moments) + held.cumsum()[track] - 1
        self.views.append(tuple(each[held[track]] for each in (moment, *per_crop)))
        self._crops += int(held[track].sum())
        for key, velocity in zip(tracks.key[held], tracks.state[held, 3:5], strict=True):
            walking_deg = float(bearing(velocity)) if np.hypot(*velocity) > WALKING_M_A_S else np.nan
            self.moments.append(
                (time_s, (self._number, key), (self._number, int(time_s // BLOCK_S)), walking_deg)
            )


def _miscalibrated(camera: str) -> InputError:
    return InputError(
        f'camera "{camera}" sees no heads where the others do, so the calibration is wrong. {RECALIBRATE}'
    )
