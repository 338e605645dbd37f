"""How every command shows that it is getting on."""

import os
import shutil
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

DELAY_S = 2.0  # a shorter job shows nothing
NO_BARS = "TQDM_DISABLE"  # in the environment

Item = TypeVar("Item")


def progress(items: Iterable[Item], what: str, total: float | None = None, **options: Any) -> Iterator[Item]:
    """Pass the items on, with a bar on stderr if that is a terminal. `options` are tqdm's.

    With no `total` and no length, it counts. The bar is wiped at the end.
    """
    from tqdm import tqdm  # a running hub never needs it

    usual: dict[str, Any] = {"delay": DELAY_S, "leave": False, "disable": os.environ.get(NO_BARS) or None}
    columns, lines = shutil.get_terminal_size()  # a serial console has no size, and tqdm would show nothing
    usual |= {"ncols": columns - 1, "nrows": lines}
    with tqdm(items, what, total, **usual | options) as bar:
        yield from bar
