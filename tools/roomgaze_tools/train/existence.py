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
from roomgaze.files.cameras import read_cameras
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.floor import Floor
from roomgaze.perception import Perception, Trace
from roomgaze.perception.tracking.existence import FEATURES
from roomgaze.perception.tracking.tracks import BODY, HEAD, LiveTracks
from roomgaze.perception.vision.models import Models
from roomgaze_tools.evaluate.inputs import room_of

RIGS = (1, 2, 4)  # each recording is replayed with this many of its cameras
# A track is on a head if a view has them this near across the line of sight, and in range as a log ratio.
ACROSS_M, SAME_RANGE = 0.4, 0.35
RIDGE = 1e-4  # keeps the score from leaning on one cue, which real rooms show less clearly than renders

log = logging.getLogger(__name__)


def fit(folders: Sequence[Path], models: Models, weights: Floats, rounds: int) -> dict[str, float]:
    """The weights decide which tracks live, so each round replays with the last one's. All count."""
    rows: list[tuple[Floats, Bools]] = []
    for number in range(rounds):
        for place, folder in enumerate(folders, number):
            rows += examples(folder, models, weights, place)
        features, is_person = (
            (np.concatenate(column) for column in zip(*rows, strict=True)) if rows else ([], [])
        )
        if len(set(is_person)) < 2:
            raise InputError(
                f"{folders[0]}: too little to learn from. Give recordings of people among clutter."
            )
        weights = regression(np.asarray(features), np.asarray(is_person))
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

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    return np.asarray(minimize(loss, np.zeros(len(signs)), jac=True, bounds=bounds).x)


def examples(folder: Path, models: Models, weights: Floats, number: int) -> Iterator[tuple[Floats, Bools]]:
    """For each tick, the tracks' features and which are people. Every other replay has no room file."""
    truth, room, cameras = (
        read_tracks(folder / "truth.csv"),
        room_of(folder, None),
        read_cameras(folder / "cameras.json"),
    )
    heads_m = {frame: truth.position_m[rows] for frame, rows in truth.frames()}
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
                trace, there_m = traces.pop(), heads_m.get(frame, np.empty((0, 3)))
                counting = floor.contains(trace.tracks.position_m)
                yield (
                    trace.features[counting],
                    _are_people(trace.tracks, recording.cameras, there_m)[counting],
                )


def _are_people(tracks: LiveTracks, cameras: Sequence[Camera], heads_m: Floats) -> Bools:
    """One track each, and the best founded first: a second on the same person is none."""
    best_view = tracks.cues[..., [BODY, HEAD]].sum(axis=2).argmax(axis=1)
    camera_m = np.array([camera.position_m for camera in cameras])[best_view, None]
    sight_m, true_m = tracks.position_m[:, None] - camera_m, heads_m - camera_m
    ratio = np.linalg.norm(true_m, axis=2) / np.linalg.norm(sight_m, axis=2)
    across_m = np.linalg.norm(true_m - sight_m * ratio[..., None], axis=2)
    near = (across_m < ACROSS_M) & (np.abs(np.log(ratio)) < SAME_RANGE)
    track, head = linear_sum_assignment(np.where(near, across_m + tracks.rank[:, None], 1e3))
    return np.isin(np.arange(len(tracks)), track[near[track, head]])
