"""`roomgaze demo`."""

from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from roomgaze.core.errors import InputError

if TYPE_CHECKING:
    from roomgaze.config import Mqtt


def demo(
    seconds: Annotated[float | None, typer.Option(metavar="N", min=1, help="Stop after this long.")] = None,
    broker: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Use this broker instead of an embedded one.")
    ] = None,
) -> None:
    """Run the daemon on a bundled recording.

    It needs no camera and no broker, and prints what a subscriber hears.
    """
    import asyncio

    from roomgaze.commands.demo import run_demo

    asyncio.run(run_demo(None if broker is None else _parse_broker(broker), seconds))


def _parse_broker(address: str) -> "Mqtt":
    from roomgaze.config import Mqtt

    try:
        parts = urlsplit(f"//{address}")
        if parts.username is None and not parts.path:
            return Mqtt(host=parts.hostname or "", port=1883 if parts.port is None else parts.port)
    except ValueError:
        pass
    raise InputError("--broker: not an address. Give HOST:PORT, such as 127.0.0.1:1883.")
