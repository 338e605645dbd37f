import json

import numpy as np
import pytest

from roomgaze.commands.bench import STAGES, Timing
from testbed.running import refusal, roomgaze


def test_the_report_accounts_for_the_whole_tick():
    report = json.loads(roomgaze("bench", "--json").stdout)
    assert list(report["stages_ms"]) == list(STAGES)
    assert all(each > 0 for each in report["stages_ms"].values())
    assert 0 < report["tick_median_ms"] <= report["tick_p99_ms"]
    assert report["mean_people"] > 3
    assert report["peak_memory_mb"] > 50
    assert [each["cameras"] for each in report["capacity"]] == [2, 4, 6, 8]


def test_an_installers_own_recording_is_timed_in_words(data, tmp_path):
    text = roomgaze("bench", data / "rooms/caliscope_desk").stdout
    assert "4 cameras and 1.0 people" in text
    assert "8 cameras: " in text
    assert "too short" in refusal("bench", data / "rooms/utrecht_empty")
    (tmp_path / "far.toml").write_text('[room]\nname = "far"\noutline_m = [[50, 50], [51, 50], [51, 51]]')
    assert "shows nobody" in refusal("bench", data / "rooms/caliscope_desk", "--room", tmp_path / "far.toml")


@pytest.mark.parametrize(
    ("slowness", "cores", "people"),
    [(1, 2, [12, 12]), (4, 4, [6, 5]), (4, 1, [4, 1]), (20, 4, [0, 0])],
)
def test_a_slower_hub_holds_fewer_people(slowness, cores, people):
    """Four people in four views cost 2 ms to decode, 1 to find, 3 to crop and pose, and 1.5 besides."""
    timing = Timing(4, slowness * np.array([[2, 1, 1, 2, 0.5, 0.5, 0.5]]), np.array([4]), 0.0)
    assert [timing.capacity(cameras, cores) for cameras in (4, 8)] == people
