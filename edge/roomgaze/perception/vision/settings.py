"""The room file's `[networks]` table."""

from pydantic import Field

from roomgaze.core.section import Section

MAX_THREADS = 8


class NetworkSettings(Section):
    """Which networks run, and on what."""

    yaw: str | None = Field(None, description="The network for yaw, by its name in the models' manifest.")
    threads: int = Field(1, ge=1, le=MAX_THREADS, description="More shorten a tick, and cost more CPU.")
    delegate: str | None = Field(None, min_length=1, description="A TFLite delegate's shared library.")
    delegate_options: dict[str, str] = Field({}, description="Passed to the delegate.")
