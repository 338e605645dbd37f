"""The console as a client finds it, on the real commands."""

import http.client
import json
import re
import socket
import ssl
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import pytest

from rigs import unplugged_room, write_recording
from testbed.running import started, stream_room
from testbed.servers import HOST, PASSWORD, wait_for

SECRET = "correct horse"


class Client:
    def __init__(self, address):
        self.url, self.cookie = urlsplit(address), ""

    def ask(self, method, path, body=None, **headers):
        if self.url.scheme == "https":
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            link = http.client.HTTPSConnection(HOST, self.url.port, context=context)
        else:
            link = http.client.HTTPConnection(HOST, self.url.port)
        link.request(
            method, path, body, {"Cookie": self.cookie} | {k.replace("_", "-"): v for k, v in headers.items()}
        )
        self.response = link.getresponse()
        self.cookie = self.response.getheader("Set-Cookie", self.cookie).partition(";")[0]
        self.body = self.response.read()
        link.close()
        return self.response.status

    def log_in(self, password):
        return self.ask(
            "POST",
            "/login",
            urlencode({"password": password}),
            Content_Type="application/x-www-form-urlencoded",
        )


@contextmanager
def console(room, settings):
    """The hub's line about its console."""
    room.write_text(room.read_text() + "[console]\n" + settings)
    with started("run", room) as hub:
        yield next(line for line in hub.stderr if "console:" in line and "SHA-256" not in line).strip()


@pytest.fixture
def setup(tmp_path):
    with started("setup", tmp_path / "room.toml") as process:
        link = process.stdout.readline().split()[-1]
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", link)
        yield Client(link)


def test_every_route_needs_a_login_and_the_link_works_once(setup):
    paths = [
        "/",
        "/static/app.js",
        "/api/live",
        "/api/setup",
        "/api/picture/0",
        "/api/edit",
        "/api/walk",
        "/?token=x",
    ]
    assert {setup.ask(method, path) for path in paths for method in ("GET", "POST", "PUT")} == {401}
    assert setup.log_in("") == setup.log_in("None") == 401
    assert setup.ask("GET", f"/?{setup.url.query}") == 303
    assert "HttpOnly" in setup.response.getheader("Set-Cookie")
    assert [setup.ask("GET", path) for path in paths[:4]] == [200] * 4
    assert Client(setup.url.geturl()).ask("GET", f"/?{setup.url.query}") == 401


def test_other_sites_forged_hosts_and_bad_requests_are_turned_away(setup, tmp_path):
    setup.ask("GET", f"/?{setup.url.query}")
    setup.ask("GET", "/api/setup")
    edit = json.dumps(
        {"revision": json.loads(setup.body)["revision"], "table": "room", "values": {"name": "Den"}}
    )
    assert setup.ask("POST", "/api/edit", edit, Origin="http://127.0.0.1:1") == 403
    assert setup.ask("GET", "/api/live", Sec_Fetch_Site="cross-site") == 403
    assert setup.ask("POST", "/api/edit", edit, Host=f"hub.example:{setup.url.port}") == 421
    assert [setup.ask("POST", "/api/edit", body) for body in ("{", "[]", "[" * 60_000, "x" * 70_000)] == [
        422,
        422,
        422,
        413,
    ]
    assert not (tmp_path / "room.toml").exists()
    assert setup.ask("POST", "/api/edit", edit, Origin=f"http://{setup.url.netloc}") == 200


def test_a_running_hub_shows_pictures_after_a_login_but_none_in_privacy(tmp_path, rtsp, broker, subscriber):
    room = stream_room(write_recording(tmp_path), rtsp, broker, tmp_path)
    with console(room, f'port = 0\npassword = "{SECRET}"') as line:
        client = Client(line.split()[-1])
        assert (client.log_in("wrong"), client.log_in(SECRET)) == (401, 303)
        wait_for(lambda: client.ask("GET", "/api/picture/1") == 200)
        assert (client.body[:2], client.response.getheader("Cache-Control")) == (b"\xff\xd8", "no-store")
        assert client.ask("GET", "/api/live?views=0") == 200
        assert PASSWORD[:6].encode() not in client.body
        assert client.ask("POST", "/api/edit", "{}") == 404
        subscriber.say("privacy/set", "ON")
        subscriber.wait_until("privacy", "ON")
        assert client.ask("GET", "/api/picture/1") == 404


def test_beyond_loopback_it_uses_tls_and_guessing_is_slowed(tmp_path, broker, state_folder):
    with console(
        unplugged_room(tmp_path, broker.port), f'host = "0.0.0.0"\nport = 0\npassword = "{SECRET}"'
    ) as line:
        client = Client(line.split()[-1])
        assert (client.url.scheme, client.log_in(SECRET)) == ("https", 303)
        assert "Secure" in client.response.getheader("Set-Cookie")
        assert [client.log_in(word) for word in ["guess"] * 5 + [SECRET]] == [401] * 5 + [429]
    assert (state_folder / "console.pem").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("password", "cause"), [("", "no password"), (f'password = "{SECRET}"', "in use")])
def test_with_no_login_or_a_busy_port_the_hub_runs_without_it(tmp_path, broker, subscriber, password, cause):
    with socket.create_server((HOST, 0)) as busy:
        room = unplugged_room(tmp_path, broker.port)
        with console(room, f"port = {busy.getsockname()[1]}\n{password}") as line:
            assert "console: off" in line
            assert cause in line
            subscriber.wait_until("status", "online")
