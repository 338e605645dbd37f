"""The shipped models pass, and each kind of bad model fails with its own cause."""

import copy
import json
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.perception.vision import tflite
from roomgaze_tools.conversion.calibration import at_any_height, calibration_inputs
from roomgaze_tools.conversion.export import to_float, to_int8
from roomgaze_tools.conversion.folder import add_network, convert
from roomgaze_tools.conversion.source import Source
from roomgaze_tools.crops import read_crops, write_crops
from roomgaze_tools.train.checkpoint import Checkpoint
from roomgaze_tools.verify import subject, summary
from roomgaze_tools.verify.limits import Limits
from roomgaze_tools.verify.subject import HELD_OUT, Data, Subject
from roomgaze_tools.verify.verdict import verify

LIMITS = Limits()


def test_the_shipped_models_pass(tmp_path):
    tools = Path(sys.executable).with_name("roomgaze-tools")
    run = subprocess.run([tools, "verify"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "worst layer" in run.stdout
    report = json.loads((tmp_path / "verify.json").read_text())
    assert report["angles"]["float_from_torch_deg"] < 0.01
    assert report["angles"]["groups"].keys() >= {"view", "head size", "skin", "hair", "light"}
    assert report["networks"]["pose"]["multiply_adds"] == pytest.approx(17.1e6, rel=0.01)
    assert report["spares"].keys() == {"voit2006", "fitzpatrick"}
    assert "http" not in (tmp_path / "verify.html").read_text()


@pytest.fixture(scope="module")
def small_data(tmp_path_factory):
    """A few crops, and the demo's first second."""
    folder = tmp_path_factory.mktemp("data")
    write_crops([crop._replace(groups={"<b>": "{{ x }}"}) for crop in read_crops(HELD_OUT)[::8]], folder)
    for path in bundled.DEMO.iterdir():
        if path.suffix == ".mp4":
            cut = ["ffmpeg", "-v", "error", "-i", path, "-t", "1", "-c", "copy", folder / path.name]
            subprocess.run(cut, check=True)
        else:
            shutil.copyfile(path, folder / path.name)
    rows = (folder / "truth.csv").read_text().splitlines()
    (folder / "truth.csv").write_text("\n".join(rows[:30]))
    return Data(folder)


@cache
def shipped(name):
    return Subject.load(bundled.MODELS, name, [])


def black(network, exact):
    return to_int8(exact, at_any_height("pose", np.zeros((8, 48, 48, 3), np.uint8)))


def clipped(network, exact):
    return to_int8(exact, calibration_inputs("pose").clip(-0.7, 0.7))


def swapped(network, exact):
    network[0][0].weight.data = network[0][0].weight.data[:, [2, 1, 0, 3]]
    return to_int8(to_float(network, calibration_inputs("pose")[0]), calibration_inputs("pose"))


def other(network, exact):
    """As a checkpoint from a little later in the same run."""
    torch.manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.15 * weight.std() * torch.randn_like(weight)
    return to_int8(to_float(network, calibration_inputs("pose")[0]), calibration_inputs("pose"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (black, "black_calibration"),
        (swapped, "swapped_channels"),
        (clipped, "clipped_ranges"),
        (other, "other_checkpoint"),
    ],
)
def test_a_bad_model_fails_with_its_cause(small_data, tmp_path, monkeypatch, spoil, cause):
    folder, good = shutil.copytree(bundled.MODELS, tmp_path / "models"), shipped("pose")
    add_network(folder, good.source, spoil(copy.deepcopy(good.source.network), good.float_model.content))
    floats = {type(each.source.network): each.float_model.content for each in (good, shipped("detector"))}
    monkeypatch.setattr(subject, "to_float", lambda network, _: floats[type(network)])  # saves time
    report = verify(folder, small_data, LIMITS)
    assert (report["passed"], report["failures"][0]["code"]) == (False, cause)
    assert f"FAILED: {report['failures'][0]['text']}" in summary.summary(report)
    assert "&lt;b&gt;" in summary.page(report, "bad")


def test_a_faithful_model_of_a_network_that_was_trained_on_rgb_fails_too(small_data, tmp_path, monkeypatch):
    folder, saved = (
        shutil.copytree(bundled.MODELS, tmp_path / "models"),
        Checkpoint.load(bundled.MODELS / "pose.pt"),
    )
    saved.weights["0.0.weight"] = saved.weights["0.0.weight"][:, [2, 1, 0, 3]]
    saved.save(tmp_path / "rgb.pt")
    convert([Source.load(tmp_path / "rgb.pt")], folder)
    monkeypatch.setitem(tflite.PACKAGES, "LiteRT again", "ai_edge_litert")
    report = verify(folder, small_data, LIMITS)
    assert report["failures"][0]["code"] == "swapped_channels"
    assert report["angles"]["between_runtimes_deg"] == 0


def test_a_checkpoint_that_was_replaced_is_refused(tmp_path):
    folder = shutil.copytree(bundled.MODELS, tmp_path / "models")
    shutil.copyfile(folder / "detector.pt", folder / "pose.pt")
    assert Source.load(folder / "pose.pt").contract == "detector"
    with pytest.raises(InputError, match="another checkpoint"):
        Subject.load(folder, "pose", [])


def test_crops_come_from_a_recording_or_from_a_spreadsheet(data, tmp_path):
    assert len(Data(data / "rooms/utrecht_stills/07").crops) in range(12, 17)
    cv2.imwrite(str(tmp_path / "a b.png"), np.full((90, 90, 3), 99, np.uint8))
    (tmp_path / "labels.csv").write_text("My heads\nFile;Yaw_Deg;group_cap\n\na b.png;350,5;red\n")
    [crop] = Data(tmp_path).crops
    assert (crop.picture.shape, crop.yaw_deg, crop.groups) == ((48, 48, 3), -9.5, {"cap": "red"})
    (tmp_path / "labels.csv").write_text("file,yaw_deg\ngone.png,0\n")
    with pytest.raises(InputError, match=r"line 2: gone\.png: No such file"):
        read_crops(tmp_path)
