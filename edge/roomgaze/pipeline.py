"""Frames in, room state out."""

from collections.abc import Sequence

from roomgaze.attention import Attention, AttentionSettings, Target
from roomgaze.core.arrays import Floats
from roomgaze.core.frame import Frame
from roomgaze.core.state import EndReason, Event, RoomState
from roomgaze.geometry.floor import Floor
from roomgaze.perception import Perception


class Pipeline:
    """Runs perception and then attention. It takes time as an argument, and does no I/O."""

    def __init__(self, perception: Perception, attention: Attention) -> None:
        self._perception = perception
        self._attention = attention

    @property
    def moved(self) -> set[int]:
        """The cameras that have been knocked."""
        return self._perception.moved

    @property
    def quiet(self) -> bool:
        """Whether the room is empty and still, so that a few pictures a second will do."""
        return self._perception.quiet

    def step(self, time_s: float, frames: Sequence[Frame]) -> RoomState:
        """Advance to `time_s` with the frames that are new since the last step, at most one a camera."""
        return self._attention.step(time_s, self._perception.step(time_s, frames))

    def rearrange(
        self,
        time_s: float,
        floor: Floor,
        screens: Sequence[Floats],
        targets: Sequence[Target],
        settings: AttentionSettings,
    ) -> list[Event]:
        """Change the room round the people in it. Returns the ends of the looks at targets that are gone."""
        self._perception.set_bounds(floor, screens)
        return self._attention.retarget(time_s, targets, settings)

    def end_all(self, time_s: float, reason: EndReason) -> RoomState:
        """End all that is open and forget everyone. Later steps give new ids."""
        self._perception.forget()
        return self._attention.end_all(time_s, reason)
