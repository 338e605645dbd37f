"""Whether `replay` on another platform is as accurate as it is here."""

import json
import shutil

import numpy as np
import pytest

from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.angles import wrap
from testbed.running import roomgaze

RECORDINGS = ("03", "07", "11")


def yaw_errors_deg(recording, output):
    """For each true head; NaN where no head was read within 0.25 m."""
    people = {state["frame"]: state["people"] for state in map(json.loads, output.splitlines())}
    truth = read_tracks(recording / "truth.csv")
    errors_deg = np.full(len(truth), np.nan)
    for row, frame in enumerate(truth.frame):
        for person in people[frame]:
            near = np.linalg.norm(person["position_m"] - truth.position_m[row]) < 0.25
            if near and person["yaw_deg"] is not None:
                errors_deg[row] = abs(wrap(person["yaw_deg"] - truth.yaw_deg[row]))
    return errors_deg


def assert_same_accuracy(data, tree, replay):
    """`replay(path)` gives the output for a recording at that path inside `tree`."""
    here, there = [], []
    for name in RECORDINGS:
        recording = shutil.copytree(data / "rooms/utrecht_stills" / name, tree / "srv" / name)
        here.extend(yaw_errors_deg(recording, roomgaze("replay", recording).stdout))
        there.extend(yaw_errors_deg(recording, replay(f"/srv/{name}")))
    for place, errors_deg in (("here", here), ("there", there)):
        found = np.isfinite(errors_deg).sum()
        print(f"{place}: {found} of {len(errors_deg)} heads, mean yaw error {np.nanmean(errors_deg):.2f} deg")
    assert np.isfinite(here).mean() > 0.5
    assert np.isfinite(there).sum() == np.isfinite(here).sum()
    assert np.nanmean(there) == pytest.approx(np.nanmean(here), abs=1.0)
