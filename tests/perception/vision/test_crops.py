import cv2
import numpy as np
import pytest

from roomgaze.geometry.camera import upright_axes
from roomgaze.perception.vision.crops import cut_crops
from roomgaze_tools.simulate.optics import aimed_camera


@pytest.mark.parametrize("model", ["pinhole", "fisheye"])
@pytest.mark.parametrize("seed", range(8))
def test_a_crop_is_upright_and_in_metres_whatever_the_lens_roll_and_distance(seed, model):
    rng = np.random.default_rng(seed)
    barrel = 0.3 if model == "pinhole" else 0.02
    camera = aimed_camera(
        "cam",
        np.array([0, 0, 2.5]),
        np.array([3, 2, 1]),
        900,
        (1280, 960),
        rng.uniform(0, 360),
        barrel,
        model,
    )
    head = camera.position_m + camera.rays(rng.uniform(250, (1030, 710), (1, 2))) * rng.uniform(1.5, 5)
    right, down, _ = upright_axes(head[0] - camera.position_m)
    image = np.zeros((960, 1280, 3), np.uint8)
    for colour, mark in zip(
        255 * np.eye(3), head + np.array([0 * right, 0.1 * right, -0.15 * down]), strict=True
    ):
        cv2.circle(image, np.rint(camera.project(mark)).astype(int).tolist(), 5, colour.tolist(), cv2.FILLED)

    (crop,) = cut_crops(image, camera, head, window_m=0.4, side_px=48)

    moments = [cv2.moments(crop[..., channel].copy()) for channel in range(3)]
    centres = np.array([(m["m10"] / m["m00"], m["m01"] / m["m00"]) for m in moments])
    assert centres == pytest.approx(23.5 + np.array([(0, 0), (12, 0), (0, -18)]), abs=0.7)


def test_a_point_behind_the_camera_gives_a_black_crop():
    camera = aimed_camera("cam", np.zeros(3), np.array([1.0, 0, 0]), 400)
    assert not cut_crops(
        np.full((480, 640, 3), 200, np.uint8), camera, np.array([[-2.0, 0, 0]]), 0.4, 48
    ).any()
