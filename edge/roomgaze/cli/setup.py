"""`roomgaze setup`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from roomgaze.config import ConsoleSettings


def setup(
    room_file: Annotated[Path, typer.Argument(metavar="ROOM.toml", help="It need not exist.")] = Path(
        "room.toml"
    ),
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to the network, with TLS.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="Default: any free one.")] = 0,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Its address behind a reverse proxy.")
    ] = None,
    ingress: Annotated[bool, typer.Option("--ingress", help="Serve Home Assistant's ingress alone.")] = False,
) -> None:
    """Set a room up in a browser: cameras, broker, calibration, targets and zones."""
    import asyncio

    from roomgaze.config import ConsoleSettings
    from roomgaze.files.durable import check_writable
    from roomgaze.files.validation import validate
    from roomgaze.hub.service import lock_memory

    check_writable(room_file)
    lock_memory()
    options = {"host": host, "port": port, "public_url": public_url, "ingress": ingress}
    asyncio.run(_serve(room_file, validate(ConsoleSettings, options, Path("setup"))))


async def _serve(room_file: Path, settings: "ConsoleSettings") -> None:
    from roomgaze.commands.support import bundle
    from roomgaze.console.editing import RoomText
    from roomgaze.console.gate import Gate
    from roomgaze.console.live import LiveRoutes
    from roomgaze.console.server import serving
    from roomgaze.console.setup import SetupRoutes
    from roomgaze.files.state_store import state_folder
    from roomgaze.hub.service import Watchdog, signalled
    from roomgaze.hub.setup_session import SetupSession

    stop, text, gate = signalled(signal.SIGTERM, signal.SIGINT), RoomText(room_file), Gate()
    session = SetupSession(text.read())  # a broken file is named here, not in the page
    routes = SetupRoutes(session, text, bundle, settings.ingress).routes
    routes += LiveRoutes(lambda: session.snapshot).routes
    async with serving(settings, gate, routes, state_folder(room_file)) as address:
        if settings.ingress:  # nobody is at a terminal to see that it is stuck
            await session.run(stop, Watchdog().feed)
        else:
            link = gate.link(address)
            print(f"Ctrl-C ends the set-up. Open this link, which works once: {link}", flush=True)
            await session.run(stop)
