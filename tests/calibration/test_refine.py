import numpy as np

from roomgaze.files.cameras import read_cameras
from testbed.running import refusal, roomgaze


def test_a_real_fault_is_repaired_from_ordinary_footage(data, tmp_path):
    faulty, recordings = (
        data / "calibration/utrecht/cameras_unrefined.json",
        sorted(data.glob("rooms/utrecht_stills/*/")),
    )
    result = roomgaze("calibrate", "refine", "--cameras", faulty, "--out", tmp_path / "out.json", *recordings)
    assert result.returncode == 0, result.stderr
    for found, truth in zip(
        read_cameras(tmp_path / "out.json"), read_cameras(recordings[0] / "cameras.json"), strict=True
    ):
        assert np.degrees(np.arccos((np.trace(found.rotation @ truth.rotation.T) - 1) / 2)) < 1.5


def test_too_few_heads_are_refused_and_nothing_is_written(data, tmp_path):
    faulty = data / "calibration/utrecht/cameras_unrefined.json"
    for recording in ("utrecht_empty", "utrecht_stills/07"):
        line = refusal(
            "calibrate",
            "refine",
            "--cameras",
            faulty,
            "--out",
            tmp_path / "out.json",
            data / "rooms" / recording,
        )
        assert "Record people who move about" in line
    assert not list(tmp_path.iterdir())
