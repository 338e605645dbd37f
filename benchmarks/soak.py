"""Run the hub for an hour with a fault every minute. Fail if it crashes, drifts or is slow to heal.

Usage: python benchmarks/soak.py RECORDING [--minutes 60] [--period 60]
"""

import argparse
import itertools
import json
import os
import signal
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from roomgaze.files.cameras import read_cameras
from testbed.ledger import unmatched
from testbed.relay import Relay
from testbed.running import ROOMGAZE, transcode, write_room
from testbed.servers import HOST, Broker, RtspServer, Subscriber, wait_for

TARGET = '[[target]]\nname = "Lamp"\nshape = "point"\ncenter_m = [1, 1, 1.2]\n'
LIMITS = {
    "camera offline after, s": 5,
    "camera online after, s": 10,
    "retained topics right after, s": 15,
    "starts with no end, ends with no start": 0,
    "counts published while not ok": 0,
    "reports of a knocked camera": 0,
    "spread of threads": 0,
    "spread of descriptors": 0,
    "spread of memory after warm-up, MB": 10,
}


class Soak:
    """A hub with its cameras and broker. Each fault ends with its own repair."""

    def __init__(self, recording: Path, folder: Path, stack: ExitStack, fault_s: float) -> None:
        self.times_s = defaultdict(list)
        self.doubtful_s = []  # Unix times at which a start may have gone down with the broker
        self._fault_s = fault_s
        names = [camera.name for camera in read_cameras(recording / "cameras.json")]
        self._videos = {name: recording / f"{name}.mp4" for name in names}
        self._turns = itertools.cycle(names)
        self._small = transcode(self._videos[names[0]], folder / "small.mp4", "-vf", "scale=iw/2:-2")
        lasting = ["persistence true", f"persistence_location {folder}/"]
        self._broker = stack.enter_context(Broker(folder, settings=lasting))
        self._rtsp = stack.enter_context(RtspServer(folder))
        self._links = {name: stack.enter_context(Relay(self._rtsp.port)) for name in names}
        self._uplink = stack.enter_context(Relay(self._broker.port))
        self.listener = stack.enter_context(Subscriber(self._broker.port, lasting=True))
        self._play_all()
        urls = {name: f"rtsp://{HOST}:{link.port}/{name}" for name, link in self._links.items()}
        self._room = write_room(folder, recording / "cameras.json", self._uplink.port, urls)
        self.hub = psutil.Popen(
            [ROOMGAZE, "run", self._room], env=os.environ | {"STATE_DIRECTORY": str(folder)}
        )
        stack.callback(lambda: self.hub.poll() is None and self.hub.kill())

    def wait_until_well(self) -> None:
        well = {"status": "online", "sensing": "ok"} | {
            f"camera/{name}/status": "online" for name in self._videos
        }
        wait_for(lambda: all(self.listener.heard(topic)[-1:] == [word] for topic, word in well.items()))

    def camera_dies(self) -> None:
        name = next(self._turns)
        self._outage(name, lambda: self._rtsp.unplug(name), lambda: self._rtsp.play(name, self._videos[name]))

    def camera_hangs(self) -> None:
        name = next(self._turns)
        self._outage(name, self._links[name].hang, self._links[name].resume)

    def all_cameras_die(self) -> None:
        self._rtsp.stop()
        self.listener.wait_until("sensing", "blind")
        time.sleep(self._fault_s)
        self._rtsp.start()
        self._play_all()

    def packets_are_corrupt(self) -> None:
        link = self._links[next(self._turns)]
        link.corrupts = True
        time.sleep(self._fault_s)
        link.corrupts = False

    def camera_is_late(self) -> None:
        link = self._links[next(self._turns)]
        link.delay_s = 0.3
        time.sleep(self._fault_s)
        link.delay_s = 0.0

    def size_changes(self) -> None:
        name, usual = next(iter(self._videos.items()))
        for video in (self._small, usual):
            self._rtsp.unplug(name)
            self._rtsp.play(name, video)
            time.sleep(self._fault_s / 2 + 2)

    def broker_restarts(self) -> None:
        self._broker_outage(self._broker.shut_down, self._broker.start)

    def broker_hangs(self) -> None:
        self._broker_outage(self._uplink.hang, self._uplink.resume)

    def privacy(self) -> None:
        self.listener.say("privacy/set", "ON")
        wait_for(lambda: not any(link.links for link in self._links.values()))
        time.sleep(self._fault_s)
        self.listener.say("privacy/set", "OFF")

    def bad_file_then_good(self) -> None:
        text = self._room.read_text()
        self._room.write_text(text + "[[")
        self.hub.send_signal(signal.SIGHUP)
        self.listener.wait_for_problems("room_file_refused")
        self._room.write_text(text.replace(TARGET, "") if TARGET in text else text + TARGET)
        self.hub.send_signal(signal.SIGHUP)
        self.listener.wait_for_problems()

    def flood(self) -> None:
        self.listener.flood("privacy/set", [os.urandom(200) for _ in range(2000)])

    def starved_of_cpu(self) -> None:
        for _ in range(round(self._fault_s / 0.2)):
            self.hub.suspend()
            time.sleep(0.17)
            self.hub.resume()
            time.sleep(0.03)

    def _play_all(self) -> None:
        for name, video in self._videos.items():
            self._rtsp.play(name, video)

    def _outage(self, name: str, begin, end) -> None:
        with self._timed("camera offline after, s"):
            begin()
            self.listener.wait_until(f"camera/{name}/status", "offline")
        time.sleep(self._fault_s)
        with self._timed("camera online after, s"):
            end()
            self.listener.wait_until(f"camera/{name}/status", "online")

    def _broker_outage(self, begin, end) -> None:
        self.doubtful_s.append(time.time())
        begin()
        time.sleep(self._fault_s)
        back_s = time.time()
        with self._timed("retained topics right after, s"):  # `online` comes behind all the others
            end()
            wait_for(lambda: json.loads(self.listener.heard("state")[-1])["time_s"] > back_s)
            self.listener.wait_until("status", "online")

    @contextmanager
    def _timed(self, what: str):
        start_s = time.monotonic()
        yield
        self.times_s[what].append(time.monotonic() - start_s)


