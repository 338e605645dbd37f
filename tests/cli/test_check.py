import json

import numpy as np

from certificates import tls_broker
from rigs import corner_cameras, pattern, unplugged_room, write_recording, write_video
from roomgaze.calibration.result import Calibration
from roomgaze.capture.fingerprint import fingerprint_of
from roomgaze.config import read_room
from roomgaze.core.thumbnail import thumbnail
from roomgaze.hub.check import check_broker
from testbed.running import roomgaze, stream_room, write_room
from testbed.servers import PASSWORD, Broker, free_port
from webcam import Webcam


def failures(room):
    result = roomgaze("check", room, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (1, False)
    assert "s3cret" not in result.stdout + result.stderr
    return [(each["check"], each["message"]) for each in report["checks"] if not each["ok"]]


def test_a_good_room_passes_and_leaves_nothing_behind(tmp_path, rtsp, broker, subscriber, state_folder):
    result = roomgaze("check", stream_room(write_recording(tmp_path), rtsp, broker, tmp_path))
    lines = result.stdout.splitlines()
    assert (result.returncode, [line.split()[0] for line in lines]) == (0, ["ok"] * 6)
    assert 'camera "cam2": 320x240 at 1' in lines[4]
    assert subscriber.retained() == {}
    assert list(state_folder.iterdir()) == []


def test_each_camera_gets_its_own_cure(tmp_path, rtsp, broker):
    write_recording(tmp_path, count=4)
    rtsp.play("wide", write_video(tmp_path / "wide.mp4", size=(320, 180)))
    rtsp.play("slow", write_video(tmp_path / "slow.mp4", seconds=2, fps=2))
    with Webcam("another") as locked, Webcam(PASSWORD, [np.zeros((240, 320, 3), np.uint8)]) as dark:
        urls = {"cam1": rtsp.url("wide"), "cam2": rtsp.url("slow"), "cam3": locked.url, "cam4": dark.url}
        found = failures(write_room(tmp_path, tmp_path / "cameras.json", broker.port, urls))
    cures = ["Choose the camera's 4:3 stream", "Set it to 15 fps", "Check its username", "Light the room"]
    assert all(cure in message for cure, (_, message) in zip(cures, found, strict=True))


def test_one_failure_does_not_hide_the_next(tmp_path):
    room = unplugged_room(tmp_path, free_port())
    elsewhere = 'models = "nowhere"\noutline_m = [[50, 0], [55, 0], [55, 4]]\n[mqtt]'
    room.write_text(room.read_text().replace("[mqtt]", elsewhere))
    assert [check for check, _ in failures(room)] == ["models", "calibration", "camera", "camera", "broker"]


def test_cameras_and_broker_are_tried_without_a_calibration_but_no_camera_in_privacy(
    tmp_path, broker, state_folder
):
    with Webcam(PASSWORD) as webcam:
        room = write_room(
            tmp_path, tmp_path / "none.json", broker.port, dict.fromkeys(["a", "b"], webcam.url)
        )
        (state_folder / "privacy").touch()
        assert ("privacy mode is on" in failures(room)[1][1], webcam.requests) == (True, 0)
        (state_folder / "privacy").unlink()
        assert [check for check, _ in failures(room)] == ["calibration"]


def test_a_bad_file_is_the_only_finding(tmp_path):
    ((check, message),) = failures(tmp_path / "room.toml")
    assert (check, "cannot be read" in message) == ("file", True)


def test_a_broker_that_forbids_discovery_is_found_out(tmp_path):
    (tmp_path / "acl").write_text("topic readwrite roomgaze/lounge/#\n")
    with Broker(tmp_path, settings=[f"acl_file {tmp_path / 'acl'}"]) as broker:
        _, message = failures(unplugged_room(tmp_path, broker.port))[-1]
    assert message.endswith("may not write and read homeassistant/+/roomgaze_lounge/#. Allow it in the ACL.")


def test_certificates_are_found_beside_the_room_file(tmp_path):
    with tls_broker(tmp_path) as broker:
        room = unplugged_room(tmp_path, broker.port)
        files = '[mqtt]\ntls = true\nca_file = "ca.crt"\ncert_file = "hub.crt"\nkey_file = "hub.key"'
        room.write_text(room.read_text().replace("[mqtt]", files))
        assert "logged in over TLS, and may publish" in roomgaze("check", room).stdout


def test_a_hub_that_would_not_hear_the_privacy_switch_is_found_out(tmp_path):
    (tmp_path / "acl").write_text("topic deny roomgaze/lounge/privacy/set\ntopic readwrite #\n")
    with Broker(tmp_path, settings=[f"acl_file {tmp_path / 'acl'}"]) as broker:
        finding = check_broker(read_room(unplugged_room(tmp_path, broker.port)))
    assert (finding.ok, "read roomgaze/lounge/privacy/set." in finding.message) == (False, True)


def test_privacy_that_only_the_broker_holds_keeps_the_cameras_closed(tmp_path, broker, subscriber):
    subscriber.say("privacy", "ON", retain=True)
    with Webcam(PASSWORD) as webcam:
        room = write_room(tmp_path, tmp_path / "none.json", broker.port, {"cam1": webcam.url})
        assert ("privacy mode is on" in failures(room)[1][1], webcam.requests) == (True, 0)


def test_swapped_cameras_are_named_at_once_in_an_empty_room(tmp_path, broker):
    cameras, views = corner_cameras(2), [(128 + pattern(seed=seed)).astype(np.uint8) for seed in (1, 2)]
    fingerprints = {index: fingerprint_of(thumbnail(view)) for index, view in enumerate(views)}
    Calibration(cameras, ["", ""]).save(tmp_path / "cameras.json", fingerprints)
    with Webcam(PASSWORD, views[:1]) as first, Webcam(PASSWORD, views[1:]) as second:
        urls = {"cam1": second.url, "cam2": first.url}
        found = failures(write_room(tmp_path, tmp_path / "cameras.json", broker.port, urls))
    assert ["shows another camera's view" in message for _, message in found] == [True, True]


def test_a_layout_that_cannot_work_fails_and_targets_in_line_are_a_warning(tmp_path, broker, state_folder):
    (state_folder / "privacy").touch()  # so that no camera is waited for
    room = unplugged_room(tmp_path, broker.port)
    layout = """
    zone = [{name = "Garden", outline_m = [[20, 0], [22, 0], [22, 2]]},
            {name = "Sofa", outline_m = [[2, 1], [3, 1], [3, 3], [2, 3]]}]
    target = [{name = "Table", shape = "surface", center_m = [2, 2, 75], size_m = [1, 1]},
              {name = "Lamp", shape = "point", center_m = [0, 2, 1]},
              {name = "Radio", shape = "point", center_m = [0, 2.2, 1]}]
    """
    room.write_text(layout + room.read_text())
    table, garden, alike = roomgaze("check", room).stdout.splitlines()[3:6]
    assert table.startswith('FAILED  target "Table": it is 75 m high')
    assert garden.startswith('FAILED  zone "Garden": no camera sees it')
    assert alike.startswith('warning targets "Lamp" and "Radio": from "Sofa"')
