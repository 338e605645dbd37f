"""What the daemon shows its console."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from roomgaze.config import RoomFile
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem
from roomgaze.core.state import Event, RoomState, Sensing
from roomgaze.geometry.camera import Camera
from roomgaze.messages import HealthReport
from roomgaze.mqtt.publisher import NOT_CONNECTED

KEPT_EVENTS = 40


@dataclass(frozen=True)
class Snapshot:
    """What the daemon knew at the end of its last tick. It is never written to disk or published."""

    room: RoomFile
    names: Sequence[str]  # of the cameras
    cameras: Sequence[Camera]  # none until they are calibrated
    online: Sequence[bool]
    sensing: Sensing
    state: RoomState = field(default_factory=RoomState.empty)
    problems: Sequence[Problem] = ()
    broker_problem: str | None = NOT_CONNECTED
    health: HealthReport | None = None
    frames: Mapping[int, Frame] = field(default_factory=dict)  # the newest of each camera
    events: Sequence[Event] = ()  # the latest, oldest first

    def after_tick(
        self, state: RoomState, sensing: Sensing, online: Sequence[bool], frames: Sequence[Frame]
    ) -> Self:
        """The next snapshot. A camera that is offline, as all are in privacy mode, leaves no picture."""
        newest = {**self.frames, **{frame.camera: frame for frame in frames}}
        return replace(
            self,
            state=state,
            sensing=sensing,
            online=online,
            frames={index: frame for index, frame in newest.items() if online[index]},
            events=() if sensing == "privacy" else [*self.events, *state.events][-KEPT_EVENTS:],
        )
