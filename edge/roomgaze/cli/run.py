"""`roomgaze run`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError, SetUpError


def run(room_file: Annotated[Path, typer.Argument(metavar="ROOM.toml", help="The room file.")]) -> None:
    """Watch a room and publish to its broker.

    Cameras and a broker that are down are waited for. SIGHUP reloads the file. SIGTERM or Ctrl-C stops it.
    """
    import asyncio

    from roomgaze.hub.service import lock_memory

    lock_memory()
    try:
        asyncio.run(_serve(room_file))
    except InputError as error:
        raise SetUpError(error) from None


async def _serve(room_file: Path) -> None:
    from roomgaze.config import topic_id
    from roomgaze.console import console_if_set_up
    from roomgaze.files.state_store import StateStore, state_folder
    from roomgaze.hub.assembly import Installation
    from roomgaze.hub.daemon import Daemon
    from roomgaze.hub.service import Watchdog, log_to_journal, signalled

    stop, reload = signalled(signal.SIGTERM, signal.SIGINT), signalled(signal.SIGHUP)
    installation = Installation.load(room_file)
    log_to_journal(topic_id(installation.room.room))
    daemon = Daemon(installation, StateStore(state_folder(room_file)))
    async with console_if_set_up(installation.room, lambda: daemon.snapshot):
        await daemon.run(stop, reload, Watchdog().feed)
