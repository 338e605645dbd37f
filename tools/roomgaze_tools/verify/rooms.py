"""The detector and the whole pipeline, against a recording's truth."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache

import numpy as np

from roomgaze.commands.replay import replay_recording
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Floats
from roomgaze.core.people import People
from roomgaze.files.cameras import MAX_CAMERAS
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
from roomgaze_tools.verify.data import Data, Tick, View
from roomgaze_tools.verify.scores import Items, Scores

ON_HEAD, ON_BODY = 0.5, 1.0  # in head sizes: how near a detection must put the head
BLOCK = 24  # pictures in a row are alike, so an interval draws them together


def detection_scores(forms: Mapping[str, Network], views: Iterable[View]) -> dict[str, Scores]:
    """Each form runs on a thread of its own, while the next views are made."""
    rows = {name: defaultdict[str, list[tuple[float, int]]](list) for name in forms}
    detector_of = cache(lambda name, camera: Detector(forms[name], camera))

    def score(name: str, number: int, view: View) -> None:
        said = detector_of(name, view.camera).people(view.picture)
        for key, values in _detected(said, view, last_output(forms[name])).items():
            rows[name][key] += [(value, number // BLOCK) for value in values]

    with ExitStack() as stack:
        threads = {name: stack.enter_context(ThreadPoolExecutor(1)) for name in forms}
        jobs = deque[Future[None]]()
        for number, view in enumerate(views):
            jobs += [thread.submit(score, name, number, view) for name, thread in threads.items()]
            while len(jobs) > MAX_CAMERAS * len(forms):
                jobs.popleft().result()
    for job in jobs:
        job.result()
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


class Replay:
    """The whole pipeline in several forms, side by side, so that the videos are decoded once."""

    def __init__(self, forms: Mapping[str, Models], data: Data) -> None:
        self._forms, self._data, self._room = forms, data, room_of(data.recording, None)
        self._seen: dict[str, list[tuple[int, float, People]]] = {}

    def ticks(self) -> Iterator[Tick]:
        """The recording's. The first time, each goes through the pipelines on its way."""
        recording, due = self._data.open_recording(), list[Tick]()
        if self._seen:
            yield from recording.ticks()
            return
        self._seen = {name: [] for name in self._forms}
        replays = [
            replay_recording(recording, self._room, each, iter(due.pop, None))
            for each in self._forms.values()
        ]
        for tick in recording.ticks():
            yield tick
            for seen, replay in zip(self._seen.values(), replays, strict=True):
                due.append(tick)  # not itertools.tee, which holds on to dozens of ticks' pictures
                step = next(replay)
                seen.append((step.frame, step.state.time_s, step.state.people))

    def scores(self) -> dict[str, Scores]:
        if not self._seen:
            deque(self.ticks(), maxlen=0)
        truth = read_tracks(self._data.recording / "truth.csv")
        return {name: _perceived(own, truth, self._room) for name, own in self._seen.items()}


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
