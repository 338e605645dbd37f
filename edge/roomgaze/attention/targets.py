"""The things in a room that people may look at."""

from functools import lru_cache
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from roomgaze.core.arrays import Floats
from roomgaze.core.section import Section
from roomgaze.geometry.angles import direction

NOTHING = "none"  # how a tracks CSV labels a look at no target
PERSON_PREFIX = "person:"
MAX_SIZE_M = 50.0  # larger than any room's furniture: such a number is in centimetres or millimetres

Length = Annotated[float, Field(gt=0, le=MAX_SIZE_M)]


@lru_cache
def person_target(person: int) -> str:
    """The name that a person has as someone's focus."""
    return f"{PERSON_PREFIX}{person}"


class Target(Section):
    """One `[[target]]` table of the room file."""

    name: str = Field(min_length=1, description="What states and events call it.")
    id: str | None = Field(None, description="Its stable name in topics; by default the name as a slug.")
    shape: Literal["point", "panel", "screen", "surface"] = Field(
        description="A panel is upright, a surface is flat, and a screen is a panel that shows pictures."
    )
    center_m: tuple[float, float, float]
    size_m: tuple[Length, Length] | None = Field(
        None, description="Width and height. For a surface, its extent along x and y before it is turned."
    )
    facing_deg: float | None = Field(
        None, description="The room yaw of its front. For a surface, how far it is turned."
    )
    start_dwell_s: float | None = Field(None, ge=0, description="Overrides the room's, for this target.")
    end_dwell_s: float | None = Field(None, ge=0, description="Overrides the room's, for this target.")

    @field_validator("name")
    @classmethod
    def _is_not_reserved(cls, name: str) -> str:
        if name.casefold() == NOTHING or name.casefold().startswith(PERSON_PREFIX):
            raise ValueError(f'the name "{name}" is reserved for people and for no target; choose another')
        return name

    @field_validator("shape", mode="before")
    @classmethod
    def _ignore_case(cls, shape: object) -> object:
        return shape.strip().lower() if isinstance(shape, str) else shape

    @model_validator(mode="after")
    def _fits_its_shape(self) -> Self:
        if self.shape == "point" and self.size_m is not None:
            raise ValueError('a point has no size; remove size_m, or use shape = "panel" or "surface"')
        if self.shape != "point" and self.size_m is None:
            raise ValueError(f"a {self.shape} needs its size; add size_m, such as [1.2, 0.7]")
        if self.is_upright and self.facing_deg is None:
            raise ValueError(f"a {self.shape} needs the room yaw of its front; add facing_deg")
        return self

    @property
    def is_upright(self) -> bool:
        return self.shape in ("panel", "screen")

    @property
    def half_sides_m(self) -> Floats:
        """From the centre to the middles of two adjacent edges, shape (2, 3). Zero for a point."""
        facing_deg = self.facing_deg or 0.0
        along, across = direction(facing_deg), direction(facing_deg + 90.0)
        sides = np.array([across, [0.0, 0.0, 1.0]] if self.is_upright else [along, across])
        return np.asarray(sides * np.array(self.size_m or (0.0, 0.0))[:, None] / 2)

    @property
    def corners_m(self) -> Floats:
        """The corners in order round the rectangle, shape (4, 3)."""
        return np.asarray(self.center_m + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ self.half_sides_m)
