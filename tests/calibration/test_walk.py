"""The solver on noisy sightings. benchmarks/calibration.py runs it from pixels."""

from dataclasses import replace

import numpy as np
import pytest

from roomgaze.calibration.result import Calibration
from roomgaze.calibration.squeeze import stature
from roomgaze.calibration.walk import EAR_SHARE, Tape, calibrate_walk
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import write_cameras
from roomgaze.geometry.camera import moved, upright_axes, usual_camera
from roomgaze_tools.simulate.body import rotation
from roomgaze_tools.simulate.optics import aimed_camera

HEIGHT_M = 1.8
PLACES_M = np.array([(0, 0, 2.4), (5, 0, 2.5), (5, 4, 2.3), (0, 4, 2.6)])
LENSES = [
    {"focal_px": 520, "barrel": 0.1},
    {"focal_px": 300, "barrel": 0.1, "roll_deg": 5},
    {"focal_px": 310, "model": "fisheye"},
    {"focal_px": 400, "barrel": 0.2},
]
CAMERAS = [
    replace(aimed_camera(f"cam{i + 1}", PLACES_M[i], np.array([2.5, 2, 1]), **LENSES[i]), delay_s=delay_s)
    for i, delay_s in enumerate([0.13, 0.0, 0.29, 0.05])
]
TAPE = Tape(HEIGHT_M, "cam1", "cam2", 5.0)


def roaming(time_s):
    crouch = np.clip(np.sin(0.5 * time_s) - 0.8, 0, None) / 0.2
    z = EAR_SHARE * HEIGHT_M + 0.02 * np.sin(11 * time_s) - 0.7 * crouch
    return np.column_stack([2.5 + 1.9 * np.sin(0.41 * time_s), 2 + 1.5 * np.sin(0.29 * time_s + 1), z])


def sightings(path, cameras=CAMERAS):
    """With a poster in each view, and a passer-by for five seconds."""
    rng, rows = np.random.default_rng(0), []
    for camera in cameras:
        time_s = np.arange(0, 90, 0.1) + rng.uniform(0, 0.1)
        passing_s = time_s[400:450]
        heads_m = [
            path(time_s - camera.delay_s),
            np.tile([2, 4, 1.5], (len(time_s), 1)),
            np.outer(passing_s - 40, [1, 0, 0]) + np.array([0, 1, 1.5]),
        ]
        heads_m = np.vstack(heads_m)
        rims_m = heads_m[:, None] + 0.12 * upright_axes(heads_m - camera.position_m)[:, :2]
        size_px = np.linalg.norm(camera.project(rims_m) - camera.project(heads_m)[:, None], axis=2).sum(
            axis=1
        )
        pixels = camera.project(heads_m) + rng.normal(0, 0.04, (len(heads_m), 2)) * size_px[:, None]
        table = np.column_stack(
            [np.r_[time_s, time_s, passing_s], pixels, size_px * rng.normal(1, 0.07, len(heads_m))]
        )
        table = table[camera.sees(heads_m) & (rng.random(len(table)) < 0.9)]
        rows.append(table[table[:, 0].argsort()])
    return rows


def calibrate(rows, tape=TAPE, lenses=()):
    unknown = [usual_camera(camera.name, 640, 480) for camera in CAMERAS[: len(rows)]]
    return calibrate_walk(unknown, rows, tape, {camera.name: camera for camera in lenses}).cameras


@pytest.mark.parametrize(
    ("count", "lenses"), [(4, ()), (4, CAMERAS[:2]), (2, CAMERAS)], ids=["no", "some", "all"]
)
def test_a_walk_gives_poses_lenses_and_delays_with_these_lenses_known(count, lenses):
    points_m = roaming(np.arange(0.0, 90.0, 3.0))
    for found, truth in zip(calibrate(sightings(roaming)[:count], lenses=lenses), CAMERAS, strict=False):
        assert np.linalg.norm(found.position_m - truth.position_m) < 0.1
        assert np.degrees(np.arccos((np.trace(found.rotation @ truth.rotation.T) - 1) / 2)) < 1.5
        assert found.delay_s == pytest.approx(truth.delay_s, abs=0.03)
        seen_m = points_m[truth.sees(points_m)]
        assert np.median(np.linalg.norm(found.project(seen_m) - truth.project(seen_m), axis=1)) < 4


