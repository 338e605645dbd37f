import json
import subprocess
from importlib.metadata import version
from pathlib import Path

import cv2
import pytest

from rigs import write_recording, write_video
from testbed.running import ROOMGAZE, refusal, roomgaze, started

ROOM = """
room.name = "客厅"
target = [{name = "Fernseher Süd", shape = "point", center_m = [0, 2, 1.2]}]
zone = [{name = "Sofa", outline_m = [[2.5, 1], [3.5, 1], [3.5, 3], [2.5, 3]]}]
"""


def write_tracks(folder, seconds, fps):
    """One person who looks along -x."""
    rows = [f"{frame},{frame / fps:.3f},ann,3,2,1.2,180," for frame in range(seconds * fps)]
    (folder / "evening.csv").write_text("\n".join(["frame,time_s,person,x,y,z,yaw_deg,pitch_deg", *rows]))
    return folder / "evening.csv"


def replay(*arguments):
    result = roomgaze("replay", *arguments)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def video_shape(path):
    video = cv2.VideoCapture(str(path))
    return video.get(cv2.CAP_PROP_FRAME_COUNT), *video.read()[1].shape[:2]


def test_the_version_is_shown():
    assert roomgaze("--version").stdout == f"roomgaze {version('roomgaze')}\n"


def test_tracks_are_thinned_and_meet_the_rooms_targets_and_zones(tmp_path):
    (tmp_path / "room.toml").write_text(ROOM, encoding="utf-8")
    lines = replay(write_tracks(tmp_path, seconds=3, fps=30), "--room", tmp_path / "room.toml")
    assert [line["frame"] for line in lines] == list(range(0, 90, 2))
    assert lines[-1]["room"] == "客厅"
    assert lines[-1]["people"][0]["pitch_deg"] is None
    events = [(event["event_type"], event.get("target")) for line in lines for event in line["events"]]
    assert events == [("person_entered", None), ("zone_entered", None), ("focus_started", "Fernseher Süd")]
    assert {each["zone"] for line in lines for each in line["people"] + line["events"]} == {"Sofa"}


def test_slow_tracks_give_a_floor_plan_in_real_time(tmp_path):
    lines = replay(write_tracks(tmp_path, seconds=2, fps=5), "--video", tmp_path / "out.mp4")
    assert [line["room"] for line in lines] == ["evening"] * 10
    assert video_shape(tmp_path / "out.mp4") == (28, 720, 720)


def test_a_recording_gives_a_line_and_a_picture_for_each_frame(tmp_path):
    lines = replay(write_recording(tmp_path / "den", count=4), "--video", tmp_path / "out.mp4")
    assert len(lines) == 15
    nobody = {"sensing": "ok", "people": [], "events": []}
    assert lines[3] == {"schema": 1, "room": "den", "time_s": 0.2, "frame": 3, **nobody}
    assert video_shape(tmp_path / "out.mp4") == (15, 720, 1680)


@pytest.mark.parametrize(
    ("outline_m", "sensing"),
    [([[0, 0], [5, 0], [5, 4], [0, 4]], "ok"), ([[0, 0], [1.2, 0], [1.2, 1.2], [0, 1.2]], "blind")],
    ids=["the whole room", "the corner under it"],
)
def test_the_last_video_left_suffices_only_if_it_shows_most_of_the_outline(tmp_path, outline_m, sensing):
    write_video(write_recording(tmp_path, count=3) / "cam1.mp4", seconds=4)
    (tmp_path / "room.toml").write_text(f'[room]\nname = "den"\noutline_m = {outline_m}\n')
    lines = replay(tmp_path, "--room", tmp_path / "room.toml")
    assert (lines[0]["sensing"], lines[-1]["sensing"]) == ("ok", sensing)


def test_the_room_file_may_name_another_calibration(tmp_path):
    recording = write_recording(tmp_path / "den")
    (recording / "cameras.json").rename(tmp_path / "refined.json")
    (tmp_path / "room.toml").write_text('room = {name = "den", calibration = "refined.json"}')
    assert "cameras.json: cannot be read" in refusal("replay", recording)
    assert len(replay(recording, "--room", tmp_path / "room.toml")) == 15


def test_missing_models_are_refused(tmp_path):
    (tmp_path / "room.toml").write_text('room = {name = "den", models = "nowhere"}')
    line = refusal("replay", write_recording(tmp_path), "--room", tmp_path / "room.toml")
    assert line.startswith(str(tmp_path / "nowhere"))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("nowhere/out.mp4", "cannot be written"),
        ("out.gif", "ends in .mp4"),
        ("cam1.mp4", "part of the recording"),
    ],
)
def test_a_bad_place_for_the_video_is_refused(tmp_path, name, advice):
    assert advice in refusal("replay", write_recording(tmp_path), "--video", tmp_path / name)


def test_a_missing_input_is_named(tmp_path):
    assert refusal("replay", tmp_path / "den").startswith(f"{tmp_path / 'den'}: no such file or folder")


def test_a_closed_pipe_ends_replay_quietly(tmp_path):
    with started("replay", write_tracks(tmp_path, seconds=600, fps=15)) as process:
        assert json.loads(process.stdout.readline())["frame"] == 0
        process.stdout.close()
        assert process.stderr.read() == ""


def test_a_full_disk_is_named(tmp_path):
    with Path("/dev/full").open("w") as full:
        command = [ROOMGAZE, "replay", write_tracks(tmp_path, seconds=1, fps=15)]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode != 0
    assert result.stderr.startswith("output: the disk is full.")
    assert "Traceback" not in result.stderr


def test_a_video_that_does_not_fit_on_the_disk_is_an_error(tmp_path):
    command = ["prlimit", "--fsize=3000", ROOMGAZE, "replay", write_tracks(tmp_path, seconds=2, fps=5)]
    result = subprocess.run([*command, "--video", tmp_path / "out.mp4"], capture_output=True, text=True)
    assert (result.returncode, "Make room" in result.stderr) == (1, True)