FAULTS = [
    Soak.camera_dies,
    Soak.broker_restarts,
    Soak.privacy,
    Soak.camera_hangs,
    Soak.bad_file_then_good,
    Soak.packets_are_corrupt,
    Soak.all_cameras_die,
    Soak.broker_hangs,
    Soak.size_changes,
    Soak.flood,
    Soak.camera_is_late,
    Soak.starved_of_cpu,
]


def counts_while_not_ok(listener: Subscriber) -> int:
    """Counts lead `ok`, and a broker repeats retained ones; any others outside `ok` are false."""
    false, sensing, pending = 0, b"", 0
    for message in listener.messages:
        if message.topic.endswith("/sensing"):
            false += pending * (message.payload != b"ok")
            sensing, pending = message.payload, 0
        elif message.topic.endswith(("/people", "/viewers")) and message.payload and not message.retain:
            pending += sensing != b"ok"
    return false


def stray_events(soak: Soak) -> int:
    """The hub also ends a start whose delivery it could not learn, so such an end is no stray."""
    strays = unmatched(soak.listener.events())
    starts_s = [event["time_s"] - event["duration_s"] for event in strays if "reason" in event]
    excused = sum(any(-1 < start_s - down_s < 6 for down_s in soak.doubtful_s) for start_s in starts_s)
    print(f"ends of starts that went down with the broker: {excused}")
    return len(strays) - excused


def own_bytes(process: psutil.Process) -> int:
    """Not the pages of its libraries' files, which the kernel takes back when it likes."""
    return sum(each.anonymous + each.swap for each in process.memory_maps())


def run(soak: Soak, rounds: int, period_s: float) -> dict[str, float]:
    soak.wait_until_well()
    samples = []
    for number, fault in zip(range(rounds), itertools.cycle(FAULTS)):
        due_s = time.monotonic() + period_s
        fault(soak)
        time.sleep(max(due_s - time.monotonic(), 5.0))
        soak.wait_until_well()
        # The least of several counts: the hub opens some files for an instant.
        samples.append(
            (
                soak.hub.num_threads(),
                min(soak.hub.num_fds() for _ in range(20)),
                round(own_bytes(soak.hub) / 1e6, 1),
            )
        )
        print(f"{number + 1:3} {fault.__name__:<20} threads, descriptors, MB: {samples[-1]}", flush=True)
    soak.hub.terminate()
    if soak.hub.wait(30):
        sys.exit("The hub did not stop cleanly.")
    soak.listener.wait_until("status", "offline")
    print(f"events: {len(soak.listener.events())}")
    threads, descriptors, memory_mb = zip(*samples, strict=True)
    warm_mb = memory_mb[min(len(FAULTS), rounds) - 1 :]  # after one of each fault
    return {what: max(times_s) for what, times_s in soak.times_s.items()} | {
        "starts with no end, ends with no start": stray_events(soak),
        "counts published while not ok": counts_while_not_ok(soak.listener),
        "reports of a knocked camera": sum("camera_moved" in each for each in soak.listener.heard("health")),
        "spread of threads": max(threads) - min(threads),
        "spread of descriptors": max(descriptors) - min(descriptors),
        "spread of memory after warm-up, MB": max(warm_mb) - min(warm_mb),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path, help="a recording's folder, with three or more cameras")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--period", type=float, default=60, help="seconds from one fault to the next")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        soak = Soak(options.recording, Path(folder), stack, options.period / 4)
        worst = run(soak, round(options.minutes * 60 / options.period), options.period)
    for what, value in worst.items():
        print(f"{what:<42}{value:6.1f}  limit {LIMITS[what]:<4}{'ok' if value <= LIMITS[what] else 'FAILED'}")
    sys.exit(any(value > LIMITS[what] for what, value in worst.items()))


if __name__ == "__main__":
    main()
