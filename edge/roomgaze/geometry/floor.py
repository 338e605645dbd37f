"""Where on the floor plan a head can be a person's."""

from dataclasses import dataclass

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats


@dataclass(frozen=True)
class Floor:
    """Polygons of shape (corners, 2). With no outline, the floor is whatever two cameras see."""

    outline_m: Floats | None = None
    ignored_m: tuple[Floats, ...] = ()

    def contains(self, points_m: Floats) -> Bools:
        """Whether points (n, 2 or 3) are inside the outline and outside every ignored zone."""
        allowed = (
            np.ones(len(points_m), bool) if self.outline_m is None else _inside(self.outline_m, points_m)
        )
        for zone in self.ignored_m:
            allowed &= ~_inside(zone, points_m)
        return allowed

    def near_edge(self, points_m: Floats, within_m: float) -> Bools:
        if self.outline_m is None:
            return np.zeros(len(points_m), bool)
        contour, places_m = self.outline_m.astype(np.float32), points_m[:, :2].tolist()
        return np.array(
            [abs(cv2.pointPolygonTest(contour, each, True)) < within_m for each in places_m], bool
        )


def _inside(polygon: Floats, points: Floats) -> Bools:
    contour = polygon.astype(np.float32)
    return np.array(
        [cv2.pointPolygonTest(contour, point, False) >= 0 for point in points[:, :2].tolist()], bool
    )
