"""What every command line of the project does round its commands."""

import errno
import logging
import os
import sys
from typing import Annotated, TypeAlias

import typer

from roomgaze.core.errors import ASK_THE_OWNER, InputError, SetUpError

EX_CONFIG = 78  # from sysexits.h; the systemd unit does not restart on it
WIPE_LINE = "\r\x1b[K"  # so that a progress bar makes way


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"roomgaze {version('roomgaze')}")
        raise typer.Exit


Version: TypeAlias = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


def run_app(app: typer.Typer, extra: str) -> None:
    """Log to stderr, and turn an InputError into one line there and a failing exit status.

    Typer ends quietly on a closed pipe, provided that commands flush what they print.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # absl and oneDNN, in the converter: errors only
    logging.basicConfig(format=WIPE_LINE * sys.stderr.isatty() + "%(levelname)s %(message)s")
    for package in ("roomgaze", "roomgaze_tools"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        # Not `app()`, whose tracebacks can show local variables, and so passwords.
        typer.main.get_command(app)()
    except InputError as error:
        print(*str(error).splitlines(), file=sys.stderr)
        sys.exit(EX_CONFIG if isinstance(error, SetUpError) else 1)
    except ModuleNotFoundError as error:
        sys.exit(f"This command needs {error.name}. Install roomgaze with its extra: roomgaze[{extra}]")
    except OSError as error:
        if error.errno == errno.ENOSPC:
            sys.exit(f"{error.filename or 'output'}: the disk is full. Make room, or write to another disk.")
        if error.filename is None:
            raise
        cure = ASK_THE_OWNER if isinstance(error, PermissionError) else "Check the path."
        sys.exit(f"{error.filename}: {error.strerror}. {cure}")
