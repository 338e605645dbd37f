"""How every command shows that it is getting on."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

DELAY_S = 2.0  # a shorter job shows nothing

Item = TypeVar("Item")


def progress(items: Iterable[Item], what: str, total: float | None = None, **options: Any) -> Iterator[Item]:
    """Pass the items on, with a bar on stderr if that is a terminal. `options` are tqdm's.

    With no `total` and no length, it counts. The bar is wiped at the end.
    """
    from tqdm import tqdm  # a running hub never needs it

    bar = tqdm(items, what, total, **{"delay": DELAY_S, "leave": False, "disable": None} | options)
    with bar:
        yield from bar
