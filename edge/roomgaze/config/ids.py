"""Ids: what stands for a name in topics, where `/`, `+` and `#` have meanings of their own."""

import re
from collections.abc import Iterable
from typing import Protocol

from anyascii import anyascii

MAX_ID_LENGTH = 64
_ID = re.compile(rf"[A-Za-z0-9_-]{{1,{MAX_ID_LENGTH}}}")  # the characters that Home Assistant allows


class Named(Protocol):
    """Anything in the room file that has a name, and perhaps an id for topics."""

    @property
    def name(self) -> str: ...

    @property
    def id(self) -> str | None: ...


def slug(name: str) -> str:
    """`TV / Küche #1` gives `tv-kuche-1`."""
    return "-".join(re.findall(r"[a-z0-9_]+", anyascii(name).lower()))[:MAX_ID_LENGTH]


def topic_id(thing: Named) -> str:
    return slug(thing.name) if thing.id is None else thing.id


def check_ids(things: Iterable[Named]) -> None:
    """Raise ValueError unless each has a name and a usable id of its own."""
    names: dict[str, str] = {}
    for thing in things:
        id_ = topic_id(thing)
        if not _ID.fullmatch(id_):
            raise ValueError(
                f'"{thing.name}" has no id that can be used in a topic. '
                f"Set its id to at most {MAX_ID_LENGTH} of the characters a-z, A-Z, 0-9, _ and -"
            )
        if thing.name in names.values():
            raise ValueError(f'two are named "{thing.name}". Rename one')
        if id_ in names:
            raise ValueError(
                f'"{names[id_]}" and "{thing.name}" both have the id "{id_}". Give one another id'
            )
        names[id_] = thing.name
