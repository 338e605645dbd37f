import re
from pathlib import Path

import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze import bundled
from roomgaze.config import read_live_room, read_room, topic_id
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import write_cameras

LOUNGE = (Path(__file__).parents[2] / "firmware_config" / "lounge.toml").read_text()
CAM1 = 'url = "rtsp://192.0.2.11:554/stream2"'


@pytest.fixture
def write(tmp_path):
    write_cameras(tmp_path / "cameras.json", corner_cameras()[::-1])

    def write(text, **options):
        (tmp_path / "room.toml").write_text(text, **{"encoding": "utf-8"} | options)
        return tmp_path / "room.toml"

    return write


def refusal(path):
    with pytest.raises(InputError) as error:
        read_live_room(path).calibrated_cameras()
    assert "\n" not in str(error.value)
    return str(error.value).removeprefix(f"{path}: ")


def test_the_example_loads(write):
    room = read_live_room(write(LOUNGE))
    broker = room.mqtt
    assert (broker.host, broker.port, broker.prefix, broker.state_rate_hz) == (
        "127.0.0.1",
        1883,
        "roomgaze",
        2,
    )
    assert [camera.name for camera in room.calibrated_cameras()] == ["cam1", "cam2", "cam3", "cam4"]
    assert [topic_id(target) for target in room.targets] == ["tv", "door", "coffee-table", "reading-lamp"]
    assert room.floor.contains(np.array([[2.0, 2.0], [4.8, 3.2], [6.0, 2.0]])).tolist() == [
        True,
        False,
        False,
    ]
    assert room.models_folder == bundled.MODELS


def test_the_examples_optional_keys_are_real(write):
    broker = read_live_room(write(re.sub(r"^# (\w+ = )", r"\1", LOUNGE, flags=re.MULTILINE))).mqtt
    assert broker.username == "roomgaze"


def test_a_file_from_notepad_means_the_same(write):
    plain = read_room(write(LOUNGE))
    text = LOUNGE.replace('"screen"', '" Screen"').replace('"cam1"', '"cam1 "')
    assert read_room(write(text, encoding="utf-8-sig", newline="\r\n")) == plain


def test_replay_needs_only_a_name(write):
    room = read_room(write('room.name = "hall"'))
    assert (room.room.name, room.targets, room.calibrated_cameras()) == ("hall", (), [])


def test_paths_start_at_the_files_folder(write, tmp_path):
    assert read_room(write('room = {name = "hall", models = "mine"}')).models_folder == tmp_path / "mine"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("calibration =", "calibraton =", 'room: calibraton: unknown key. Did you mean "calibration"?'),
        ("center_m", "centre_m", 'target "TV": centre_m: unknown key. Did you mean "center_m"?'),
        ("[[camera]]", "[[cameras]]", 'cameras: unknown key. Did you mean "camera"?'),
        ("host =", "Host =", 'mqtt: Host: unknown key. Did you mean "host"?'),
        ("end_dwell_s", "zzz", "attention: zzz: unknown key. The keys here are: "),
        ("[[ignore]]", "[ignore]", "ignore: should be a list of tables"),
        ("port = 1883", "port = 188300", "mqtt: port: should be less than or equal to 65535."),
        ("port = 1883", "port 1883", "not valid TOML: Expected '=' after a key"),
        ('"127.0.0.1"', '"mqtt://127.0.0.1"', "mqtt: host: not a host."),
        ('"127.0.0.1"', '"127.0.0.1:1883"', "mqtt: host: not a host."),
        ("# prefix = ", 'prefix = "a/#" #', "mqtt: prefix: not a topic."),
        (
            "# state_rate_hz = 2",
            "state_rate_hz = 30",
            "mqtt: state_rate_hz: should be less than or equal to 15",
        ),
        ("port = 1883", 'password = "x"', "mqtt: a password needs a username."),
        ("port = 1883", 'ca_file = "ca.crt"', "mqtt: certificates are used only with TLS."),
        ("port = 1883", 'tls = true\nkey_file = "hub.key"', "mqtt: a key_file needs its cert_file."),
        ('calibration = "cameras.json"', "", "room: calibration: missing."),
        ('"cam3"', '"cam9"', 'camera "cam9": not in the calibration'),
        ('"cam3"', '"cam1"', 'camera: two are named "cam1".'),
        (CAM1, "", 'camera "cam1": url: missing.'),
        (CAM1, 'url = "192.0.2.11/stream2"', 'camera "cam1": url is no address of a stream.'),
        ("[5.0, 0.0], [5.0, 4.0]", "[5.0, 4.0], [5.0, 0.0]", "room: outline_m: encloses no area"),
        ("[5.0, 4.0]", "[5000, 4000]", "room: outline_m: a corner is more than 100 m"),
        ("[0.0, 2.0, 1.2]", "[0, 2000, 1200]", 'target: "TV" is more than 100 m'),
        ("[0.0, 2.0, 1.2]", "[0.0, 2.0]", 'target "TV": center_m item 3: missing.'),
        ("[0.0, 2.0, 1.2]", "[0.0, 2.0, nan]", 'target "TV": center_m item 3: should be a finite number.'),
        ('"Coffee table"', '"tv!"', 'target: "TV" and "tv!" both have the id "tv".'),
        ('"Coffee table"', '"???"', 'target: "???" has no id that can be used in a topic.'),
        ('id = "door"', 'id = "a/b"', 'target: "Front door" has no id that can be used in a topic.'),
        ('"Lounge"', '"#"', 'room: "#" has no id that can be used in a topic.'),
    ],
)
def test_a_mistake_is_named_with_its_place(write, old, new, message):
    assert refusal(write(LOUNGE.replace(old, new, 1))).startswith(message)


