"""The labeller's two trackers: one of the whole head, and one of a patch. Both work on a square canvas."""

import cv2
import numpy as np

from roomgaze.calibration.sightings import Spotter
from roomgaze.core.arrays import Floats, Image
from roomgaze.geometry.camera import upright_axes
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.vision.crops import cut_crops
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import CROP_PX, WINDOW_M, estimate_poses
from roomgaze_tools.simulate.optics import aimed_camera

PICTURE_PX, CANVAS_PX = 320, 560  # a picture fills only the middle, so that no head is too large to detect
CAMERA = aimed_camera("canvas", np.zeros(3), np.eye(3)[0], 500.0, (CANVAS_PX, CANVAS_PX))
OFF_CENTRE_PX, MIN_HEAD_PX = PICTURE_PX / 4, PICTURE_PX / 8  # a smaller head has no patches to follow
SEEK_EVERY_S, PATIENCE_S = 0.2, 2.0
ZOOMS, SUBPIXELS = (1.0, 0.75, 0.55, 0.4), 5


def on_canvas(picture: Image) -> Image:
    zoom = PICTURE_PX / max(picture.shape[:2])
    small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    (top, bottom), (left, right) = (
        (rest // 2, rest - rest // 2) for rest in np.subtract(CANVAS_PX, small.shape[:2])
    )
    return cv2.copyMakeBorder(small, top, bottom, left, right, cv2.BORDER_CONSTANT, value=cv2.mean(small))


class HeadTracker:
    """The hub's networks find a large head near the middle, and follow its centre. They give no angle."""

    def __init__(self, models: Models) -> None:
        self.visit = 0  # counts the times that a head has come into view
        self.size_px = 0.0
        self._spotter, self._network = Spotter(CAMERA, models), models.follow
        self._head_m: Floats = np.empty((0, 3))
        self._seen_s = self._sought_s = -np.inf

    def center_px(self, time_s: float, canvas: Image) -> Floats | None:
        if time_s - self._seen_s > PATIENCE_S:
            if time_s - self._sought_s < SEEK_EVERY_S:
                return None
            self._sought_s = time_s
            if (found := self._subject(canvas)) is None or found[2] < MIN_HEAD_PX:
                return None
            self._head_m = CAMERA.points(found[None, :2], found[2:], HEAD_SIZE_M)
            self.visit, self.size_px, self._seen_s = self.visit + 1, float(found[2]), time_s
        crop = cut_crops(canvas, CAMERA, self._head_m, WINDOW_M, CROP_PX)
        poses = estimate_poses(self._network, np.concatenate([crop, crop[:, :, ::-1]]), np.zeros(2))
        offset_m = (poses.offset_m * [(1, 1), (-1, 1)]).mean(axis=0)  # the mirror image is a second opinion
        self._head_m = self._head_m + poses.is_head.mean() * offset_m @ upright_axes(self._head_m[0])[:2]
        if poses.is_head.mean() > 0.5:
            self._seen_s = time_s
        return CAMERA.project(self._head_m[0])

    def _subject(self, canvas: Image) -> Floats | None:
        """Its x, y and size. The detector is surest where a head is small, so it tries a few zooms."""
        middle_px, heads = CAMERA.matrix[:2, 2], np.empty((0, 3))
        for zoom in ZOOMS:
            wider = cv2.resize(
                window(canvas, middle_px, CANVAS_PX / zoom), canvas.shape[:2], interpolation=cv2.INTER_AREA
            )
            found = self._spotter(wider)
            heads = np.r_[
                heads, np.c_[middle_px + (found.center_px - middle_px) / zoom, found.size_px / zoom]
            ]
        same = np.linalg.norm(heads[:, None, :2] - heads[:, :2], axis=2) < heads[:, 2] / 2
        merit = heads[:, 2] * np.exp(-np.square((heads[:, :2] - middle_px) / OFF_CENTRE_PX).sum(axis=1))
        return np.median(heads[same[(same @ merit).argmax()]], axis=0) if len(heads) else None


def window(canvas: Image, center_px: Floats, side_px: float) -> Image:
    return cv2.getRectSubPix(canvas, (max(round(side_px), 3),) * 2, center_px.tolist())


def best_match(template: Image, canvas: Image, near_px: Floats) -> tuple[Floats, float]:
    """Its centre, within the template's side of `near_px`, and its correlation."""
    around = window(canvas, near_px, 3 * len(template))
    scores = cv2.matchTemplate(around, template, cv2.TM_CCOEFF_NORMED)
    fine = cv2.resize(scores, None, fx=SUBPIXELS, fy=SUBPIXELS, interpolation=cv2.INTER_CUBIC)
    _, best, _, place = cv2.minMaxLoc(fine)
    return near_px + (np.array(place) - (len(fine) - 1) / 2) / SUBPIXELS, best
