"""What a running hub knows at this moment, for its console to show. None of it is written or published."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from roomgaze.config import RoomFile
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem
from roomgaze.core.state import Event, RoomState, Sensing
from roomgaze.geometry.camera import Camera
from roomgaze.messages import JsonObject

EVENTS = 40


@dataclass
class Outlook:
    room: RoomFile = field(default_factory=lambda: RoomFile.bare(""))
    names: Sequence[str] = ()  # of the cameras
    cameras: Sequence[Camera] = ()  # none until they are calibrated
    sensing: Sensing = "starting"
    state: RoomState = field(default_factory=RoomState.empty)
    online: Sequence[bool] = ()
    problems: Sequence[Problem] = ()
    broker: str | None = "not connected yet."  # what is wrong with it
    health: JsonObject = field(default_factory=dict)
    frames: Mapping[int, Frame] = field(default_factory=dict)
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=EVENTS))

    def begin(self, room: RoomFile, names: Sequence[str], cameras: Sequence[Camera]) -> None:
        vars(self).update(vars(Outlook(room, names, cameras, online=[False] * len(names))))

    def note(
        self, state: RoomState, sensing: Sensing, online: Sequence[bool], frames: Sequence[Frame]
    ) -> None:
        """One tick. A camera that is offline, as all are in privacy, leaves no picture behind."""
        newest = {**self.frames, **{frame.camera: frame for frame in frames}}
        self.state, self.sensing, self.online = state, sensing, online
        self.frames = {index: frame for index, frame in newest.items() if online[index]}
        self.events.extend(state.events)
        if sensing == "privacy":
            self.events.clear()
