"""The baseline: the focus is whatever lies nearest to the head's direction."""

import numpy as np

from roomgaze.attention.sightlines import Sightlines
from roomgaze.core.arrays import Floats
from roomgaze.core.people import People
from roomgaze.geometry.angles import wrap

MAX_MISS_DEG = 30.0


class NearestModel:
    """Picks the visible candidate nearest in yaw, if one is within `MAX_MISS_DEG`."""

    def step(self, elapsed_s: float, people: People, lines: Sightlines) -> Floats:
        miss_deg = np.where(lines.visible > 0, np.abs(wrap(people.yaw_deg[:, None] - lines.yaw_deg)), np.inf)
        miss_deg = np.column_stack([np.full(len(people), MAX_MISS_DEG), miss_deg])
        return np.asarray(np.eye(miss_deg.shape[1])[miss_deg.argmin(axis=1)])
