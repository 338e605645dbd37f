"""What users stored with the first release still opens."""

import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from roomgaze.capture.recording import Recording
from roomgaze.commands.replay import replay_recording
from roomgaze.config import read_live_room, read_room, topic_id
from roomgaze.files.cameras import read_cameras
from roomgaze.files.state_store import StateStore, state_folder
from roomgaze.files.tracks import read_tracks
from scripted import ScriptedHub
from testbed.running import roomgaze

DEMO = "edge/roomgaze/bundled/demo"


@pytest.mark.parametrize("name", ["lounge.toml", "meeting-room.toml"])
def test_its_example_rooms_are_ready_to_run(name, stored, released, tmp_path):
    shutil.copy(released / DEMO / "cameras.json", tmp_path)
    for secret in ("broker-password", "camera-password"):
        (tmp_path / secret).write_text("secret\n")
    shutil.copy(stored / name, tmp_path)
    room = read_live_room(tmp_path / name)
    assert [camera.name for camera in room.calibrated_cameras()] == ["cam1", "cam2", "cam3", "cam4"]
    assert room.targets


def test_its_room_files_mean_what_they_did(stored):
    lounge, paper = read_room(stored / "lounge.toml"), read_room(stored / "voit2006.toml")
    assert list(map(topic_id, lounge.targets)) == ["tv", "door", "coffee-table", "reading-lamp"]
    assert lounge.floor.contains(np.array([[2.0, 2.0], [4.8, 3.2], [6.0, 2.0]])).tolist() == [
        True,
        False,
        False,
    ]
    assert (paper.networks.yaw, paper.fusion.views, paper.attention.model) == ("voit2006", "mean", "paper")


def test_its_calibration_puts_the_cameras_where_it_did(stored):
    cameras = read_cameras(stored / "recording" / "cameras.json")
    assert np.array([each.position_m for each in cameras]) == pytest.approx(
        np.array([[0, 0, 2.4], [5, 0, 2.4]])
    )
    assert cameras[0].project(np.array([2.5, 2.0, 1.2])) == pytest.approx([159.5, 119.5])


def test_its_recording_replays_at_the_times_of_arrival(stored):
    result = roomgaze("replay", stored / "recording", "--room", stored / "voit2006.toml")
    states = [json.loads(line) for line in result.stdout.splitlines()]
    assert [state["time_s"] for state in states] == pytest.approx(0.08 + 0.2 * np.arange(10), abs=0.02)
    assert {state["sensing"] for state in states} == {"blind"}  # its pictures are one flat grey


def test_its_state_folder_keeps_privacy_on_and_clears_what_was_announced(
    stored, tmp_path, broker, subscriber
):
    folder = shutil.copytree(stored / "state", tmp_path / "state")
    assert StateStore(folder).notes.proven == ["cam1 320x240", "cam2 320x240"]
    subscriber.say("target/door/viewers", "1", retain=True)
    with ScriptedHub(broker.port, folder=folder) as hub:
        subscriber.wait_until("status", "online")
        assert (subscriber.heard("sensing"), hub.cameras_open) == (["privacy"], False)
    assert "target/door/viewers" not in subscriber.retained()


def test_its_state_folder_is_looked_for_in_the_same_place(monkeypatch):
    monkeypatch.delenv("STATE_DIRECTORY")
    monkeypatch.setenv("XDG_STATE_HOME", "/state")
    assert state_folder(Path("/etc/roomgaze/room.toml")) == Path("/var/lib/roomgaze")
    assert state_folder(Path("/rooms/lounge.toml")) == Path("/state/roomgaze/lounge-463a9f1f")


def test_its_model_folder_finds_the_people_of_its_demo(released):
    path = released / DEMO / "own-models.toml"
    path.write_text('[room]\nname = "Demo"\nmodels = "../../../../models"\n')
    room, truth = read_room(path), read_tracks(released / DEMO / "truth.csv")
    assert room.models_folder.resolve() == (released / "models").resolve()
    *_, last = itertools.islice(replay_recording(Recording(released / DEMO), room), 120)
    true_m, found_m = truth.position_m[truth.frame == last.frame], last.state.people.position_m
    assert len(found_m) == len(true_m) == 4
    assert np.linalg.norm(true_m[:, None] - found_m, axis=2).min(axis=1).max() < 0.25


@pytest.mark.parametrize(
    ("name", "contract"),
    [("detector", "detector"), ("pose", "pose"), ("voit2006", "yaw"), ("fitzpatrick", "turn")],
)
def test_its_checkpoints_load_for_conversion(released, name, contract):
    from roomgaze_tools.conversion.source import Source  # with torch, which the other tests do not need

    assert Source.load(released / "models" / f"{name}.pt").contract == contract
