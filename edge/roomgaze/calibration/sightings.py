"""Heads in one camera's pictures, found with no calibration."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.core.people import POSTURES
from roomgaze.geometry.angles import elevation
from roomgaze.geometry.camera import Camera, upright_axes
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.vision.crops import cut_crops
from roomgaze.perception.vision.detector import Detections, Detector
from roomgaze.perception.vision.maps import UNSEEN_LOGIT
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import CROP_PX, WINDOW_M, estimate_poses

MIN_HEAD_PROBABILITY = 0.8


@dataclass(frozen=True)
class Sightings(Detections):
    """Heads, and what the detector says of their bodies."""

    stands: Bools  # (n,)
    feet_px: Floats  # (n, 2), or NaN unless they stand in full view


class Spotter:
    """Finds the heads in one camera's pictures: the detector proposes, and the pose network confirms."""

    def __init__(self, camera: Camera, models: Models) -> None:
        self._camera, self._follow = replace(camera, translation_m=np.zeros(3)), models.follow
        self._detector = Detector(models.detect, camera)
        self._resized = lru_cache(1)(self._camera.resized)  # a new camera works out its lens's reach again

    def __call__(self, picture: Image) -> Sightings:
        found = self._detector.people(picture)
        found = found.select(found.head_logit > UNSEEN_LOGIT)
        center_px, is_head = self.centered(picture, found.head_px, found.head_size_px)
        found, sure = found.select(is_head > MIN_HEAD_PROBABILITY), is_head > MIN_HEAD_PROBABILITY
        stands = (found.body_logit > 0) & (found.posture.argmax(axis=1) == POSTURES.index("standing"))
        feet_px = np.where((stands & (found.feet_shown > 0.5))[:, None], found.feet_px, np.nan)
        return Sightings(center_px[sure], found.head_size_px, is_head[sure], stands, feet_px)

    def centered(self, picture: Image, near_px: Floats, size_px: Floats) -> tuple[Floats, Floats]:
        """The centres (n, 2) of the heads near these pixels, and the probabilities that they are heads."""
        camera = self._camera
        heads_m = camera.points(near_px, size_px, HEAD_SIZE_M)
        crops = cut_crops(picture, self._resized(*picture.shape[1::-1]), heads_m, WINDOW_M, CROP_PX)
        poses = estimate_poses(self._follow, crops, elevation(-heads_m))
        center_px = camera.project(
            heads_m + np.einsum("na,nab->nb", poses.offset_m, upright_axes(heads_m)[:, :2])
        )
        return center_px, poses.is_head * np.isfinite(center_px[:, 0])
