"""`roomgaze setup`."""

import asyncio
import signal
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.config import ConsoleSettings
from roomgaze.files.durable import check_writable
from roomgaze.files.state_store import state_folder
from roomgaze.files.validation import validate
from roomgaze.hub.service import lock_memory, signalled


def setup(
    room_file: Annotated[Path, typer.Argument(metavar="ROOM.toml", help="It need not exist.")] = Path(
        "room.toml"
    ),
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to the network, with TLS.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="Default: any free one.")] = 0,
) -> None:
    """Set a room up in a browser: cameras, broker, calibration and targets."""
    check_writable(room_file)
    lock_memory()
    asyncio.run(_serve(room_file, validate(ConsoleSettings, {"host": host, "port": port}, Path("setup"))))


async def _serve(room_file: Path, settings: ConsoleSettings) -> None:
    from roomgaze.console.editing import RoomText
    from roomgaze.console.gate import Gate
    from roomgaze.console.live import LiveRoutes
    from roomgaze.console.server import serving
    from roomgaze.console.setup import SetupRoutes
    from roomgaze.hub.setup_session import SetupSession

    stop, text, gate = signalled(signal.SIGTERM, signal.SIGINT), RoomText(room_file), Gate()
    text.read()  # a broken file is named here, not in the page
    session = SetupSession(room_file)
    routes = LiveRoutes(lambda: session.snapshot).routes + SetupRoutes(session, text).routes
    async with serving(settings, gate, routes, state_folder(room_file)) as address:
        print(f"Ctrl-C ends the set-up. Open this link, which works once: {gate.link(address)}", flush=True)
        await session.run(stop)
