"""The topic `state`, and the lines that `roomgaze replay` prints."""

import numpy as np
from pydantic import Field

from roomgaze.core.people import POSTURES, UNKNOWN_POSTURE, Posture
from roomgaze.core.state import RoomState, Sensing
from roomgaze.messages.event import EventFields
from roomgaze.messages.wire import SCHEMA, Envelope, JsonObject, PersonId, WireModel

# Rounding steps in a unit: of x, y, z, yaw, trunk yaw, sigma, pitch, confidence and speaking.
_STEPS = 10.0 ** np.array([3, 3, 3, 1, 1, 1, 1, 3, 2])[:, None]


class Person(WireModel):
    """One person in `state`. An unknown value is null."""

    id: PersonId
    position_m: tuple[float | None, float | None, float | None]
    """The point between the ears, in the room's frame."""
    yaw_deg: float | None = Field(ge=0, lt=360)
    """Of the head, counter-clockwise from +x."""
    yaw_sigma_deg: float | None = Field(ge=0)
    pitch_deg: float | None
    """Above the horizon."""
    focus: str | None
    """A target's name, or person:<id>, at this instant."""
    focus_confidence: float = Field(ge=0, le=1)
    posture: Posture | None = None
    trunk_yaw_deg: float | None = Field(None, ge=0, lt=360)
    """Which way the chest faces, counter-clockwise from +x."""
    zone: str | None = None
    """The name of the smallest zone that they are in."""
    speaking: float | None = Field(None, ge=0, le=1)
    """The probability that they speak, while speech/set is fed."""


class StateMessage(Envelope):
    """The topic `state`."""

    sensing: Sensing
    people: list[Person]
    """Empty means an empty room only while sensing is ok."""

    @staticmethod
    def of(room: str, state: RoomState, sensing: Sensing, epoch_s: float = 0.0) -> "StateMessage":
        """`epoch_s` is the reader's time at zero on the pipeline's clock."""
        return StateMessage.model_validate(_fields(room, state, sensing, epoch_s))


class ReplayLine(StateMessage):
    """A state on the input's own clock, with its frame's index and its events."""

    frame: int
    events: list[EventFields]

    @staticmethod
    def at_frame(frame: int, room: str, state: RoomState, sensing: Sensing) -> JsonObject:
        """As a plain object: building the model would take a tenth of a replay of tracks."""
        events = list(map(EventFields.of, state.events))
        return _fields(room, state, sensing, 0.0) | {"frame": frame, "events": events}


def _fields(room: str, state: RoomState, sensing: Sensing, epoch_s: float) -> JsonObject:
    own = state.people
    angles = own.yaw_deg, own.trunk_yaw_deg, own.yaw_sigma_deg, own.pitch_deg
    steps = np.rint(np.array([*own.position_m.T, *angles, state.focus_confidence, own.speaking]) * _STEPS)
    steps[3:5] %= 3600  # after rounding, which takes 359.96 to 360
    table = np.where(np.isfinite(steps), steps / _STEPS + 0.0, np.array(None))  # adding zero mends -0.0
    people = [
        {
            "id": id_,
            "position_m": (x, y, z),
            "yaw_deg": yaw,
            "yaw_sigma_deg": sigma,
            "pitch_deg": pitch,
            "focus": focus,
            "focus_confidence": confidence or 0.0,
            "posture": None if posture == UNKNOWN_POSTURE else POSTURES[posture],
            "trunk_yaw_deg": trunk,
            "zone": state.zone_of.get(id_),
            "speaking": speaking,
        }
        for id_, focus, posture, (x, y, z, yaw, trunk, sigma, pitch, confidence, speaking) in zip(
            own.ids.tolist(), state.focus, own.posture.tolist(), table.T.tolist(), strict=True
        )
    ]
    time_s = round(state.time_s + epoch_s, 3)
    return {"schema": SCHEMA, "room": room, "time_s": time_s, "sensing": sensing, "people": people}
