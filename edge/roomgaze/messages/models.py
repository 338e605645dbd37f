"""The JSON messages as models, from which their JSON Schemas are made. Tests hold the hub to them."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from roomgaze.core.problems import Code
from roomgaze.core.state import EndReason, EventType, Sensing

PersonId: TypeAlias = Annotated[int, Field(ge=1, description="Lasts for one visit, within one run.")]
Run: TypeAlias = Annotated[str, Field(description="New each time the daemon starts.")]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class Envelope(Part):
    version: Literal[1] = Field(alias="schema")
    room: str
    """The room's name."""
    time_s: float
    """Unix time."""


class Person(Part):
    """An unknown number is null."""

    id: PersonId
    position_m: tuple[float | None, float | None, float | None]
    """The point between the ears, in the room's frame."""
    yaw_deg: float | None = Field(ge=0, lt=360)
    """Counter-clockwise from +x."""
    yaw_sigma_deg: float | None = Field(ge=0)
    pitch_deg: float | None
    """Above the horizon."""
    focus: str | None
    """A target's name, or person:<id>, at this instant."""
    focus_confidence: float = Field(ge=0, le=1)


class StateMessage(Envelope):
    """The topic `state`."""

    sensing: Sensing
    people: list[Person]
    """Empty means an empty room only while sensing is ok."""


class EventMessage(Envelope):
    """The topic `event`. The keys that a type does not have are absent."""

    run: Run
    seq: int = Field(ge=1)
    """Counts a run's events. One may come twice, and a gap means that some were dropped."""
    event_type: EventType
    person: PersonId | None = None
    people: list[PersonId] | None = None
    target: str | None = None
    """A target's name, or person:<id>."""
    first: PersonId | None = None
    """Who of the people looked first."""
    duration_s: float | None = Field(None, ge=0)
    """On an end: the time since its start."""
    reason: EndReason | None = None
    late: Literal[True] | None = None
    """On an end that the broker's absence has held up. Do not act on it."""


class CameraHealth(Part):
    frame_age_s: float | None
    """Null before the first picture, and in privacy."""
    problem: Code | None


class HealthMessage(Envelope):
    """The topic `health`. The tick figures cover the last minute."""

    run: Run
    fps: float | None
    tick_median_ms: float
    tick_p99_ms: float
    dropped_ticks: int = Field(ge=0)
    delay_p99_ms: float
    """From the arrival of a tick's oldest picture to its messages."""
    recording: bool
    """Whether `roomgaze record` is saving pictures."""
    problems: list[Code]
    """Empty when all is well."""
    cameras: dict[str, CameraHealth]
    """By name."""


MESSAGES: dict[str, type[BaseModel]] = {"state": StateMessage, "event": EventMessage, "health": HealthMessage}
