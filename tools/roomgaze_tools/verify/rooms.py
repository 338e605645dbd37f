"""The detector and the whole pipeline, against a recording's truth."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import repeat

import numpy as np

from roomgaze.commands.replay import replay_recording
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Floats
from roomgaze.core.frame import Frame
from roomgaze.core.people import People
from roomgaze.files.tracks import Tracks, read_tracks
from roomgaze.geometry.angles import wrap
from roomgaze.perception.vision.detector import Detector, last_output
from roomgaze.perception.vision.maps import Bodies
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.crops import head_px, in_view
from roomgaze_tools.evaluate.heads import BLOCK_S, MISSED, match_heads
from roomgaze_tools.evaluate.inputs import room_of
from roomgaze_tools.evaluate.trial import perceived_trial
from roomgaze_tools.verify.data import Data, View
from roomgaze_tools.verify.scores import Items, Scores

ON_HEAD, ON_BODY = 0.5, 1.0  # in head sizes: how near a detection must put the head
BLOCK = 24  # pictures in a row are alike, so an interval draws them together


def detection_scores(forms: Mapping[str, Network], views: Iterable[View]) -> dict[str, Scores]:
    """The forms look at each picture at once, on a thread each."""
    rows = {name: defaultdict[str, list[tuple[float, int]]](list) for name in forms}
    detectors_of = cache(lambda camera: [Detector(network, camera) for network in forms.values()])
    with ThreadPoolExecutor(len(forms)) as pool:
        for number, view in enumerate(views):
            answers = pool.map(Detector.people, detectors_of(view.camera), repeat(view.picture))
            for (name, network), said in zip(forms.items(), answers, strict=True):
                for key, values in _detected(said, view, last_output(network)).items():
                    rows[name][key] += [(value, number // BLOCK) for value in values]
    return {
        name: {key: Items(*np.array(each, float).reshape(-1, 2).T) for key, each in own.items()}
        for name, own in rows.items()
    }


def _detected(said: Bodies, view: View, output: str) -> dict[str, Floats]:
    """Recall is of the heads in view. A detection of a hidden head is not false."""
    camera, heads_m = view.camera, view.heads_m
    apart = np.linalg.norm(said.head_px[:, None] - camera.project(heads_m), axis=2) / head_px(camera, heads_m)
    heads, bodies = apart[said.head_logit > 0] < ON_HEAD, apart[said.body_logit > 0] < ON_BODY
    shown = in_view(camera, heads_m)
    found = {"recall": 100 * heads.any(axis=0)[shown], "false": (~heads.any(axis=1)).sum(keepdims=True)}
    return found | ({"bodies": 100 * bodies.any(axis=0)[shown]} if output == "body" else {})


def pipeline_scores(forms: Mapping[str, Models], data: Data) -> dict[str, Scores]:
    """The forms are replayed side by side, so that the videos are decoded once."""
    room, truth = room_of(data.recording, None), read_tracks(data.recording / "truth.csv")
    recording, due = data.open_recording(), list[tuple[int, float, list[Frame]]]()
    replays = {
        name: replay_recording(recording, room, each, iter(due.pop, None)) for name, each in forms.items()
    }
    ticks = {name: list[tuple[int, float, People]]() for name in forms}
    for tick in recording.ticks():
        for name, replay in replays.items():
            due.append(tick)  # not itertools.tee, which holds on to dozens of ticks' pictures
            step = next(replay)
            ticks[name].append((step.frame, step.state.time_s, step.state.people))
    return {name: _perceived(own, truth, room) for name, own in ticks.items()}


def _perceived(ticks: Sequence[tuple[int, float, People]], truth: Tracks, room: RoomFile) -> Scores:
    """The figures of `evaluate`, for each true head. One that is missed has the wrong focus."""
    trial = perceived_trial("", ticks, truth, room.targets, room.attention)
    seen, found_by = trial.tracks, match_heads(truth, trial.tracks)
    replayed = np.isin(truth.frame, [frame for frame, _, _ in ticks])
    frames, first = np.unique(truth.frame[replayed], return_index=True)
    periods = (truth.time_s // BLOCK_S).astype(int)
    blocks = periods * (truth.ids.max(initial=0) + 1) + truth.ids
    # MISSED is -1, and so picks what is appended.
    yaw_deg = np.append(seen.yaw_deg, np.nan)[found_by]
    right = np.append(np.array(trial.attended.focus, object) == np.array(trial.labels, object), False)[
        found_by
    ]
    ghosts = np.delete(seen.frame, found_by[found_by != MISSED])
    return {
        "found": Items(np.where(replayed, 100.0 * (found_by != MISSED), np.nan), blocks),
        "ghosts": Items(
            np.bincount(ghosts, minlength=frames.max(initial=0) + 1)[frames].astype(float),
            periods[replayed][first],
        ),
        "fused": Items(np.abs(wrap(yaw_deg - truth.yaw_deg)), blocks),
        "focus": Items(np.where(replayed & (np.array(truth.target) != ""), 100.0 * right, np.nan), blocks),
    }
