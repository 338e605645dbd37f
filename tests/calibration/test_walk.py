"""The solver on noisy sightings and edges. benchmarks/calibration.py runs it from pixels."""

import re
from dataclasses import replace

import numpy as np
import pytest

from roomgaze.calibration.lens import as_opencv, places_of, rays_of, toward
from roomgaze.calibration.result import Calibration
from roomgaze.calibration.walk import Tape, solve_walk
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import write_cameras
from roomgaze.geometry.camera import moved, usual_camera
from roomgaze_tools.simulate.body import rotation
from roomgaze_tools.simulate.optics import aimed_camera
from testbed import walks

ROOM_M, MIDDLE_M = (5.2, 4.2, 2.8), np.array([2.6, 2.1, 0])
PLACES_M = np.array([(0.1, 0.1, 2.4), (5.1, 0.1, 2.5), (5.1, 4.1, 2.3), (0.1, 4.1, 2.6)])
LENSES = [
    {"focal_px": 520, "barrel": 0.1},
    {"focal_px": 300, "barrel": 0.1, "roll_deg": 25},
    {"focal_px": 310, "model": "fisheye"},
    {"focal_px": 400, "barrel": 0.2},
]
CAMERAS = [
    replace(aimed_camera(f"cam{i + 1}", PLACES_M[i], np.array([2.6, 2.1, 1]), **LENSES[i]), delay_s=delay_s)
    for i, delay_s in enumerate([0.13, 0.0, 0.93, 0.05])
]
TAPE, HEIGHT = Tape(walks.HEIGHT_M, "cam1", "cam2", 5.0), Tape(walks.HEIGHT_M)
roaming = walks.roaming(MIDDLE_M[:2], np.array([1.9, 1.5]))


def walked(cameras, path=roaming):
    rng = np.random.default_rng(0)
    return [walks.record(camera, path, walks.room_edges(camera, ROOM_M, rng), rng) for camera in cameras]


def assert_found(truth, tape, within, records=None, lenses=()):
    """Within these degrees and metres, and within what the report says."""
    found = solve_walk(records or walked(truth), tape, {camera.name: camera for camera in lenses})
    errors = walks.errors(found.cameras, truth, min(1, len(truth) - 1), MIDDLE_M)
    assert (errors < within).all()
    assert (
        errors * (1, 100) < np.array([re.findall(r"±([\d.]+)", note) for note in found.notes], float)
    ).all()
    late_s = min(camera.delay_s for camera in truth)
    for camera, true in zip(found.cameras, truth, strict=True):
        assert camera.delay_s + late_s == pytest.approx(true.delay_s, abs=0.03)
        assert camera.pixel_aspect == pytest.approx(true.pixel_aspect, rel=1e-3)


def test_cameras_any_way_up_get_their_poses_lenses_and_delays_in_spite_of_a_passer_by():
    truth = list(map(walks.turned, CAMERAS, range(4)))
    records, passing = walked(truth), walked(truth, lambda time_s: roaming(time_s + 31) - (0, 0, 0.2))
    for record, other in zip(records[:2], passing, strict=False):
        record.sightings[200:225, 1:] = other.sightings[200:225, 1:]
    assert_found(truth, TAPE, (1.5, 0.1), records)


def test_a_true_distance_is_believed_though_the_feet_make_the_room_an_eighth_larger():
    records = walked(CAMERAS[:2])
    for record in records:
        record.sightings[:, 4:] -= 0.135 * (record.sightings[:, 4:] - record.sightings[:, 1:3])
    by_the_feet = solve_walk(records, HEIGHT, {}).cameras[1].position_m[0]
    assert np.log(by_the_feet / TAPE.distance_m) > 0.12
    assert solve_walk(records, TAPE, {}).cameras[1].position_m[0] == pytest.approx(5, abs=0.05)


def test_two_cameras_need_no_distance():
    assert_found(CAMERAS[:2], HEIGHT, (3, 0.25))


@pytest.mark.parametrize(
    "camera",
    [
        CAMERAS[0],
        walks.turned(CAMERAS[2], 1),
        walks.cut_to(CAMERAS[3], 360).resized(640, 480),
        aimed_camera("tv", np.array([0.1, 1.2, 1.2]), np.array([5.0, 3.0, 0.9]), 350, barrel=0.1),
    ],
    ids=["in a corner", "a fisheye on its side", "squeezed", "on the TV"],
)
def test_one_camera_needs_only_the_walkers_height(camera):
    assert_found([camera], HEIGHT, (3, 0.25))


