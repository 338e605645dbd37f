from dataclasses import replace

import numpy as np
import pytest

from roomgaze.geometry.camera import upright_axes, usual_camera
from roomgaze_tools.simulate.optics import aimed_camera


def random_camera(seed, model):
    rng = np.random.default_rng(seed)
    position, toward = rng.uniform(-3, 3, (2, 3))
    focal, roll, barrel = rng.uniform(400, 700), rng.uniform(0, 360), rng.uniform(0, 0.35)
    return aimed_camera(
        "cam", position, toward, focal, (640, 480), roll, barrel / (1 + 4 * (model == "fisheye")), model
    )


@pytest.mark.parametrize("model", ["pinhole", "fisheye"])
@pytest.mark.parametrize("seed", range(10))
def test_a_point_on_a_pixels_ray_projects_to_that_pixel(seed, model):
    camera, rng = random_camera(seed, model), np.random.default_rng(seed)
    pixels = rng.uniform(1, (638, 478), (100, 2))
    points = camera.position_m + camera.rays(pixels) * rng.uniform(0.5, 8, (100, 1))
    assert camera.project(points) == pytest.approx(pixels, abs=0.05)
    assert camera.sees(points).all()
    assert not camera.sees(2 * camera.position_m - points).any()


def test_a_barrel_lens_does_not_fold_what_is_beside_it_into_the_picture():
    camera = aimed_camera("cam", np.zeros(3), np.array([1.0, 0, 0]), 490)
    camera = replace(camera, distortion=np.array([-0.37, 0.19, 0, 0, -0.06]))
    beside = np.column_stack([np.ones(50), np.linspace(1.3, 3, 50), np.zeros(50)])
    assert not camera.sees(beside).any()


def test_a_rescaled_camera_shows_a_point_at_the_same_place_in_the_picture():
    camera = random_camera(1, "pinhole")
    point = camera.position_m + camera.rays(np.array([[99.5, 399.5]]))
    assert camera.resized(320, 240).project(point)[0] == pytest.approx([49.5, 199.5], abs=0.01)


@pytest.mark.parametrize(("size", "same"), [((1280, 960), True), ((644, 486), True), ((1280, 720), False)])
def test_shapes(size, same):
    assert random_camera(0, "pinhole").has_shape_of(*size) == same


@pytest.mark.parametrize("forward", [(1, 0, 0), (1, 2, -3), (0, 0, -1)])
def test_upright_axes_are_a_rotation_with_a_level_right(forward):
    axes = upright_axes(np.array(forward, float))
    assert axes @ axes.T == pytest.approx(np.eye(3))
    assert np.linalg.det(axes) == pytest.approx(1)
    assert axes[0, 2] == 0
    assert axes[1, 2] <= 0


@pytest.mark.parametrize(
    ("calibrated", "stream", "fits"),
    [
        ((1280, 720), (640, 480), True),
        ((1280, 720), (704, 576), True),
        ((1920, 1080), (960, 1080), True),
        ((1280, 960), (704, 480), True),
        ((1280, 720), (960, 720), False),
        ((640, 480), (640, 360), False),
        ((720, 1280), (640, 480), False),
    ],
)
def test_a_view_fits_the_sizes_that_cameras_squeeze_it_into_and_the_reverse(calibrated, stream, fits):
    camera = usual_camera("cam1", *calibrated)
    assert camera.fits(*stream) == fits
    assert camera.resized(*stream).fits(*calibrated)
