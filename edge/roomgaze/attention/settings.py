"""The room file's `[attention]` table."""

from typing import Literal

from pydantic import Field

from roomgaze.core.section import Section


class AttentionSettings(Section):
    """How focus is estimated, and how long a change must last to become an event."""

    model: Literal["habit", "paper", "nearest"] = Field(
        "habit", description="The focus model. `paper` and `nearest` are there for comparison."
    )
    start_dwell_s: float = Field(1.0, ge=0, description="A look starts after this long on its target.")
    end_dwell_s: float = Field(1.5, ge=0, description="A look ends after this long away from its target.")
    absence_s: float = Field(1.0, ge=0, description="A person has left after this long without a track.")
