"""A real broker and a real RTSP server on loopback, and the means to wait for them."""

import base64
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections import defaultdict
from socketserver import ThreadingTCPServer

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

HOST = "127.0.0.1"
PATIENCE_S = 40.0  # for a condition, on a busy machine
USERNAME = "viewer"
PASSWORD = "s3cret@/#%+ é"  # all need escaping in an address; mediamtx takes no colon


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    assert path, f"The tests need {name} on the PATH."
    return path


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, timeout_s=PATIENCE_S):
    """The first true value of `condition()`."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.02)
    return value


class ThreadServer(ThreadingTCPServer):
    """Serves a free port from a thread of this process, within a `with` block."""

    daemon_threads = True

    def __init__(self, handler):
        super().__init__((HOST, 0), handler)
        self.port = self.server_address[1]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Server:
    """A program that listens on a port, and can be stopped and started again there."""

    def __init__(self, folder, name):
        self.port = free_port()
        self._name = name
        self._config = folder / f"{name}.conf"
        self._log = folder / f"{name}.log"

    def start(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen(self._command(), stdout=log, stderr=log, cwd=self._log.parent)
        wait_for(self._listens)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def hang(self):
        """Say nothing more, but leave the connections open."""
        self._process.send_signal(signal.SIGSTOP)

    def resume(self):
        self._process.send_signal(signal.SIGCONT)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def _listens(self):
        assert self._process.poll() is None, self._log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Broker(Server):
    """Mosquitto, with any further lines for its configuration. By default a restart makes it forget all."""

    def __init__(self, folder, login=False, settings=()):
        super().__init__(folder, "mosquitto")
        # Started by root, Mosquitto would become a user who cannot read the test's folder.
        lines = [f"listener {self.port} {HOST}", f"allow_anonymous {str(not login).lower()}", "user root"]
        if login:
            passwords = folder / "passwords"
            subprocess.run(
                [program("mosquitto_passwd"), "-c", "-b", passwords, USERNAME, PASSWORD], check=True
            )
            lines.append(f"password_file {passwords}")
        self._config.write_text("\n".join([*lines, *settings]) + "\n")

    def reload(self):
        self._process.send_signal(signal.SIGHUP)

    def shut_down(self):
        """Unlike `stop`, this lets it save what it holds."""
        self._process.terminate()
        self._process.wait()

    def _command(self):
        return [program("mosquitto"), "-c", self._config]


class RtspServer(Server):
    """mediamtx, over TCP only. Reading needs USERNAME and PASSWORD, unless `settings` say otherwise."""

    def __init__(self, folder, **settings):
        super().__init__(folder, "mediamtx")
        self._feeds = {}
        digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        settings = {
            "rtspAddress": f"{HOST}:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USERNAME, "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": None},
        } | settings
        self._config.write_text(json.dumps(settings))

    def url(self, name):
        return f"rtsp://{HOST}:{self.port}/{name}"

    def play(self, name, video, *options):
        """Loop a video at `url(name)`, in real time. The options are for ffmpeg's output."""
        announcement = f"is publishing to path '{name}'"
        before = self._log.read_text().count(announcement)
        source = ["-v", "error", "-nostdin", "-re", "-stream_loop", "-1", "-i", video]
        sink = ["-c", "copy", *options, "-f", "rtsp", "-rtsp_transport", "tcp", self.url(name)]
        self._feeds[name] = subprocess.Popen([program("ffmpeg"), *source, *sink])
        wait_for(lambda: self._log.read_text().count(announcement) > before)

    def play_in_step(self, videos):
        """Loop videos, by name, from one process, so that they keep in step as real cameras do."""
        sources = [word for video in videos.values() for word in ("-re", "-stream_loop", "-1", "-i", video)]
        sink = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp"]
        sinks = [word for i, name in enumerate(videos) for word in ("-map", str(i), *sink, self.url(name))]
        self._feeds[tuple(videos)] = subprocess.Popen(
            [program("ffmpeg"), "-v", "error", "-nostdin", *sources, *sinks]
        )
        wait_for(lambda: all(f"is publishing to path '{name}'" in self._log.read_text() for name in videos))

    def unplug(self, name):
        feed = self._feeds.pop(name)
        feed.kill()
        feed.wait()

    def stop(self):
        for name in list(self._feeds):
            self.unplug(name)
        super().stop()

    def _command(self):
        return [program("mediamtx"), self._config]


class Subscriber:
    """Notes all that is said under a prefix, with the prefix taken off the topics."""

    def __init__(self, port, prefix="roomgaze/lounge/", login=False, lasting=False):
        """A `lasting` one has the broker keep its messages while it is away.

        It gives USERNAME, since a restarted Mosquitto with an ACL keeps none for a client that has no name.
        """
        self.messages = []
        self._payloads = defaultdict(list)
        self._prefix = prefix
        granted = []
        self._client = Client(CallbackAPIVersion.VERSION2, "lasting" * lasting, clean_session=not lasting)
        self._client.reconnect_delay_set(1, 1)
        if login or lasting:
            self._client.username_pw_set(USERNAME, PASSWORD)
        self._client.on_connect = lambda client, *_: client.subscribe(prefix + "#", qos=1)
        self._client.on_subscribe = lambda *_: granted.append(True)
        self._client.on_message = lambda _client, _data, message: self._note(message)
        self._client.connect(HOST, port)
        self._client.loop_start()
        wait_for(lambda: granted)

    def heard(self, topic):
        return list(self._payloads[self._prefix + topic])

    def events(self, event_type=None):
        events = map(json.loads, self.heard("event"))
        return [event for event in events if event_type in (None, event["event_type"])]

    def wait_until(self, topic, payload, timeout_s=PATIENCE_S):
        wait_for(lambda: self.heard(topic)[-1:] == [payload], timeout_s)

    def wait_for_problems(self, *codes, timeout_s=PATIENCE_S):
        """The next `health` that lists these problems. A busy machine may add "overloaded"."""
        before = len(self.heard("health"))

        def report():
            reports = (json.loads(each) for each in self.heard("health")[before:] if '"problems"' in each)
            fitting = (
                each for each in reports if {*each["problems"]} - ({"overloaded"} - {*codes}) == {*codes}
            )
            return next(fitting, None)

        return wait_for(report, timeout_s)

    def say(self, topic, payload, retain=False):
        """Publish under the prefix."""
        self._client.publish(self._prefix + topic, payload, qos=1, retain=retain).wait_for_publish(PATIENCE_S)

    def flood(self, topic, payloads):
        sent = [self._client.publish(self._prefix + topic, payload) for payload in payloads]
        sent[-1].wait_for_publish(PATIENCE_S)

    def retained(self):
        """What the broker holds under the prefix, as a newcomer hears it."""
        with Subscriber(self._client.port, self._prefix) as newcomer:
            newcomer.say("end-of-retained", "now")
            newcomer.wait_until("end-of-retained", "now")
        held = [each for each in newcomer.messages if each.retain]
        return {each.topic.removeprefix(self._prefix): each.payload.decode() for each in held}

    def _note(self, message):
        self.messages.append(message)
        self._payloads[message.topic].append(message.payload.decode(errors="replace"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()
