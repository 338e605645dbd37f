"""Time `roomgaze run` on a recording that ffmpeg loops through mediamtx, beside decoding those streams alone.

Usage: python benchmarks/live.py RECORDING [--seconds 60] [--held] [--clock] [--console] [--1080p]
"""

import argparse
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import psutil

from roomgaze.capture.decoder import open_video
from roomgaze.config import read_room
from roomgaze.files.cameras import read_cameras, write_cameras
from testbed.running import filtered, loopback, started, stream_room, transcode, with_noise
from testbed.servers import HOST, Subscriber, free_port, wait_for

CONSOLE_PASSWORD = "benchmark"
SETTLE_S = 5.0
CLOCK = r"drawtext=text='%{pts\:gmtime\:0}':x=w/50:y=h/30:fontsize=h/20:fontcolor=white:borderw=2"


def decoding_percent(room: Path, seconds: float) -> float:
    """The floor: the time of a thread for each stream, which reads it into BGR pictures and drops them."""

    def drain(address: str) -> float:
        video = open_video(address)

        def read_for(span_s: float) -> float:
            end_s, start_s = time.monotonic() + span_s, time.thread_time()
            while time.monotonic() < end_s:
                assert video.read()[0]
            return time.thread_time() - start_s

        read_for(SETTLE_S)
        return 100 * read_for(seconds) / seconds

    addresses = [each.address.get_secret_value() for each in read_room(room).cameras]
    with ThreadPoolExecutor(len(addresses)) as threads:
        return sum(threads.map(drain, addresses))


def measure(pid: int, subscriber: Subscriber, seconds: float) -> dict[str, Any]:
    """The hub's own tick figures from `health`, and its process's cost."""
    start_s, process = time.monotonic(), psutil.Process(pid)
    subscriber.wait_until("sensing", "ok")
    ok_s, first = time.monotonic() - start_s, len(subscriber.messages)
    process.cpu_percent()
    peak_bytes = 0
    for _ in range(round(seconds)):
        time.sleep(1)
        peak_bytes = max(peak_bytes, process.memory_info().rss)
    percent, reports = process.cpu_percent(), len(subscriber.heard("health"))
    health = json.loads(wait_for(lambda: subscriber.heard("health")[reports:])[0])

    def first_s(word: bytes) -> float | None:
        heard_s = (each.timestamp for each in subscriber.messages if word in each.payload)
        return next((round(time_s - start_s, 1) for time_s in heard_s), None)

    epoch_s, states = (
        time.time() - time.monotonic(),
        [each for each in subscriber.messages[first:] if each.topic.endswith("/state")],
    )
    heard_s = [each.timestamp + epoch_s - json.loads(each.payload)["time_s"] for each in states]
    return {
        "people": subscriber.heard("people")[-1],
        "first_state_s": first_s(b'"sensing":'),
        "first_state_with_a_person_s": first_s(b'"yaw_deg"'),
        "sensing_ok_s": round(ok_s, 1),
        "first_focus_started_s": first_s(b'"focus_started"'),
        **{key: health[key] for key in ("fps", "dropped_ticks", "tick_median_ms", "tick_p99_ms")},
        "arrival_to_published_p99_ms": health["delay_p99_ms"],
        "tick_start_to_heard_p99_ms": round(1000 * np.percentile(heard_s, 99), 1),
        "cpu_percent_of_one_core": percent,
        "peak_resident_mb": round(peak_bytes / 1e6),
    }


def browse(address: str) -> None:
    """Ask for what an open live page does, with all four pictures shown."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    browser.open(address + "login", f"password={CONSOLE_PASSWORD}".encode())
    while True:
        for path in ["live?views=0&views=1&views=2&views=3", *(f"picture/{index}" for index in range(4))]:
            with suppress(OSError):
                browser.open(f"{address}api/{path}").read()
        time.sleep(0.2)


def in_1080p(recording: Path, folder: Path) -> Path:
    """From 10 s to 20 s of a 4:3 recording, enlarged and widened, with fresh noise, at 4 Mbit/s."""
    cameras = [camera.resized(1440, 1080) for camera in read_cameras(recording / "cameras.json")]
    for camera in cameras:
        options = (
            "-ss 10 -t 10 -b:v 4M -preset veryfast -vf scale=1440:1080,pad=1920:1080,noise=alls=4:allf=t"
        )
        transcode(recording / f"{camera.name}.mp4", folder / f"{camera.name}.mp4", *options.split())
    write_cameras(folder / "cameras.json", [replace(camera, width=1920) for camera in cameras])
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("--held", action="store_true", help="it holds one picture, so add a sensor's noise")
    parser.add_argument("--clock", action="store_true", help="print a ticking date and time on the pictures")
    parser.add_argument("--seconds", type=float, default=60, help="`health` covers the last 60")
    parser.add_argument("--console", action="store_true", help="keep the live page open meanwhile")
    parser.add_argument("--1080p", dest="large", action="store_true", help="enlarge the pictures first")
    options = parser.parse_args()
    with loopback() as (folder, broker, rtsp, subscriber):
        recording = in_1080p(options.recording, folder) if options.large else options.recording
        recording = with_noise(recording, folder / "noisy") if options.held else recording
        recording = filtered(recording, folder / "clock", CLOCK) if options.clock else recording
        room, port = stream_room(recording, rtsp, broker, folder), free_port()
        if options.console:
            room.write_text(f'{room.read_text()}[console]\nport = {port}\npassword = "{CONSOLE_PASSWORD}"\n')
        with started("run", room) as hub:
            if options.console:
                subscriber.wait_until("status", "online")
                threading.Thread(target=browse, args=[f"http://{HOST}:{port}/"], daemon=True).start()
            figures = measure(hub.pid, subscriber, options.seconds)
        floor_percent = decoding_percent(room, options.seconds)
        figures["decoding_alone_percent"] = round(floor_percent, 1)
        figures["times_decoding_alone"] = round(figures["cpu_percent_of_one_core"] / floor_percent, 2)
        for name, value in figures.items():
            print(f"{name:<30}{value}")


if __name__ == "__main__":
    main()
