"""What all messages share: the envelope, the rounding and the encoding."""

import math
import time
from typing import Annotated, Any, Final, Literal, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic_core import to_json

SCHEMA: Final = 1  # additions do not change it

JsonObject: TypeAlias = dict[str, Any]
PersonId: TypeAlias = Annotated[int, Field(ge=1, description="Lasts for one visit, within one run.")]


class WireModel(BaseModel):
    """A message or a part of one. Its schema admits unknown keys, since later releases may add some."""

    model_config = ConfigDict(frozen=True, strict=True, use_attribute_docstrings=True)


class Envelope(WireModel):
    """The keys with which every message starts."""

    schema_version: Literal[1] = Field(alias="schema")
    room: str
    """The room's name."""
    time_s: float
    """Unix time."""


class RunEnvelope(Envelope):
    """The envelope of a message that names the daemon's run."""

    run: str
    """New each time the daemon starts."""


def extensible(words: object) -> WithJsonSchema:
    """The schema of a `Literal` to which later releases may add: any string, with these as examples."""
    return WithJsonSchema({"type": "string", "examples": list(get_args(words))})


def rounded(value: float, decimals: int) -> float | None:
    """Round a number for publishing; an unknown one is None. Adding zero turns -0.0 into 0.0."""
    return round(float(value), decimals) + 0.0 if math.isfinite(value) else None


def epoch_s() -> float:
    """Unix time at zero on the monotonic clock. Never cached: a hub with no battery sets its clock late."""
    return time.time() - time.monotonic()


def encode(message: WireModel | JsonObject) -> str:
    """One line of JSON. A plain object may hold models."""
    return to_json(message, by_alias=True, inf_nan_mode="null").decode()
