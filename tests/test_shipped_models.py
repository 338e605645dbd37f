"""The bundled networks on the bundled recording. These need only the hub, so they run under both runtimes."""

import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from roomgaze import bundled
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.angles import wrap


def replay(prelude=""):
    command = [
        sys.executable,
        "-c",
        f"{prelude}\nfrom roomgaze.cli import main; main()",
        "replay",
        bundled.DEMO,
    ]
    run = subprocess.run(
        [*command, "--room", bundled.DEMO / "room.toml"], capture_output=True, text=True, check=True
    )
    return [json.loads(line) for line in run.stdout.splitlines()], run.stderr


def angles_by_head(states):
    """Yaw and pitch for each row of the truth: NaN where nobody was found within 0.25 m."""
    truth = read_tracks(bundled.DEMO / "truth.csv")
    angles = np.full((len(truth), 2), np.nan)
    for row, (frame, position) in enumerate(zip(truth.frame, truth.position_m, strict=True)):
        for person in states[frame]["people"]:
            if np.linalg.norm(person["position_m"] - position) < 0.25:
                angles[row] = person["yaw_deg"], person["pitch_deg"]
    return angles, np.column_stack([truth.yaw_deg, truth.pitch_deg])


@pytest.fixture(scope="module")
def replayed():
    return replay()


def test_the_log_names_the_runtime(replayed):
    assert ("tflite-runtime" if find_spec("tflite_runtime") else "run on LiteRT") in replayed[1]


def test_heads_are_found_and_oriented(replayed):
    angles, truth = angles_by_head(replayed[0])
    yaw_error, pitch_error = np.nanmean(np.abs(wrap(angles - truth)), axis=0)
    assert np.isfinite(angles[:, 0]).mean() > 0.95
    assert yaw_error < 6
    assert pitch_error < 8


def test_each_of_the_four_enters_once_and_leaves(replayed):
    events = [event["event_type"] for state in replayed[0] for event in state["events"]]
    assert events.count("person_entered") == events.count("person_left") == 4


@pytest.mark.skipif(not find_spec("tflite_runtime"), reason="needs the extra `tflite`")
def test_both_runtimes_give_the_same_angles():
    """With every view read at every tick, since rounding also changes whose turn it is."""
    every_view = "from roomgaze.perception import reader; reader.RENEW_S = 0"
    states, log = replay(f"import sys; sys.modules['tflite_runtime'] = None; {every_view}")
    assert "run on LiteRT" in log
    apart = np.abs(wrap(angles_by_head(states)[0] - angles_by_head(replay(every_view)[0])[0]))
    print("mean yaw and pitch between the runtimes:", np.nanmean(apart, axis=0))
    assert np.isfinite(apart).mean() > 0.9
    assert np.nanmean(apart, axis=0).max() < 1
