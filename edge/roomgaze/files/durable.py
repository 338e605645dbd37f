"""Writing that a power cut or a full disk cannot leave half done."""

import os
from contextlib import suppress
from pathlib import Path

from roomgaze.core.errors import ASK_THE_OWNER, InputError


def check_writable(path: Path) -> None:
    """Refuse now what would fail only after the work."""
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise InputError(f"{path}: no file can be written there. Name a file in a folder that exists.")
    if not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"{path}: cannot be written. {ASK_THE_OWNER}")


def replace_text(path: Path, text: str, mode: int = 0o666) -> None:
    """Replace a file atomically. `mode` is for a new file. Empty text needs no free block."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.touch(mode)
        with suppress(FileNotFoundError, PermissionError):
            old = path.stat()
            draft.chmod(old.st_mode)
            os.chown(draft, old.st_uid, old.st_gid)
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise
    _sync(path.parent)


def remove(path: Path) -> None:
    path.unlink()
    _sync(path.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
