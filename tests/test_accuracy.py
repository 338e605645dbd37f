"""The shipped models on the real test sets, against the committed baseline.

After a real gain, write the baseline again: ROOMGAZE_NEW_BASELINE=1 scripts/test tests/test_accuracy.py
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from roomgaze import bundled
from roomgaze.perception.vision.models import Models
from roomgaze_tools.evaluate.inputs import load_trial
from roomgaze_tools.evaluate.photos import photo_errors
from roomgaze_tools.evaluate.table import score

BASELINE = Path(__file__).with_name("accuracy.json")
ROOMS = ["utrecht_stills/*", "utrecht_empty", "panoptic_table", "caliscope_desk", "pose2sim_single"]
# How much worse each figure may be, since int8 kernels differ between processors. Negative: more is better.
SLACK = {
    "found_share": -0.01,
    "ghosts_per_frame": 0.02,
    "id_switches": 0.1,
    "yaw_error_deg": 0.3,
    "pitch_error_deg": 0.3,
    "yaw_within_20_deg": -0.08,
    "focus": -0.02,
}


def assert_no_worse(name, figures):
    baseline = json.loads(BASELINE.read_text())
    figures = {
        key: round(float(value), 3) for key, value in figures.items() if key in SLACK and value is not None
    }
    if os.environ.get("ROOMGAZE_NEW_BASELINE"):
        baseline[name] = figures
        BASELINE.write_text(json.dumps(baseline, indent=2) + "\n")
    assert figures.keys() == baseline[name].keys()
    assert {
        key: value for key, value in figures.items() if (value - baseline[name][key]) / SLACK[key] > 1
    } == {}


@pytest.mark.parametrize("pattern", ROOMS)
def test_real_rooms(data, pattern):
    trials = [load_trial(folder) for folder in sorted((data / "rooms").glob(pattern)) if folder.is_dir()]
    assert_no_worse(pattern, score(trials)["total"]["heads"])


def test_two_athletes(data):
    """One of them flips for a few frames, and rounding decides how many. So a share replaces the mean."""
    figures = load_trial(data / "rooms/pose2sim_multi").heads.figures()
    assert_no_worse(
        "pose2sim_multi", figures | {"yaw_error_deg": None, "yaw_within_20_deg": figures["within_20_deg"]}
    )


@pytest.mark.parametrize("name", ["pointing04", "coco_heads360"])
def test_real_photos(data, name):
    yaw_deg, pitch_deg = np.nanmean(photo_errors(data, Models.load())[name][0], axis=0)
    assert_no_worse(name, {"yaw_error_deg": yaw_deg, "pitch_error_deg": pitch_deg})


def test_the_rendered_demo():
    total = score([load_trial(bundled.DEMO)])["total"]
    assert_no_worse("demo", total["heads"] | {"focus": total["focus"]["habit"]["accuracy"]})
