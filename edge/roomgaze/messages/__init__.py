"""States and events as JSON. `epoch_s` is what turns the pipeline's clock into the reader's."""

import json
import math
from dataclasses import asdict
from typing import Any, TypeAlias

from roomgaze.core.state import Event, RoomState, Sensing

SCHEMA = 1

Message: TypeAlias = dict[str, Any]


def encode(message: Message) -> str:
    return json.dumps(message, ensure_ascii=False, allow_nan=False)


def number(value: float, decimals: int) -> float | None:
    """Rounded, or None if it is unknown. Adding zero turns -0.0 into 0.0."""
    return round(float(value), decimals) + 0.0 if math.isfinite(value) else None


def header(room: str, time_s: float) -> Message:
    return {"schema": SCHEMA, "room": room, "time_s": number(time_s, 3)}


def state_message(room: str, state: RoomState, sensing: Sensing, epoch_s: float = 0.0) -> Message:
    people = [_person(state, index) for index in range(len(state.people))]
    return header(room, state.time_s + epoch_s) | {"sensing": sensing, "people": people}


def event_message(event: Event, epoch_s: float = 0.0) -> Message:
    message = {key: value for key, value in asdict(event).items() if value is not None}
    message["time_s"] = number(event.time_s + epoch_s, 3)
    if event.duration_s is not None:
        message["duration_s"] = number(event.duration_s, 3)
    return message


def replay_message(room: str, frame: int, state: RoomState, sensing: Sensing) -> Message:
    events = [event_message(event) for event in state.events]
    return state_message(room, state, sensing) | {"frame": frame, "events": events}


def _person(state: RoomState, index: int) -> Message:
    people = state.people
    yaw_deg = number(people.yaw_deg[index], 1)
    return {
        "id": int(people.ids[index]),
        "position_m": [number(coordinate, 3) for coordinate in people.position_m[index]],
        "yaw_deg": None if yaw_deg is None else yaw_deg % 360.0,  # 359.96 is rounded to 360
        "yaw_sigma_deg": number(people.yaw_sigma_deg[index], 1),
        "pitch_deg": number(people.pitch_deg[index], 1),
        "focus": state.focus[index],
        "focus_confidence": number(state.focus_confidence[index], 3),
    }
