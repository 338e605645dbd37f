"""The detector and the whole pipeline on a recording, before and after quantization."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from roomgaze.perception.vision.detector import Detector
from roomgaze.perception.vision.models import Models
from roomgaze_tools.crops import head_px, in_view
from roomgaze_tools.evaluate.heads import bootstrap_interval, ratio
from roomgaze_tools.evaluate.inputs import load_trial
from roomgaze_tools.evaluate.table import score
from roomgaze_tools.verify.subject import View

ON_HEAD = 0.5  # a detection is a head's within this share of its size
BLOCK = 24  # pictures in a row are alike, so the interval draws them together


def compare_detections(forms: Mapping[str, Models], views: Iterable[View]) -> dict[str, Any]:
    """Recall is of the heads in view. A detection of a hidden head is not false."""
    found: dict[str, list[Any]] = {name: [] for name in forms}
    false, detectors = dict.fromkeys(forms, 0), {}
    for picture, camera, heads_m, *_ in views:
        for name, models in forms.items():
            if (name, camera) not in detectors:
                detectors[name, camera] = Detector(models.detect, camera)
            said = detectors[name, camera].heads(picture)
            apart_px = np.linalg.norm(
                said.center_px[said.score > 0.5, None] - camera.project(heads_m), axis=2
            )
            hits = apart_px < ON_HEAD * head_px(camera, heads_m)
            found[name].append(hits.any(axis=0)[in_view(camera, heads_m)].astype(float))
            false[name] += int((~hits.any(axis=1)).sum())
    pictures, heads = len(found["int8"]), sum(map(len, found["int8"]))
    lost = [
        before - after for before, after in zip(found["float"], found["int8"], strict=True) if len(before)
    ]
    return {
        "pictures": pictures,
        "heads": heads,
        "recall": {name: ratio(sum(each.sum() for each in found[name]), heads) for name in forms},
        "false_per_picture": {name: ratio(false[name], pictures) for name in forms},
        "recall_loss": ratio(sum(each.sum() for each in lost), heads),
        "recall_loss_interval": bootstrap_interval(
            [np.concatenate(lost[i : i + BLOCK]) for i in range(0, len(lost), BLOCK)]
        ),
    }


def compare_pipelines(forms: Mapping[str, Models], recording: Path) -> dict[str, Any]:
    """The figures of `evaluate`, for each form."""
    return {name: score([load_trial(recording, models=models)])["total"] for name, models in forms.items()}
