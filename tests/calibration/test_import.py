"""Real files from other tools, through the command."""

import json
import tomllib

import cv2
import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze.calibration.axes import AXES, in_room_frame
from roomgaze.calibration.formats import read_foreign
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import read_cameras
from roomgaze.geometry.camera import moved
from testbed.running import refusal, roomgaze


@pytest.fixture
def imported(data, tmp_path):
    def run(pattern, *options):
        files = sorted((data / "calibration").glob(pattern))
        result = roomgaze("calibrate", "import", *files, *options, "--out", tmp_path / "cameras.json")
        assert result.returncode == 0, result.stderr
        return read_cameras(tmp_path / "cameras.json")

    return run


def pixels(points, rotation, translation, matrix, distortion):
    """As the source tools do it."""
    arrays = (np.array(each, float) for each in (points, rotation, translation, matrix, distortion))
    return cv2.projectPoints(*arrays)[0][:, 0]


def test_pose2sim_is_the_rig_of_its_recording_at_twice_the_size(imported, data):
    for camera, halved in zip(
        imported("formats/pose2sim*"), read_cameras(data / "rooms/pose2sim_single/cameras.json"), strict=True
    ):
        assert camera.position_m == pytest.approx(halved.position_m, abs=1e-4)
        assert camera.project(np.array([-1.0, 0, 1])) / 2 == pytest.approx(
            halved.project(np.array([-1.0, 0, 1])), abs=1
        )


def test_opencv_files_in_millimetres_with_z_down_need_only_their_size(imported, data):
    expected = read_cameras(data / "calibration/utrecht/cameras_unrefined.json")
    for camera, other in zip(imported("utrecht/*.xml", "--size", "644x486"), expected, strict=True):
        assert camera.name == other.name
        assert camera.project(np.eye(3)) == pytest.approx(other.project(np.eye(3)), abs=1e-3)


def test_easymocap_projects_as_easymocap_does(imported, data):
    lens, pose = (
        cv2.FileStorage(str(data / f"calibration/formats/easymocap_{part}.yml"), 0)
        for part in ("intri", "extri")
    )
    points_m = np.eye(3) / 2
    for camera in imported("formats/easymocap*", "--only", "7, 11,25", "--size", "1920x1080"):
        parts = [
            file.getNode(f"{key}_{camera.name}").mat()
            for file, key in [(pose, "R"), (pose, "T"), (lens, "K"), (lens, "dist")]
        ]
        assert camera.project(points_m) == pytest.approx(pixels(points_m, *parts), abs=0.05)


def test_anipose_keeps_its_geometry_once_it_is_told_up_and_the_floor(imported, data):
    path = data / "calibration/formats/anipose_freemocap.toml"
    assert "--camera-height" in refusal("calibrate", "import", path)
    cameras = imported("formats/anipose*", "--up", "cameras", "--camera-height", "1.5")
    assert cameras[0].position_m[2] == pytest.approx(1.5)
    tables = [table for key, table in tomllib.loads(path.read_text()).items() if key != "metadata"]
    point_mm = np.array([[100.0, -200, 2500]])
    in_first_m = (point_mm / 1000) @ cv2.Rodrigues(np.array(tables[0]["rotation"]))[0].T
    point_m = (in_first_m - cameras[0].translation_m) @ cameras[0].rotation
    for camera, table in zip(cameras, tables, strict=True):
        parts = [table[key] for key in ("rotation", "translation", "matrix", "distortions")]
        assert camera.project(point_m) == pytest.approx(pixels(point_mm, *parts), abs=1e-3)


def test_a_lens_alone_is_saved_for_a_walk_and_spares_the_calibration(data, tmp_path):
    (tmp_path / "cameras.json").write_text("precious")
    result = roomgaze(
        "calibrate",
        "import",
        data / "calibration/formats/ros_camera_info.yaml",
        "--out",
        tmp_path / "cameras.json",
    )
    assert "calibrate walk --lenses" in result.stdout
    [lens] = read_foreign([tmp_path / "lenses.json"])
    assert (lens.has_pose, lens.camera(None).distortion[0]) == (False, -0.361976)
    assert (tmp_path / "cameras.json").read_text() == "precious"


def test_every_old_calibration_is_kept(imported, tmp_path):
    (tmp_path / "cameras.json").write_text("first")
    for _ in range(2):
        imported("formats/pose2sim*")
    assert (tmp_path / "cameras.old-1.json").read_text() == "first"
    assert json.loads((tmp_path / "cameras.old-2.json").read_text())["cameras"]


@pytest.mark.parametrize("up", AXES)
@pytest.mark.parametrize("per_metre", [1, 100, 1000])
def test_any_units_and_up_axis_are_recognised(up, per_metre):
    cameras = moved(corner_cameras(), np.eye(3), np.array([-2.0, -1.5, 0]))
    found = in_room_frame(moved(cameras, AXES[up].T, np.zeros(3), per_metre), None, None, None)
    assert [camera.position_m for camera in found] == pytest.approx(
        np.array([each.position_m for each in cameras])
    )


def test_units_that_could_be_two_things_name_the_option():
    with pytest.raises(InputError, match="--units cm or --units mm"):
        in_room_frame(moved(corner_cameras(), np.eye(3), np.zeros(3), 200), None, None, None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "- 1"),
        ("a.yaml", "k: ["),
        ("a.toml", "a = 1"),
        ("a.xml", "<opencv_storage>"),
        ("a.json", "[]"),
        ("a.yml", ""),
    ],
)
def test_a_file_of_something_else_is_named(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: no camera can be read"):
        read_foreign([tmp_path / name])
