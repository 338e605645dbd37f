import json
from dataclasses import replace

import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import read_cameras, write_cameras


@pytest.fixture
def path(tmp_path):
    write_cameras(tmp_path / "cameras.json", corner_cameras())
    return tmp_path / "cameras.json"


def edit(path, key, change):
    document = json.loads(path.read_text())
    camera = document["cameras"][1]
    camera[key] = np.asarray(change(np.array(camera.get(key)))).tolist()
    path.write_text(json.dumps(document))


def refusal(path):
    with pytest.raises(InputError) as error:
        read_cameras(path)
    assert str(error.value).startswith(f"{path}: ")
    assert "\n" not in str(error.value)
    return str(error.value)


def test_what_is_written_reads_back(path):
    plain, other = corner_cameras(2)
    cameras = [plain, replace(other, name="Küche", model="fisheye", distortion=np.full(4, 0.01), delay_s=0.3)]
    write_cameras(path, cameras)
    for read, written in zip(read_cameras(path), cameras, strict=True):
        np.testing.assert_equal(vars(read), vars(written))
    assert list(path.parent.iterdir()) == [path]


def test_every_real_calibration_loads(data):
    counts = {len(read_cameras(path)) for path in (data / "rooms").rglob("cameras.json")}
    assert counts == {4, 5}


def test_a_file_from_windows_and_opencv_loads(path):
    edit(path, "t", lambda t: t.reshape(3, 1))
    edit(path, "dist", lambda _: np.zeros((1, 4)))
    edit(path, "R", lambda rotation: rotation.round(3))
    edit(path, "model", lambda _: "Fisheye")
    path.write_text(path.read_text().replace(",", ",\r\n"), encoding="utf-8-sig")
    camera = read_cameras(path)[1]
    assert camera.model == "fisheye"
    assert camera.position_m == pytest.approx([5.0, 0.0, 2.4], abs=0.01)


@pytest.mark.parametrize(
    ("key", "change", "advice"),
    [
        ("R", lambda rotation: rotation * 1.1, "R is no rotation"),
        ("R", lambda rotation: rotation * [1, -1, 1], "mirror image"),
        ("R", lambda rotation: rotation * [1, -1, -1], "under the floor"),
        ("R", lambda rotation: rotation[:2], "R item 3: missing"),
        ("t", lambda t: t * 1000, "millimetres"),
        ("t", lambda t: t * np.nan, "finite"),
        ("K", np.transpose, "K is no camera matrix"),
        ("width", lambda _: 120, "centre outside the 120x240 picture"),
        ("height", lambda _: 100_000, "4096"),
        ("dist", lambda dist: dist[:3], "dist has 3 coefficients"),
        ("model", lambda _: "fisheye", "Give 4 for a fisheye lens"),
        ("delay", lambda _: 0.1, 'Did you mean "delay_s"?'),
    ],
)
def test_a_faulty_camera_is_named_with_its_fault(path, key, change, advice):
    edit(path, key, change)
    assert 'cameras "cam2"' in refusal(path)
    assert advice in refusal(path)


@pytest.mark.parametrize(
    ("names", "advice"),
    [("", "Give 1 to 8"), ("abcdefghi", "Give 1 to 8"), ("aa", 'two are named "a"'), ("ab", "same place")],
)
def test_cameras_that_make_no_rig_are_refused(path, names, advice):
    write_cameras(path, [replace(corner_cameras()[0], name=name) for name in names])
    assert advice in refusal(path)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "not valid JSON"),
        (b'{"cameras": [\n,]}', "line 2"),
        (b"[]", "should be a table with the keys: schema, cameras"),
        (b'{"schema": 2, "cameras": []}', "schema: should be 1"),
        ("{}".encode("utf-16"), "Save it as UTF-8"),
        pytest.param(b" " * 1_000_001, "limit of 1 MB", id="large"),
    ],
)
def test_a_file_that_is_no_calibration_is_refused(path, content, advice):
    path.write_bytes(content)
    assert advice in refusal(path)


def test_a_missing_file_or_folder_is_named(tmp_path):
    path = tmp_path / "nowhere" / "cameras.json"
    assert "No such file" in refusal(path)
    with pytest.raises(InputError, match="cannot be written"):
        write_cameras(path, corner_cameras())
