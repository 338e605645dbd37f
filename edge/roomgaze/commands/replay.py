"""The pipeline on an input's own clock, as fast as it can."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from roomgaze.attention import Attention
from roomgaze.capture.recording import Recording
from roomgaze.config import RoomFile
from roomgaze.core.frame import Frame
from roomgaze.core.rate import Throttle
from roomgaze.core.state import RoomState, Sensing
from roomgaze.files.tracks import Tracks
from roomgaze.hub.assembly import Installation
from roomgaze.hub.sensing import SensingMonitor
from roomgaze.perception.vision.models import Models


class Step(NamedTuple):
    """One tick of a replay."""

    frame: int  # the input's own index
    state: RoomState
    sensing: Sensing = "ok"
    frames: Sequence[Frame] = ()  # the pictures that were new


def replay_recording(recording: Recording, room: RoomFile, models: Models | None = None) -> Iterator[Step]:
    monitor = SensingMonitor(Installation.build(room, recording.cameras, models))
    for frame, time_s, frames in recording.ticks():
        state = monitor.step(time_s, frames)
        yield Step(frame, state, monitor.sensing, frames)


def replay_tracks(tracks: Tracks, room: RoomFile) -> Iterator[Step]:
    """Replay a tracks CSV, which enters at the attention stage."""
    attention = Attention(room.targets, room.attention, sparse=True)
    throttle = Throttle()
    for frame, time_s, people in tracks.ticks():
        if throttle.admits(time_s):
            yield Step(frame, attention.step(time_s, people))
