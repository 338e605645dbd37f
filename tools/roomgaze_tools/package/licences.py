"""The package's `copyright` file: the licence of everything in it."""

import re
from importlib.metadata import Distribution, distributions
from pathlib import Path

from roomgaze.core.errors import InputError

LICENCE_FILE = re.compile(r"(^|/)(licenses/|licen[cs]e|copying|notice)(?!.*\.pyi?$)", re.IGNORECASE)


def licences(folder: Path) -> str:
    """The full texts for each library in the folder, the hub's first."""
    libraries = distributions(path=[str(folder)])
    ordered = sorted(libraries, key=lambda library: (library.name != "roomgaze", library.name.lower()))
    return "\n".join(map(_section, ordered))


def _section(library: Distribution) -> str:
    files = [file for file in library.files or () if LICENCE_FILE.search(file.as_posix())]
    if not files:
        raise InputError(
            f"{library.name} {library.version}: its wheel has no licence to pass on. "
            "Lock a version that has one."
        )
    texts = dict.fromkeys(file.read_binary().decode(errors="replace") for file in files)
    return "\n".join([f"==== {library.name} {library.version} ====\n", *texts])
