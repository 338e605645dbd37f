"""The pipeline on an input's own clock, as fast as it can."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeAlias

from roomgaze.attention import Attention
from roomgaze.capture.recording import Recording
from roomgaze.config import RoomFile
from roomgaze.core.frame import Frame
from roomgaze.core.problems import ProblemLog
from roomgaze.core.progress import progress
from roomgaze.core.rate import Throttle
from roomgaze.core.state import RoomState, Sensing
from roomgaze.files.tracks import Tracks
from roomgaze.hub.assembly import Installation
from roomgaze.hub.sensing import MAX_GAP_S, SensingMonitor
from roomgaze.perception.vision.models import Models

Tick: TypeAlias = tuple[int, float, list[Frame]]  # as `Recording.ticks` gives them

log = logging.getLogger(__name__)


class Step(NamedTuple):
    """One tick of a replay."""

    frame: int  # the input's own index
    state: RoomState
    sensing: Sensing = "ok"
    frames: Sequence[Frame] = ()  # the pictures that were new


def replay_recording(
    recording: Recording,
    room: RoomFile,
    models: Models | None = None,
    ticks: Iterable[Tick] | None = None,
) -> Iterator[Step]:
    """Gaps and cameras' faults are logged, as a live hub would. `ticks` replace the recording's own."""
    installation = Installation.build(room, recording.cameras, models)
    monitor = SensingMonitor(installation, views=recording.views | room.stored_views())
    problems, last_s = ProblemLog(), math.inf
    for frame, time_s, frames in ticks or recording.ticks():
        if time_s - last_s > MAX_GAP_S:
            gap = f"no picture from {last_s:.1f} s to {time_s:.1f} s"
            log.warning("%s: %s, so all that was open ends there.", recording.paths[0].parent, gap)
        state, last_s = monitor.step(time_s, frames), time_s
        problems.update(monitor.problems())
        yield Step(frame, state, monitor.sensing, frames)


def decoded_ahead(recording: Recording) -> Iterator[Tick]:
    """Its ticks, each decoded on another thread while the last is in use."""
    ticks = recording.ticks()
    with ThreadPoolExecutor(1) as beside:
        coming = beside.submit(lambda: next(ticks, None))
        while tick := coming.result():
            coming = beside.submit(lambda: next(ticks, None))
            yield tick


def replay_tracks(tracks: Tracks, room: RoomFile) -> Iterator[Step]:
    """Replay a tracks CSV, which enters at the attention stage."""
    attention = Attention(room.targets, room.attention, sparse=True, zones=room.zones)
    throttle = Throttle()
    for frame, time_s, people in progress(tracks.ticks(), "tracks", len(set(tracks.frame.tolist()))):
        if throttle.admits(time_s):
            yield Step(frame, attention.step(time_s, people))
