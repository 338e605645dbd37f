"""`roomgaze support`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.files.service import SERVICE_ROOM

log = logging.getLogger(__name__)


def support(
    room_file: Annotated[Path, typer.Argument(metavar="ROOM.toml", help="The room file.")] = SERVICE_ROOM,
    out: Annotated[
        typer.FileBinaryWrite, typer.Option(metavar="FILE", help="The zip file; - is standard output.")
    ] = "roomgaze-support.zip",  # type: ignore[assignment]
) -> None:
    """Bundle the settings, the log, health and a check, with no password or picture."""
    from roomgaze.commands.support import bundle

    room_file.open().close()  # a mistake in it is worth a bundle, and a wrong path is not
    log.info("Checking the room, which takes some seconds.")
    out.write(bundle(room_file))
    log.info("Wrote %s. It names the room, its targets and its hosts: read it before you send it.", out.name)
