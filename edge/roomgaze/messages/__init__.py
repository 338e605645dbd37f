"""The JSON messages. Their models are the only wire format, and the source of the JSON Schemas."""

from roomgaze.messages.event import EventFields, EventMessage
from roomgaze.messages.health import CameraHealth, HealthMessage, HealthReport
from roomgaze.messages.state import ReplayLine, StateMessage
from roomgaze.messages.wire import SCHEMA, JsonObject, encode, rounded

__all__ = [
    "SCHEMA",
    "CameraHealth",
    "EventFields",
    "EventMessage",
    "HealthMessage",
    "HealthReport",
    "JsonObject",
    "ReplayLine",
    "StateMessage",
    "encode",
    "rounded",
]
