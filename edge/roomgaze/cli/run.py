"""`roomgaze run`."""

import asyncio
import signal
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.capture.demand import Demand
from roomgaze.config import read_live_room, topic_id
from roomgaze.console import console_if_set_up
from roomgaze.core.errors import InputError, SetUpError
from roomgaze.files.state_store import Memory, state_folder
from roomgaze.hub.assembly import build_pipeline, feeds_of
from roomgaze.hub.daemon import Daemon
from roomgaze.hub.service import Watchdog, log_to_journal, signalled
from roomgaze.hub.snapshot import Outlook


def run(room_file: Annotated[Path, typer.Argument(metavar="ROOM.toml", help="The room file.")]) -> None:
    """Watch a room and publish to its broker.

    Cameras and a broker that are down are waited for. SIGHUP reloads the file. SIGTERM or Ctrl-C stops it.
    """
    try:
        asyncio.run(_serve(room_file))
    except InputError as error:
        raise SetUpError(error) from None


async def _serve(room_file: Path) -> None:
    stop, reload = signalled(signal.SIGTERM, signal.SIGINT), signalled(signal.SIGHUP)
    room, broker = read_live_room(room_file)
    log_to_journal(topic_id(room.room))
    cameras = room.calibrated_cameras()
    outlook, memory, demand = Outlook(), Memory(state_folder(room_file)), Demand()
    pipeline, feeds = build_pipeline(room, cameras), feeds_of(room, cameras, demand)
    daemon = Daemon(room, broker, cameras, pipeline, feeds, memory, outlook, demand)
    async with console_if_set_up(room, outlook):
        await daemon.run(stop, reload, Watchdog().feed)
