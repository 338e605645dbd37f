"""The installed `roomgaze` command, as a user runs it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from roomgaze.files.cameras import read_cameras
from testbed.servers import HOST, PASSWORD, USERNAME, Broker, RtspServer, Subscriber, program

ROOMGAZE = Path(sys.executable).with_name("roomgaze")


def roomgaze(*arguments):
    return subprocess.run([ROOMGAZE, *arguments], capture_output=True, text=True, timeout=60)


@contextmanager
def started(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([ROOMGAZE, *arguments], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def refusal(*arguments, status=1):
    """The one line with which a command gives up, after any notes of progress."""
    result = roomgaze(*arguments)
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("INFO "))
    assert (result.returncode, result.stdout) == (status, "")
    return line


def transcode(source, path, *options):
    """As a camera encodes: H.264 unless the options say otherwise, no B-frames, and frequent key frames."""
    encoder = ["-c:v", "libx264", "-preset", "ultrafast", "-g", "15", "-bf", "0"]
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", source, *encoder, *options, path], check=True)
    return path


def filtered(recording, folder, filters):
    """A copy of a recording, through ffmpeg's filters."""
    folder.mkdir()
    shutil.copyfile(recording / "cameras.json", folder / "cameras.json")
    for video in recording.glob("*.mp4"):
        transcode(video, folder / video.name, "-vf", filters, "-crf", "20")
    return folder


def with_noise(recording, folder):
    """A copy with a sensor's noise. Looped as it is, a held picture would count as a frozen camera."""
    return filtered(recording, folder, "noise=c0s=4:c0f=t")


def write_room(folder, calibration, port, urls):
    """The room file of the lounge, for a broker's port and the cameras' addresses by name."""
    lines = ["[room]", 'name = "lounge"', f"calibration = {json.dumps(str(calibration.resolve()))}"]
    lines += ["[mqtt]", f'host = "{HOST}"', f"port = {port}"]
    for name, url in urls.items():
        lines += ["[[camera]]", f'name = "{name}"', f'url = "{url}"']
        lines += [f'username = "{USERNAME}"', f'password = "{PASSWORD}"']
    path = folder / "room.toml"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def stream_room(recording, rtsp, broker, folder):
    """Loop a recording's videos through the RTSP server, and write the room file that watches them."""
    names = [camera.name for camera in read_cameras(recording / "cameras.json")]
    for name in names:
        rtsp.play(name, recording / f"{name}.mp4")
    return write_room(
        folder, recording / "cameras.json", broker.port, {name: rtsp.url(name) for name in names}
    )


@contextmanager
def loopback() -> Iterator[tuple[Path, Broker, RtspServer, Subscriber]]:
    """A scratch folder, which becomes the hubs' state folder too, with the servers and a listener."""
    with (
        TemporaryDirectory() as folder,
        Broker(Path(folder)) as broker,
        RtspServer(Path(folder)) as rtsp,
        Subscriber(broker.port) as subscriber,
    ):
        os.environ["STATE_DIRECTORY"] = folder
        yield Path(folder), broker, rtsp, subscriber
