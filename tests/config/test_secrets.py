import pytest

from certificates import certify
from rigs import unplugged_room
from roomgaze.config import read_live_room, read_room
from roomgaze.core.errors import InputError
from testbed.servers import PASSWORD

LOGIN = 'username = "hub"\npassword_file = "secret"'


@pytest.fixture
def write(tmp_path):
    def write(mqtt):
        path = unplugged_room(tmp_path, 1)
        text = path.read_text().replace("port = 1\n", f"{mqtt}\n")
        path.write_text(text.replace(f'password = "{PASSWORD}"', 'password_file = "camera"'))
        (tmp_path / "camera").write_text("a@b")
        return path

    return write


@pytest.mark.parametrize("saved", [" pä ss ", " pä ss \n", "\ufeff pä ss \r\n"])
def test_a_password_comes_from_a_file_beside_the_room_file(write, tmp_path, saved):
    (tmp_path / "secret").write_bytes(saved.encode())
    room = read_live_room(write(LOGIN))
    broker = room.mqtt
    assert broker.password_text == " pä ss "
    assert "viewer:a%40b@" in room.cameras[0].address.get_secret_value()


def test_a_systemd_credential_comes_first_if_there_is_one(write, tmp_path, monkeypatch):
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials" / "secret").write_text("from systemd")
    (tmp_path / "secret").write_text("from the folder")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "credentials"))
    room = read_live_room(write(LOGIN))
    broker = room.mqtt
    assert (broker.password_text, room.cameras[0].password_text) == ("from systemd", "a@b")


def test_replay_reads_no_secret(write):
    assert read_room(write(LOGIN)).mqtt.password is None


def test_tls_has_its_own_port(write):
    assert [read_live_room(write(line)).mqtt.port for line in ("", "tls = true", "tls = true\nport = 1")] == [
        1883,
        8883,
        1,
    ]


@pytest.mark.parametrize(
    ("mqtt", "message"),
    [
        (LOGIN, "secret: cannot be read"),
        (LOGIN.replace("secret", "hub.key"), "hub.key: not a password"),
        (f'{LOGIN}\npassword = "x"', "a password_file too. Keep one"),
        ('tls = true\nca_file = "none.crt"', "none.crt: cannot be read"),
        ('tls = true\nca_file = "camera"', "camera: not a usable certificate"),
        ('tls = true\ncert_file = "hub.crt"\nkey_file = "none.key"', "none.key: cannot be read"),
        ('tls = true\ncert_file = "hub.crt"\nkey_file = "ca.key"', "hub.crt: .* with its own key"),
    ],
)
def test_a_bad_secret_is_named(write, tmp_path, mqtt, message):
    certify(tmp_path, "ca")
    certify(tmp_path, "hub", "ca")
    with pytest.raises(InputError, match=message):
        read_live_room(write(mqtt))
