"""`convert` with an engineer's own network, which is small and so converts quickly."""

import os
import shutil

import cv2
import numpy as np
import pytest
import torch

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Manifest, Models
from roomgaze_tools.conversion.calibration import SHEETS, calibration_inputs
from roomgaze_tools.conversion.export import infer, snr_db
from roomgaze_tools.conversion.folder import convert
from roomgaze_tools.conversion.source import Source
from roomgaze_tools.networks import answer
from roomgaze_tools.verify.subject import Subject

MODULE = """
import torch
from torch import nn

def small():
    return nn.Sequential(nn.Conv2d(4, 8, 8, 8, bias=False), nn.ReLU(), nn.Conv2d(8, 40, 6, bias=False))

class Sine(nn.Module):
    def forward(self, x):
        return torch.sin(x)

def floating():
    return small().append(Sine())

def pyramid():
    return nn.Sequential(nn.Conv2d(3, 8, 32, 32), nn.ReLU(), nn.Upsample(scale_factor=2), nn.Conv2d(8, 16, 1))

def misfit():
    return nn.Conv2d(4, 40, 3)
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """Loads a factory of the module above, with fresh weights, as from the engineer's folder."""
    (tmp_path / "mine.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)

    def load(factory):
        exec(MODULE, names := {})
        torch.manual_seed(0)
        torch.save(names[factory]().state_dict(), tmp_path / "mine.pt")
        return Source.load(tmp_path / "mine.pt", f"mine:{factory}")

    return load


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_own_network_gets_a_whole_folder_and_is_imported_only_when_named(own, tmp_path):
    (pictures := tmp_path / "pictures").mkdir()
    for number, row in enumerate(np.split(cv2.imread(str(SHEETS / "pose.jpg"))[:, :48], 20)):
        cv2.imwrite(str(pictures / f"{number}.PNG"), row)
    source, inputs = own("small"), calibration_inputs("pose")[:50]
    convert([source], tmp_path / "out", pictures)

    assert snr_db(answer(source.network, inputs), infer(Models.load(tmp_path / "out").yaw, inputs)) > 20
    assert Manifest.read(tmp_path / "out").networks["pose"].recipe == {
        "network": "mine:small",
        "calibration": "pictures",
    }
    assert Manifest.read(tmp_path / "out").networks["pose"].outputs == ["head"]
    with pytest.raises(InputError, match="add --network mine:small"):
        Subject.load(tmp_path / "out", "pose", factories=[])


def test_a_detector_that_upsamples_runs_at_any_size(own, tmp_path):
    source, inputs = own("pyramid"), calibration_inputs("detector")[:2, :96, :224]
    convert([source], tmp_path / "out")
    assert snr_db(answer(source.network, inputs), infer(Models.load(tmp_path / "out").detect, inputs)) > 20


@pytest.mark.parametrize(
    ("factory", "black", "cause"), [("floating", False, "left in float"), ("small", True, "black or flat")]
)
def test_a_broken_result_leaves_the_folder_as_it_was(own, tmp_path, factory, black, cause):
    folder = shutil.copytree(bundled.MODELS, tmp_path / "work" / "models")
    before = contents(folder)
    for number in range(8):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.zeros((48, 48, 3), np.uint8))
    with pytest.raises(InputError, match=cause):
        convert([own(factory)], folder, tmp_path if black else None)
    assert contents(folder) == before
    assert list(folder.parent.iterdir()) == [folder]


def test_a_network_that_int8_turns_to_noise_is_refused(own, tmp_path):
    source = own("small")
    source.network[0].weight.data[0] *= 1e4  # one channel takes the whole range, and is then not used
    source.network[2].weight.data[:, 0] = 0
    with pytest.raises(InputError, match="too much noise"):
        convert([source], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_mistakes_in_an_own_network_are_named(own, tmp_path):
    with pytest.raises(InputError, match=r"meets no contract.*\(n, 4, 48, 48\) to \(n, 40 or 42, 1, 1\)"):
        own("misfit")
    with pytest.raises(InputError, match="not the weights of mine:small"):
        Source.load(tmp_path / "mine.pt", "mine:small")
    with pytest.raises(InputError, match="No module named 'yours'"):
        Source.load(tmp_path / "mine.pt", "yours:small")
    with pytest.raises(InputError, match="add --network"):
        Source.load(tmp_path / "mine.pt")
    with pytest.raises(InputError, match="is no model folder"):
        convert([own("small")], tmp_path)


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("kind", ["missing", "empty", "text", "other tensors", "code"])
def test_a_bad_checkpoint_is_refused_and_runs_no_code(tmp_path, kind):
    path = tmp_path / "bad.pt"
    if kind in ("empty", "text"):
        path.write_text("weights\n" * (kind == "text"))
    elif kind != "missing":
        torch.save({"weights": RunsCode(tmp_path / "ran") if kind == "code" else torch.zeros(3)}, path)
    with pytest.raises(InputError, match=r"bad\.pt: .*roomgaze-tools train"):
        Source.load(path)
    assert not (tmp_path / "ran").exists()
