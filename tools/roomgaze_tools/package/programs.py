"""The outside programs that a build runs."""

import subprocess
from pathlib import Path

from roomgaze.core.errors import InputError


def run(*command: str | Path, cure: str) -> None:
    """Quietly. A failure becomes one line, with what the program said."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise InputError(f"{name}: not installed. {cure}") from None
    if result.returncode:
        raise InputError(f"{name}: {' '.join(result.stderr.split()).rstrip('.')}. {cure}")
