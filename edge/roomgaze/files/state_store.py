"""All that the hub keeps over a restart. None of it is about people."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError, field_validator

from roomgaze.core.problems import Problem
from roomgaze.files import durable
from roomgaze.files.service import SERVICE_ROOM, SERVICE_STATE

PRIVACY = "privacy"  # an empty file, which even a full disk has room for
NOTES = "memory.json"


class Notes(BaseModel):
    """What a run of the daemon leaves for the next."""

    announced: list[str] = []  # the retained topics that the broker may hold
    proven: list[str] = []  # the cameras with which the hub has worked
    views: dict[str, str] = {}  # the fingerprints of their views, as `files/views.py` encodes them

    @field_validator("announced")
    @classmethod
    def _without_damage(cls, topics: list[str]) -> list[str]:
        return [each for each in topics if re.fullmatch(r"[^+#$]{1,1000}", each) and each.isprintable()]


def state_folder(room_file: Path) -> Path:
    """Where this room keeps its state. The room's name has no part in it, so renaming lifts no privacy."""
    if given := os.environ.get("STATE_DIRECTORY"):
        return Path(given.split(":")[0])
    if room_file.resolve() == SERVICE_ROOM:  # so that its privacy holds for an installer's commands too
        return SERVICE_STATE
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    digest = hashlib.sha256(bytes(room_file.resolve())).hexdigest()[:8]
    return home / "roomgaze" / f"{room_file.stem}-{digest}"


def stored_privacy(folder: Path) -> bool | None:
    """Whether the hub with this state folder is in privacy mode; None if that cannot be read."""
    try:
        (folder / PRIVACY).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return None
    return True


class StateStore:
    """Keeps privacy mode and the notes in the state folder; with no folder, only in memory.

    Change `private` or `notes`, then `save`.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self.problem: Problem | None = None
        self.private = folder is not None and stored_privacy(folder) is not False
        self.notes = Notes()
        if folder:
            with suppress(OSError, ValidationError):
                self.notes = Notes.model_validate_json((folder / NOTES).read_bytes())
        self._saved_notes = self.notes.model_copy()

    def is_writable(self) -> bool:
        """Whether privacy mode could be stored now."""
        try:
            if self._folder:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self._folder).close()
        except OSError:
            return False
        return True

    def set_private(self, private: bool) -> None:
        if private != self.private:
            self.private = private
            self.save()

    def save(self) -> None:
        """Writes only what has changed. A failure becomes `problem`, until a later call succeeds."""
        if self._folder is None:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            marker = self._folder / PRIVACY
            if self.private and not marker.exists():
                durable.replace_text(marker, "")
            elif not self.private and marker.exists():
                durable.remove(marker)
            if self.notes != self._saved_notes:
                durable.replace_text(self._folder / NOTES, self.notes.model_dump_json(indent=1))
                self._saved_notes = self.notes.model_copy()
            self.problem = None
        except OSError as error:
            self.problem = Problem(
                "disk",
                f"{self._folder}: cannot be written: {error.strerror}. Sensing goes on, but a restart may "
                "forget what has changed. Make room on the disk, or make it writable.",
            )