@pytest.mark.parametrize(
    ("cameras", "targets", "message"),
    [
        (0, 0, "camera: missing. Add 1 to 8"),
        (9, 0, "camera: has too many items. Give at most 8."),
        (2, 65, "target: has too many items. Give at most 64."),
    ],
)
def test_the_limits_are_stated(write, cameras, targets, message):
    text = LOUNGE[: LOUNGE.index("[[camera]]")]
    text += "".join(f'[[camera]]\nname = "cam{n + 1}"\n{CAM1}\n' for n in range(cameras))
    text += "".join(
        f'[[target]]\nname = "{n}"\nshape = "point"\ncenter_m = [1, 1, 1]\n' for n in range(targets)
    )
    assert refusal(write(text)).startswith(message)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('password = "change me"  ', 'pasword = "hunter2"'),
        ('password = "change me"  ', 'password = ["hunter2"]'),
        ('password = "change me"  ', "password = hunter2"),
        (CAM1, 'url = "rtsp://viewer:hunter2/x@192.0.2.11/"'),
        (CAM1, 'url = "rtsp://viewer:hunter2@192.0.2.11/"'),
        (CAM1, 'url = "rtps://192.0.2.11/?password=hunter2"'),
        ('"127.0.0.1"', '"hub:hunter2@127.0.0.1"'),
    ],
)
def test_no_error_repeats_a_password(write, old, new):
    assert "hunter2" not in refusal(write(LOUNGE.replace(old, new, 1)))


def test_a_login_is_escaped_into_the_address_and_hidden_elsewhere(write):
    room = read_room(write(LOUNGE.replace("change me", " hunter2@:/#%")))
    address = room.cameras[0].address
    assert address.get_secret_value() == "rtsp://viewer:%20hunter2%40%3A%2F%23%25@192.0.2.11:554/stream2"
    assert "hunter2" not in f"{room!r} {address} {room.model_dump_json()}"


def test_the_manuals_examples_load_together(write, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "room-file.md").read_text(encoding="utf-8")
    examples = dict(re.findall(r"```(\w+)\n(.*?)```", manual, flags=re.DOTALL))
    (tmp_path / "cameras.json").write_text(examples["json"])
    cameras = read_live_room(write(examples["toml"])).calibrated_cameras()
    assert [camera.position_m.tolist() for camera in cameras] == [[0, 2, 1.8], [2.5, 0, 1.8]]
