"""The part of the floor over which two or more cameras see a head."""

from collections.abc import Sequence

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.files.cameras import MIN_CAMERAS
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M

HEAD_HEIGHT_M = 1.2  # of someone who sits
SMALLEST_HEAD_PX = 10  # that the detector finds, in a picture 640 px wide
MARGIN_M = 1.0  # round the cameras and what they aim at; walls are unknown
CELLS = 80


def covered(cameras: Sequence[Camera], floor_m: Floats) -> Bools:
    """For points (n, 2)."""
    heads_m = np.column_stack([floor_m, np.full(len(floor_m), HEAD_HEIGHT_M)])
    views = np.zeros(len(floor_m), int)
    for camera in cameras:
        reach_m = (
            camera.matrix[0, 0] * 640 / max(camera.width, camera.height) * HEAD_SIZE_M / SMALLEST_HEAD_PX
        )
        views += camera.sees(heads_m) & (np.linalg.norm(heads_m - camera.position_m, axis=1) < reach_m)
    return views >= MIN_CAMERAS


def extent_m(cameras: Sequence[Camera]) -> Floats:
    """Two opposite corners of what is probably the room."""
    places_m = np.array([camera.position_m[:2] for camera in cameras])
    ahead_m = np.array([camera.rotation[2, :2] for camera in cameras]) * 0.8 * np.ptp(places_m, axis=0).max()
    points_m = np.vstack([places_m, places_m + ahead_m])
    return np.array([points_m.min(axis=0) - MARGIN_M, points_m.max(axis=0) + MARGIN_M])


def grid_m(corners_m: Floats) -> Floats:
    """(CELLS * CELLS, 2) points over the box that holds these, row by row."""
    sides_m = np.linspace(corners_m.min(axis=0), corners_m.max(axis=0), CELLS).T
    return np.stack(np.meshgrid(*sides_m), axis=-1).reshape(-1, 2)


def covered_outline_m(cameras: Sequence[Camera]) -> Floats:
    """The corners (n, 2) of the largest covered patch. There are none if nothing is covered."""
    points_m = grid_m(extent_m(cameras))
    mask = covered(cameras, points_m).reshape(CELLS, CELLS).astype(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return np.empty((0, 2))
    x, y = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1.0, True).reshape(-1, 2).astype(int).T
    return np.asarray(points_m[y * CELLS + x])