def test_each_cameras_pixels_get_their_own_shape():
    views = [*(walks.cut_to(camera, 360) for camera in CAMERAS[:3]), CAMERAS[3]]
    sizes = [(640, 480), (480, 540), (704, 576), (704, 480)]
    assert_found([view.resized(*size) for view, size in zip(views, sizes, strict=True)], TAPE, (1.5, 0.1))


def test_edges_that_run_any_way_are_not_believed():
    rng = np.random.default_rng(0)
    edges = rng.uniform(60, 420, (150, 1, 2)) + rng.normal(0, 25, (150, 2, 2))
    records = [record._replace(edges=edges) for record in walked(CAMERAS[:3])]
    assert_found(CAMERAS[:3], TAPE, (2, 0.15), records)
    assert_found(CAMERAS[:1], HEIGHT, (2, 0.2), records[:1], lenses=CAMERAS)


def test_one_camera_that_sees_no_feet_is_refused():
    (record,) = walked(CAMERAS[:1])
    record.sightings[:, 4:] = np.nan
    with pytest.raises(InputError, match=r'places camera "cam1" only to.*feet in view'):
        solve_walk([record], HEIGHT, {})


def test_a_straight_line_is_refused():
    with pytest.raises(InputError, match="one straight line"):
        solve_walk(walked(CAMERAS[:2], lambda time_s: roaming(time_s) * (1, 0, 1) + (0, 2, 0)), TAPE, {})


@pytest.mark.parametrize("seconds", [0, 8])
def test_a_camera_that_saw_too_little_is_named(seconds):
    records = walked(CAMERAS)
    records[2] = records[2]._replace(sightings=records[2].sightings[: 5 * seconds])
    with pytest.raises(InputError, match='"cam3" saw too little'):
        solve_walk(records, TAPE, {})


@pytest.mark.parametrize(
    "path",
    [lambda time_s: roaming(1.3 * time_s + 17), lambda time_s: roaming(time_s) * (-1, 1, 1) + (5.2, 0, 0)],
    ids=["in another room", "mirrored"],
)
def test_a_camera_that_saw_another_walk_is_named(path):
    with pytest.raises(InputError, match='"cam4" disagrees'):
        solve_walk(walked(CAMERAS[:2]) + walked(CAMERAS[3:], path), TAPE, {})


@pytest.mark.parametrize(
    ("count", "change", "cause"),
    [
        (2, {"height_m": 180}, "in metres"),
        (2, {"other": "cam9"}, "two of the cameras"),
        (2, {"distance_m": 5.9}, r"seem about [45]\.\d m apart"),
        (1, {}, "Give the height alone"),
    ],
)
def test_a_wrong_measurement_is_named(count, change, cause):
    with pytest.raises(InputError, match=cause):
        solve_walk(walked(CAMERAS[:count]), TAPE._replace(**change), {})


@pytest.mark.parametrize("seed", range(5))
def test_any_lens_of_a_walk_has_the_same_rays_as_its_opencv_camera(seed):
    rng = np.random.default_rng(seed)
    lens = rng.uniform((-0.7, -0.3, -0.01, 0, -0.02, -0.02), (0, 0, 0.01, 0.3, 0.02, 0.02))
    camera = replace(as_opencv(usual_camera("", 640, 480), lens), rotation=np.eye(3))
    pixels = rng.uniform(20, (620, 460), (50, 2))
    rays = rays_of(places_of(pixels, camera), lens)
    assert camera.project(rays) == pytest.approx(pixels, abs=0.5)
    way, depth = toward(places_of(pixels + 3, camera), lens, rays)
    assert 640 * way / depth[:, None] == pytest.approx(np.full((50, 2), -3), abs=0.1)


def test_a_new_calibration_keeps_the_old_frame_even_if_a_camera_was_moved(tmp_path):
    write_cameras(tmp_path / "old.json", CAMERAS)
    rehung = moved(CAMERAS[:1], np.eye(3), np.array([1.0, 0.5, 0])) + CAMERAS[1:]
    new = Calibration(moved(rehung, rotation(130), np.array([3.0, -1, 0])), [""] * 4)
    for found, truth in zip(new.in_frame_of(tmp_path / "old.json").cameras, rehung, strict=True):
        assert found.project(roaming(np.arange(3.0))) == pytest.approx(truth.project(roaming(np.arange(3.0))))
    write_cameras(tmp_path / "old.json", moved(CAMERAS, np.eye(3), np.zeros(3), 1.5))
    assert "NEW" in new.in_frame_of(tmp_path / "old.json").remark
