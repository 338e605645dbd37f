"""The networks of a folder that fill no role in its manifest, such as the two papers'."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from roomgaze import bundled
from roomgaze.perception.vision.models import Manifest
from roomgaze_tools.crops import Crop, read_crops
from roomgaze_tools.label.turns import nearest_turn
from roomgaze_tools.verify.angles import compare_angles, inputs_of, owners_of, paired
from roomgaze_tools.verify.subject import Subject, in_batches

HELD_OUT_TURNS = Path(__file__).parent / "held_out_turns"


def spare_names(folder: Path) -> list[str]:
    """In any other folder than the shipped one, copies of the shipped networks are left out."""
    manifest = Manifest.read(folder)
    proven = {} if folder.samefile(bundled.MODELS) else Manifest.read(bundled.MODELS).networks
    roles = manifest.roles.model_dump().values()
    return [
        name
        for name, entry in manifest.networks.items()
        if name not in roles and entry != proven.get(name) and entry.contract != "detector"
    ]


def crops_for(subject: Subject, crops: Sequence[Crop]) -> Sequence[Crop]:
    """Heads that face any way are no test of four turns from the front."""
    return read_crops(HELD_OUT_TURNS) if subject.contract == "turn" else crops


def compare_spare(subject: Subject, crops: Sequence[Crop]) -> dict[str, Any]:
    """Its error in each form: degrees of yaw, or the percent of turns that it gets wrong."""
    if subject.contract != "turn":
        return {"unit": "°", "crops": len(crops), "error": compare_angles(subject, crops)["yaw"]}
    inputs, truth = inputs_of(subject, crops), nearest_turn(np.array([crop[1:3] for crop in crops]))
    wrong = {
        name: 100.0 * (in_batches(form, inputs).argmax(axis=3).ravel() != truth)
        for name, form in subject.forms.items()
    }
    return {"unit": "%", "crops": len(crops), "error": paired(wrong, owners_of(crops))}
