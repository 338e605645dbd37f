"""`roomgaze record`."""

import signal
from pathlib import Path
from typing import Annotated

import typer


def record(
    room_file: Annotated[Path, typer.Argument(metavar="ROOM.toml", help="The room file.")],
    folder: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder.")],
    seconds: Annotated[float, typer.Option(metavar="N", min=1, max=3600, help="For how long.")],
) -> None:
    """Save what the cameras show. The hub's health says so meanwhile, and privacy mode ends it."""
    from roomgaze.commands import record as recorder
    from roomgaze.config import read_room

    for number in (signal.SIGTERM, signal.SIGHUP):  # as Ctrl-C, after which the files are closed
        signal.signal(number, signal.default_int_handler)
    recorder.record(read_room(room_file).with_passwords(), folder, seconds)
    typer.echo(f"Wrote {folder}. It holds pictures of the room: delete it once it has served.")
