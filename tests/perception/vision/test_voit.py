"""The system of 2006, through the same code as the default."""

import json
from pathlib import Path

import numpy as np

from roomgaze import bundled
from roomgaze.perception.vision.voit import voit_input
from roomgaze_tools.evaluate.inputs import load_trial
from roomgaze_tools.evaluate.table import score
from testbed.running import roomgaze, started, stream_room

ROOM = Path(__file__).parents[3] / "firmware_config/voit2006.toml"


def test_the_input_is_a_stretched_picture_and_its_edges():
    crop = np.full((1, 48, 48, 3), 100, np.uint8)
    crop[:, :, 24:] = 110
    grey, edges = voit_input(crop)[0, 5].T
    assert grey.round(4).tolist() == [-1] * 16 + [1] * 16
    assert np.flatnonzero(edges).tolist() == [15, 16]


def test_it_follows_the_same_heads_as_the_default_and_reads_their_yaw_otherwise(data):
    def people(*options):
        return json.loads(
            roomgaze("replay", data / "rooms/utrecht_stills/07", *options).stdout.splitlines()[-1]
        )["people"]

    old, new = people("--room", ROOM), people()
    assert len(old) == 4
    assert [each["position_m"] for each in old] == [each["position_m"] for each in new]
    assert [each["yaw_deg"] for each in old] != [each["yaw_deg"] for each in new]
    assert all(a["yaw_sigma_deg"] > b["yaw_sigma_deg"] for a, b in zip(old, new, strict=True))


def test_it_is_within_thirty_degrees_in_a_real_room(data):
    trials = [load_trial(folder, ROOM) for folder in sorted((data / "rooms/utrecht_stills").glob("??"))]
    assert score(trials)["total"]["heads"]["yaw_error_deg"] < 30


def test_its_settings_work_in_a_live_room_file(rtsp, broker, subscriber, tmp_path):
    room, text = stream_room(bundled.DEMO, rtsp, broker, tmp_path), ROOM.read_text()
    room.write_text(room.read_text() + text[text.index("[networks]") :])
    with started("run", room):
        subscriber.wait_until("people", "4")
    assert subscriber.events("focus_started")
