"""Histograms of yaw, for fitting and plotting the paper's mixture."""

import numpy as np

from roomgaze.core.arrays import Floats


def yaw_histogram(yaw_deg: Floats) -> Floats:
    """Counts for each whole degree: the bins of `BIN_YAW_DEG`."""
    return np.bincount(np.rint(yaw_deg).astype(int) % 360, minlength=360).astype(float)
