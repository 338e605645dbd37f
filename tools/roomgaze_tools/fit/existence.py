"""Fits the weights of the existence score, by logistic regression on recordings whose truth is known."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import expit

from roomgaze.capture.recording import Recording
from roomgaze.core.arrays import Bools, Floats
from roomgaze.core.errors import InputError
from roomgaze.core.people import LYING, People
from roomgaze.core.progress import progress
from roomgaze.files.cameras import read_cameras
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.floor import Floor
from roomgaze.perception import Perception, Trace
from roomgaze.perception.tracking.existence import FEATURES
from roomgaze.perception.tracking.tracker import LEAVE_LOG_ODDS
from roomgaze.perception.tracking.tracks import BODY, HEAD, LiveTracks
from roomgaze.perception.vision.models import Models
from roomgaze_tools.evaluate.inputs import room_of

RIGS = (1, 2, 4)  # each recording is replayed with this many of its cameras
# A track is on someone if a view has it this near their spine across the line of sight, and in range as a log
# ratio. The truth does not say which way someone lies, so their whole reach counts.
ACROSS_M, LYING_REACH_M, SAME_RANGE = 0.4, 1.2, 0.6
NOBODY_COST = 2.5  # of leaving someone with no track, so that a hidden person does not claim nearby clutter
SPINE_M = np.array([[0, 0, 0], [0, 0, -0.35], [0, 0, -0.7]])
RIDGE = 1e-4  # keeps the score from leaning on one cue, which real rooms show less clearly than renders

log = logging.getLogger(__name__)


def fit(folders: Sequence[Path], models: Models, weights: Floats, rounds: int) -> dict[str, float]:
    """The weights decide which tracks live, so each round replays with the last one's. All count."""
    rows: list[tuple[Floats, Bools]] = [(np.empty((0, len(FEATURES))), np.empty(0, bool))]
    for number in range(rounds):
        for place, folder in enumerate(progress(folders, "recordings"), number):
            rows += examples(folder, models, weights, place)
        features, is_person = map(np.concatenate, zip(*rows, strict=True))
        if len(set(is_person)) < 2:
            raise InputError(
                f"{folders[0]}: too little to learn from. Give recordings of people among clutter."
            )
        weights = regression(features, is_person)
        right = np.mean((features @ weights > 0) == is_person)
        log.info(
            "Round %d: %d examples, %.0f%% people, %.1f%% right",
            number + 1,
            len(is_person),
            100 * np.mean(is_person),
            100 * right,
        )
    return dict(zip(FEATURES, weights.round(2).tolist(), strict=True))


def regression(features: Floats, is_person: Bools) -> Floats:
    """Each weight keeps the sign that its feature allows."""
    signs = np.array(list(FEATURES.values()))

    def loss(weights: Floats) -> tuple[float, Floats]:
        logit, ridge = features @ weights, RIDGE * weights * np.abs(signs)
        value = np.mean(np.logaddexp(0, logit) - is_person * logit) + ridge @ weights
        return value, (expit(logit) - is_person) @ features / len(logit) + 2 * ridge

    bounds: list[tuple[float | None, float | None]] = [
        (0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs
    ]
    bounds[0] = (None, LEAVE_LOG_ODDS - 1)  # a track that nothing speaks for must end
    return np.asarray(minimize(loss, np.zeros(len(signs)), jac=True, bounds=bounds).x)


def examples(folder: Path, models: Models, weights: Floats, number: int) -> Iterator[tuple[Floats, Bools]]:
    """For each tick, the tracks' features and which are people. Every other replay has no room file."""
    truth, room, cameras = (
        read_tracks(folder / "truth.csv"),
        room_of(folder, None),
        read_cameras(folder / "cameras.json"),
    )
    people = {frame: each for frame, _, each in truth.ticks()}
    screens = [target.corners_m for target in room.targets if target.shape == "screen"]
    for turn, count in enumerate(RIGS, number):
        chosen = np.random.default_rng(turn).permutation(len(cameras))[:count]
        recording, traces = Recording(folder, [cameras[i] for i in chosen]), list[Trace]()
        floor, marked = (room.floor, screens) if turn % 2 else (Floor(), [])
        perception = Perception(
            recording.cameras, models, floor, marked, observer=traces.append, weights=weights
        )
        for frame, time_s, frames in recording.ticks():
            perception.step(time_s, frames)
            if traces:
                trace, there = traces.pop(), people.get(frame, People.nobody())
                counting = floor.contains(trace.tracks.position_m)
                yield (
                    trace.features[counting],
                    _are_people(trace.tracks, recording.cameras, there)[counting],
                )


def _are_people(tracks: LiveTracks, cameras: Sequence[Camera], people: People) -> Bools:
    """One track each, and the best founded first: a second on the same person is none."""
    best_view = tracks.cues[..., [BODY, HEAD]].sum(axis=2).argmax(axis=1)
    camera_m = np.array([camera.position_m for camera in cameras])[best_view, None, None]
    sight_m, true_m = (
        tracks.position_m[:, None, None] - camera_m,
        people.position_m[:, None] + SPINE_M - camera_m,
    )
    ratio = np.linalg.norm(true_m, axis=3) / np.linalg.norm(sight_m, axis=3)
    across_m = np.linalg.norm(true_m - sight_m * ratio[..., None], axis=3)  # (tracks, people, spine)
    reach_m = np.where(people.posture == LYING, LYING_REACH_M, ACROSS_M)
    near = (across_m.min(axis=2) < reach_m) & (np.abs(np.log(ratio[..., 0])) < SAME_RANGE)
    doubt = np.logaddexp(0, -tracks.log_odds)[:, None] + across_m[..., 0] + np.abs(np.log(ratio[..., 0]))
    track, person = linear_sum_assignment(np.where(near, doubt, np.inf).clip(0, NOBODY_COST))
    return np.isin(np.arange(len(tracks)), track[(near & (doubt < NOBODY_COST))[track, person]])
