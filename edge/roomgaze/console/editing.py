"""Changing the room file one table at a time, with its comments and all else left as they are."""

import hashlib
import secrets
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import tomlkit
from pydantic import JsonValue

from roomgaze.config import RoomFile, slug, topic_id
from roomgaze.config.room_file import parse_room
from roomgaze.core.errors import InputError
from roomgaze.core.section import Section
from roomgaze.files.durable import replace_text
from roomgaze.files.validation import read_text
from roomgaze.messages import JsonObject

NEW_FILE = '# docs/room-file.md lists every key.\n\n[room]\nname = "Room"\n'
# No key that names a file: a page must not be able to send the hub's files to a host of its choice.
EDITABLE = {
    "room": {"name", "outline_m"},
    "mqtt": {"host", "port", "tls", "username", "password"},
    "camera": {"name", "url", "username", "password"},
    "target": {"name", "shape", "center_m", "size_m", "facing_deg"},
    "ignore": {"name", "outline_m"},
    "console": {"host", "password"},
}
_KEY = secrets.token_bytes(16)
LISTS = ("camera", "target", "ignore")
DESTINATIONS = {"mqtt": ("host", "port", "tls"), "camera": ("url",)}


class Edit(Section):
    """The page's request to change, add or remove one table."""

    revision: str  # of the file as the page last saw it
    table: Literal["room", "mqtt", "camera", "target", "ignore", "console"]
    index: int | None = None  # in a list of tables; none adds one
    values: dict[str, JsonValue] | None  # a null removes its key; and no values, the table

    model_config = Section.model_config | {"str_strip_whitespace": False}


class RoomText:
    """Reads and edits the room file's text."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> RoomFile:
        return parse_room(self._text(), self.path)

    def for_the_page(self) -> JsonObject:
        """The file as the page gets it: no password, and no more of a camera's address than its host."""
        room = parse_room(text := self._text(), self.path)
        mqtt = room.mqtt and room.mqtt.model_dump(include=EDITABLE["mqtt"] - {"password"})
        return {
            "revision": _revision(text),
            "path": str(self.path.resolve()),
            "room": room.room.model_dump(include=EDITABLE["room"]),
            "mqtt": mqtt,
            "camera": [
                {
                    "name": each.name,
                    "username": each.username,
                    "host": urlsplit(each.url.get_secret_value()).hostname,
                }
                for each in room.cameras
            ],
            "target": [each.model_dump(include=EDITABLE["target"]) for each in room.targets],
            "ignore": [each.model_dump() for each in room.ignored],
            "console": {
                "host": room.console.host,
                "on": bool(room.console.password or room.console.password_file),
            },
        }

    def edit(self, edit: Edit) -> None:
        if _revision(text := self._text()) != edit.revision:
            raise InputError(
                f"{self.path} has been changed meanwhile, so nothing was saved. Look, and try again."
            )
        if unknown := set(edit.values or ()) - EDITABLE[edit.table]:
            raise InputError(f"{edit.table}: {min(unknown)}: set this in the file itself.")
        document: Any = tomlkit.parse(text)
        room = self.read()
        try:
            if edit.table not in LISTS:
                table = _changed(document.setdefault(edit.table, tomlkit.table()), edit)
                if (
                    edit.table == "room"
                    and room.mqtt
                    and slug(str(table.get("name"))) != slug(room.room.name)
                ):
                    table["id"] = topic_id(room.room)  # automations may know it by now
            elif edit.index is None:
                document.setdefault(edit.table, tomlkit.aot()).append(_changed(tomlkit.table(), edit))
            elif edit.values is None:
                document = _without(document, document[edit.table][edit.index])
            else:
                _changed(document[edit.table][edit.index], edit)
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"{edit.table}: no such table, or a value that a room file cannot hold."
            ) from None
        self._write(document)

    def name_calibration(self) -> Path:
        """The calibration's path, which is put into the file if it has none."""
        document: Any = tomlkit.parse(self._text())
        name = str(document["room"].setdefault("calibration", "cameras.json"))
        self._write(document)
        return self.path.parent / name

    def _text(self) -> str:
        return read_text(self.path) if self.path.exists() else NEW_FILE

    def _write(self, document: tomlkit.TOMLDocument) -> None:
        parse_room(text := tomlkit.dumps(document), self.path)
        try:
            replace_text(self.path, text, mode=0o640)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}. Check the disk.") from None


def _changed(table: Any, edit: Edit) -> Any:
    """Apply an edit. A stored password is for one destination, and is not passed on to another."""
    if (values := edit.values) is None:
        raise ValueError("only a table of a list can be removed")
    usual = {"port": 8883 if table.get("tls") else 1883, "tls": False}
    now = {key: table.get(key, usual.get(key)) for key in DESTINATIONS.get(edit.table, ())}
    if "password" in values:
        values = values | {"password_file": None}
    elif table.keys() & {"password", "password_file"} and any(
        values.get(key, now[key]) != now[key] for key in now
    ):
        raise InputError("The stored password is for another address. Give the password again.")
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif table.get(key) != value:
            table[key] = value
    return table


def _without(document: tomlkit.TOMLDocument, table: Any) -> tomlkit.TOMLDocument:
    """Remove a table. The comments at its end stay, since they head whatever follows."""
    table[next(iter(table))] = secrets.token_hex()  # makes its text unlike any other
    before, body, after = tomlkit.dumps(document).partition(table.as_string())
    tail = takewhile(lambda line: line.strip()[:1] in ("", "#"), reversed(body.splitlines(keepends=True)))
    return tomlkit.parse(before[: before.rindex("[[")] + "".join([*tail][::-1]).lstrip() + after)


def _revision(text: str) -> str:
    """A hash of the text. It is keyed, since the page gets it and the text holds passwords."""
    return hashlib.blake2b(text.encode(), key=_KEY, digest_size=16).hexdigest()
