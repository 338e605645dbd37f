"""The target that a yaw gives the bins of a network."""

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.geometry.angles import wrap
from roomgaze.perception.vision.pose import BINS_DEG

LABEL_SIGMA_DEG = 7.0  # of an exact label


def bell(yaw_deg: Floats, sigma_deg: Floats | float = LABEL_SIGMA_DEG) -> Floats:
    """(n, YAW_BINS): a Gaussian round each view yaw, with a peak of 1."""
    return np.asarray(np.exp(-0.5 * (wrap(BINS_DEG[:, None] - yaw_deg) / sigma_deg).T ** 2))
