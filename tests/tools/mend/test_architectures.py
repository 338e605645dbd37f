"""The architectures of MobileNetV3-small and ResNet-18, untrained, go through `convert` and run on a hub."""

import numpy as np
import pytest
import torch

import architectures
from roomgaze.geometry.angles import wrap
from roomgaze.perception.vision.declaration import Declaration
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import estimate_poses
from roomgaze_tools.conversion.rehearsal import FOLDER as TRAINING_CROPS
from roomgaze_tools.conversion.source import InTorch, Source
from roomgaze_tools.crops import read_crops, write_crops
from roomgaze_tools.mend.convert import convert
from roomgaze_tools.verify.data import Data
from roomgaze_tools.verify.limits import Limits
from roomgaze_tools.verify.rooms import Replay

IMAGENET = {"channels": "rgb", "mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
DECLARATION = Declaration.model_validate({"input": {"size_px": 64, **IMAGENET}, "yaw": {"form": "sin_cos"}})
UNTRAINED = Limits(max_yaw_loss_deg=None, min_snr_db=15)  # its error against the labels means nothing


@pytest.mark.full
@pytest.mark.parametrize(("factory", "slow"), [("resnet18", ["maxpool"]), ("mobilenet_v3_small", [])])
def test_it_fills_the_yaw_role_in_full_int8_and_says_what_torch_says(factory, slow, clip, tmp_path):
    torch.manual_seed(0)
    torch.save(getattr(architectures, factory)().state_dict(), tmp_path / "mine.pt")
    write_crops(read_crops(TRAINING_CROPS)[::40], tmp_path)
    source = Source.load(tmp_path / "mine.pt", f"architectures:{factory}", DECLARATION)

    report = convert([source], tmp_path / "out", data=tmp_path, limits=UNTRAINED, skipped=["tuning"])
    assert not report.failures
    assert all(layer in warning for layer, warning in zip(slow, report.warnings, strict=True))
    models = Models.load(tmp_path / "out")
    pictures = np.array([crop.picture for crop in Data(tmp_path).crops(source.framing)])
    said, wanted = (
        estimate_poses(each, pictures, np.zeros(len(pictures))) for each in (models.yaw, InTorch(source))
    )
    assert np.abs(wrap(said.mean_yaw_deg - wanted.mean_yaw_deg)).mean() < 3
    assert Replay({"int8": models}, Data(clip)).scores()["int8"]["found"].values.mean() > 85