def test_a_walk_finds_the_shape_of_each_cameras_pixels():
    def wide(camera):
        return replace(camera, height=360, matrix=camera.matrix - np.outer([0, 60, 0], [0, 0, 1]))

    views = [*map(wide, CAMERAS[:3]), CAMERAS[3]]
    sizes = [(640, 480), (480, 540), (704, 576), (704, 480)]
    truths = [view.resized(*size) for view, size in zip(views, sizes, strict=True)]
    unknown = [usual_camera(truth.name, truth.width, truth.height) for truth in truths]
    for found, truth in zip(
        calibrate_walk(unknown, sightings(roaming, truths), TAPE, {}).cameras, truths, strict=True
    ):
        assert found.pixel_aspect == pytest.approx(truth.pixel_aspect)
        assert np.linalg.norm(found.position_m - truth.position_m) < 0.1
        assert np.degrees(np.arccos((np.trace(found.rotation @ truth.rotation.T) - 1) / 2)) < 1.5


@pytest.mark.parametrize("aspect", [1, 4 / 3])
def test_the_walkers_feet_show_whether_all_cameras_are_squeezed(aspect):
    camera, heads_m = CAMERAS[0], roaming(np.arange(0.0, 90.0))
    rows = np.column_stack([heads_m[:, 0], camera.project(heads_m), heads_m[:, 0], heads_m[:, :2]])
    taller = np.diag([1, 1, aspect])  # the same pictures, of a room that is stretched about the walker's ears
    ears_m = np.array([0, 0, EAR_SHARE * HEIGHT_M])
    rows[:, 4:] = camera.project((heads_m * (1, 1, 0) - ears_m) @ taller + ears_m)
    assert stature([camera], [rows], ears_m[2]) == pytest.approx(aspect, abs=0.03)
    assert stature([camera], [rows[:5]], ears_m[2]) is None


def test_a_straight_line_is_refused():
    with pytest.raises(InputError, match="one straight line"):
        calibrate(sightings(lambda time_s: roaming(time_s) * (1, 0, 1) + (0, 2, 0)))


@pytest.mark.parametrize("seconds", [0, 8])
def test_a_camera_that_saw_too_little_is_named(seconds):
    rows = sightings(roaming)
    rows[2] = rows[2][rows[2][:, 0] < seconds]
    with pytest.raises(InputError, match='"cam3" saw too little'):
        calibrate(rows)


def test_a_camera_in_another_room_is_refused():
    rows = sightings(roaming)
    rows[3] = sightings(lambda time_s: roaming(1.3 * time_s + 17))[3]
    with pytest.raises(InputError, match='"cam4" disagrees'):
        calibrate(rows)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"height_m": 180}, "in metres"),
        ({"other": "cam9"}, "two of the cameras"),
        ({"distance_m": 6.4}, r"seem about [45]\.\d m apart"),
    ],
)
def test_a_wrong_measurement_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(sightings(roaming), TAPE._replace(**change))


def test_two_cameras_are_told_to_bring_their_lenses():
    with pytest.raises(InputError, match="Add a third"):
        calibrate(sightings(roaming)[:2])


def test_a_new_calibration_keeps_the_old_frame_even_if_a_camera_was_moved(tmp_path):
    write_cameras(tmp_path / "old.json", CAMERAS)
    rehung = moved(CAMERAS[:1], np.eye(3), np.array([1.0, 0.5, 0])) + CAMERAS[1:]
    new = Calibration(moved(rehung, rotation(130), np.array([3.0, -1, 0])), [""] * 4)
    for found, truth in zip(new.in_frame_of(tmp_path / "old.json").cameras, rehung, strict=True):
        assert found.project(roaming(np.arange(3.0))) == pytest.approx(truth.project(roaming(np.arange(3.0))))
    write_cameras(tmp_path / "old.json", moved(CAMERAS, np.eye(3), np.zeros(3), 1.5))
    assert "NEW" in new.in_frame_of(tmp_path / "old.json").remark
