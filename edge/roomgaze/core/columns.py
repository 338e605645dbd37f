"""A base for dataclasses of parallel arrays."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from roomgaze.core.arrays import Bools, Ints


class Columns:
    """Every field is an array with one row for each item."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def select(self, rows: Bools | Ints) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))
