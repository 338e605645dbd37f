"""Heads in one camera's pictures, found with no calibration."""

from dataclasses import replace

import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.geometry.angles import elevation
from roomgaze.geometry.camera import Camera, upright_axes
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.vision.crops import cut_crops
from roomgaze.perception.vision.detector import Detections, Detector
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import CROP_PX, WINDOW_M, estimate_poses

MIN_HEAD_PROBABILITY = 0.8


class Spotter:
    """Finds the heads in one camera's pictures: the detector proposes, and the pose network confirms."""

    def __init__(self, camera: Camera, models: Models) -> None:
        self._camera, self._follow = replace(camera, translation_m=np.zeros(3)), models.follow.twin()
        self._detector = Detector(models.detect, camera)

    def __call__(self, picture: Image) -> Detections:
        found, camera = self._detector.heads(picture), self._camera
        heads_m: Floats = camera.points(found.center_px, found.size_px, HEAD_SIZE_M)
        crops = cut_crops(picture, camera.resized(*picture.shape[1::-1]), heads_m, WINDOW_M, CROP_PX)
        poses = estimate_poses(self._follow, crops, elevation(-heads_m))
        center_px = camera.project(
            heads_m + np.einsum("na,nab->nb", poses.offset_m, upright_axes(heads_m)[:, :2])
        )
        sure = (poses.is_head > MIN_HEAD_PROBABILITY) & np.isfinite(center_px[:, 0])
        return Detections(center_px[sure], found.size_px[sure], poses.is_head[sure])
