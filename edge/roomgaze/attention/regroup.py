"""Keeping arrays over people in step as people come and go."""

from collections.abc import Sequence

import numpy as np

from roomgaze.core.arrays import Floats, Ints

NEW = -1


def carry(values: Floats, source: Ints, fresh: float, axis: int = -1) -> Floats:
    """Entry i along `axis` becomes that of `source[i]`, or `fresh` where that is `NEW`."""
    padding = [(0, 0)] * values.ndim
    padding[axis] = (0, 1)
    return np.pad(values, padding, constant_values=fresh).take(source, axis)


def places(now: Sequence[object], before: Sequence[object]) -> Ints:
    """Where each entry was before, or NEW."""
    return np.array([before.index(entry) if entry in before else NEW for entry in now], int)
