"""The base of everything that users write in a room file."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of settings. Unknown keys, NaN and infinity are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)
