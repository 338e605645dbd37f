"""The topic `state`, and the lines that `roomgaze replay` prints."""

from pydantic import Field

from roomgaze.core.people import POSTURES, UNKNOWN_POSTURE, Posture
from roomgaze.core.state import RoomState, Sensing
from roomgaze.messages.event import EventFields
from roomgaze.messages.wire import SCHEMA, Envelope, JsonObject, PersonId, WireModel, rounded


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
    heads = own.ids, own.position_m, own.yaw_deg, own.yaw_sigma_deg, own.pitch_deg
    columns = *heads, own.posture, own.trunk_yaw_deg, own.speaking, state.focus_confidence
    people = [
        {
            "id": id_,
            "position_m": (rounded(x, 3), rounded(y, 3), rounded(z, 3)),
            "yaw_deg": _rounded_yaw(yaw),
            "yaw_sigma_deg": rounded(sigma, 1),
            "pitch_deg": rounded(pitch, 1),
            "focus": focus,
            "focus_confidence": rounded(confidence, 3) or 0.0,
            "posture": None if posture == UNKNOWN_POSTURE else POSTURES[posture],
            "trunk_yaw_deg": _rounded_yaw(trunk),
            "zone": state.zone_of.get(id_),
            "speaking": rounded(speaking, 2),
        }
        for focus, id_, (x, y, z), yaw, sigma, pitch, posture, trunk, speaking, confidence in zip(
            state.focus, *[column.tolist() for column in columns], strict=True
        )
    ]
    time_s = round(state.time_s + epoch_s, 3)
    return {"schema": SCHEMA, "room": room, "time_s": time_s, "sensing": sensing, "people": people}


def _rounded_yaw(yaw_deg: float) -> float | None:
    """From 0 up to 360. It wraps again after rounding, which takes 359.96 to 360."""
    near_deg = rounded(yaw_deg % 360.0, 1)
    return None if near_deg is None else near_deg % 360.0
