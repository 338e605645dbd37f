"""Run the hub for an hour with a fault every minute. Fail if it crashes, drifts or is slow to heal.

Usage: python benchmarks/soak.py RECORDING [--minutes 60] [--period 60] [--faults NAME ...]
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
from testbed.faulty import FaultyCamera
from testbed.ledger import unmatched
from testbed.relay import Relay
from testbed.running import ROOMGAZE, transcode, write_room
from testbed.servers import HOST, USERNAME, Broker, RtspServer, Subscriber, wait_for

TARGET = '[[target]]\nname = "Lamp"\nshape = "point"\ncenter_m = [1, 1, 1.2]\n'
ALLOW_ALL = f"topic readwrite #\nuser {USERNAME}\ntopic readwrite #\n"  # to the hub, and to the listener
ALTERATIONS = {  # of the first camera's video, as ffmpeg's filters
    "small": "scale=iw/2:-2",
    "squeezed": "scale=704:480",
    "covered": "drawbox=c=0x181818:t=fill,noise=c0s=12:c0f=t",
    "frozen": "trim=end_frame=1,tpad=stop_mode=clone:stop_duration=10",
    "knocked": "scroll=hpos=0.05",
}
LIMITS = {
    "wrong picture named after, s": 45,
    "cameras closed after, s": 2,
    "camera offline after, s": 5,
    "camera online after, s": 10,
    "retained topics right after, s": 15,
    "starts with no end, ends with no start": 0,
    "counts published while not ok": 0,
    "false reports of a knocked camera": 0,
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
        self._turns, self._first = itertools.cycle(names), names[0]
        self._altered = {
            kind: transcode(self._videos[names[0]], folder / f"{kind}.mp4", "-t", "10", "-vf", filters)
            for kind, filters in ALTERATIONS.items()
        }
        self._faulty = stack.enter_context(FaultyCamera("trickle"))
        self._acl = folder / "acl"
        self._acl.write_text(ALLOW_ALL)
        self.excused_reports = 0  # of a camera that was knocked on purpose
        lasting = ["persistence true", f"persistence_location {folder}/", f"acl_file {self._acl}"]
        self._broker = stack.enter_context(Broker(folder, settings=lasting))
        self._rtsp = stack.enter_context(RtspServer(folder))
        # The true streams never restart one by one, which would put them many seconds out of step.
        (folder / "spare").mkdir()
        self._spare = stack.enter_context(RtspServer(folder / "spare"))
        self._links = {name: stack.enter_context(Relay(self._rtsp.port)) for name in names}
        self._uplink = stack.enter_context(Relay(self._broker.port))
        self.listener = stack.enter_context(Subscriber(self._broker.port, lasting=True))
        self._rtsp.play_in_step(self._videos)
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
        self._outage(name, lambda: self._route(name, self._spare), lambda: self._route(name, self._rtsp))

    def camera_hangs(self) -> None:
        name = next(self._turns)
        self._outage(name, self._links[name].hang, self._links[name].resume)

    def all_cameras_die(self) -> None:
        self._rtsp.stop()
        self.listener.wait_until("sensing", "blind")
        time.sleep(self._fault_s)
        self._rtsp.start()
        self._rtsp.play_in_step(self._videos)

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
        for kind in ("small", "squeezed"):
            with self._first_camera_shows(self._altered[kind]):
                time.sleep(self._fault_s / 2 + 3)
                self._wait_for_camera(self._first, None, usable=True)

    def lens_is_covered(self) -> None:
        self._wrong_picture(self._altered["covered"], "camera_black")

    def picture_freezes(self) -> None:
        self._wrong_picture(self._altered["frozen"], "camera_frozen")

    def camera_is_knocked(self) -> None:
        before = self.reports_of_a_knock()
        self._wrong_picture(self._altered["knocked"], "camera_moved")
        self.excused_reports += self.reports_of_a_knock() - before

    def cameras_are_swapped(self) -> None:
        self._wrong_picture(list(self._videos.values())[1], "camera_swapped")

    def camera_trickles_into_privacy(self) -> None:
        self._route(self._first, self._faulty)
        self._wait_for_camera(self._first, "camera_no_answer", usable=False)
        time.sleep(3)
        self._route(self._first, self._rtsp)
        self.privacy()

    def topics_are_overwritten(self) -> None:
        with self._timed("retained topics right after, s"):
            self.listener.say("privacy", "ON", retain=True)
            self.listener.say("status", "offline", retain=True)
            wait_for(lambda: self.listener.retained()["status"] == "online")
            self.listener.wait_until("privacy", "OFF")

    def acl_denies(self) -> None:
        self._acl.write_text("topic deny roomgaze/lounge/privacy/set\n" + ALLOW_ALL)
        self._broker.reload()
        self.listener.wait_for_problems("broker_denied", timeout_s=90)
        self._acl.write_text(ALLOW_ALL)
        self._broker.reload()
        self.listener.wait_for_problems()

    def reports_of_a_knock(self) -> int:
        return sum("camera_moved" in each for each in self.listener.heard("health"))

    def broker_restarts(self) -> None:
        self._broker_outage(self._broker.shut_down, self._broker.start)

    def broker_hangs(self) -> None:
        self._broker_outage(self._uplink.hang, self._uplink.resume)

    def privacy(self) -> None:
        with self._timed("cameras closed after, s"):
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

    @contextmanager
    def _first_camera_shows(self, video: Path):
        self._spare.play(self._first, video)
        self._route(self._first, self._spare)
        yield
        self._route(self._first, self._rtsp)
        self._spare.unplug(self._first)
        self._wait_for_camera(self._first, None, usable=True)

    def _wrong_picture(self, video: Path, code: str) -> None:
        with self._first_camera_shows(video), self._timed("wrong picture named after, s"):
            self._wait_for_camera(self._first, code, usable=False)

    def _wait_for_camera(self, name: str, problem: str | None, usable: bool) -> None:
        """For a new `health` that says this of it."""
        before = len(self.listener.heard("health"))

        def said():
            entries = (json.loads(each)["cameras"][name] for each in self.listener.heard("health")[before:])
            return any((entry["problem"], entry["usable"]) == (problem, usable) for entry in entries)

        wait_for(said, 60)

    def _route(self, name: str, server) -> None:
        self._links[name].onward_port = server.port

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
    Soak.lens_is_covered,
    Soak.topics_are_overwritten,
    Soak.camera_is_knocked,
    Soak.camera_trickles_into_privacy,
    Soak.picture_freezes,
    Soak.acl_denies,
    Soak.cameras_are_swapped,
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
    print(*strays, f"of these, ends of starts that went down with the broker: {excused}", sep="\n")
    return len(strays) - excused


def own_bytes(process: psutil.Process) -> int:
    """Not the pages of its libraries' files, which the kernel takes back when it likes."""
    return sum(each.anonymous + each.swap for each in process.memory_maps())


def run(soak: Soak, faults: list, rounds: int, period_s: float) -> dict[str, float]:
    soak.wait_until_well()
    samples = []
    for number, fault in zip(range(rounds), itertools.cycle(faults)):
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
        print(f"{number + 1:3} {fault.__name__:<30} threads, descriptors, MB: {samples[-1]}", flush=True)
    soak.hub.terminate()
    if soak.hub.wait(30):
        sys.exit("The hub did not stop cleanly.")
    soak.listener.wait_until("status", "offline")
    print(f"events: {len(soak.listener.events())}")
    threads, descriptors, memory_mb = zip(*samples, strict=True)
    warm_mb = memory_mb[min(len(faults), rounds) - 1 :]  # after one of each fault
    return {what: max(times_s) for what, times_s in soak.times_s.items()} | {
        "starts with no end, ends with no start": stray_events(soak),
        "counts published while not ok": counts_while_not_ok(soak.listener),
        "false reports of a knocked camera": soak.reports_of_a_knock() - soak.excused_reports,
        "spread of threads": max(threads) - min(threads),
        "spread of descriptors": max(descriptors) - min(descriptors),
        "spread of memory after warm-up, MB": max(warm_mb) - min(warm_mb),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path, help="a recording's folder, with three or more cameras")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--period", type=float, default=60, help="seconds from one fault to the next")
    by_name = {fault.__name__: fault for fault in FAULTS}
    parser.add_argument("--faults", nargs="+", choices=by_name, default=by_name, help="only these")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        soak = Soak(options.recording, Path(folder), stack, options.period / 4)
        worst = run(
            soak,
            [by_name[name] for name in options.faults],
            round(options.minutes * 60 / options.period),
            options.period,
        )
    for what, value in worst.items():
        print(f"{what:<42}{value:6.1f}  limit {LIMITS[what]:<4}{'ok' if value <= LIMITS[what] else 'FAILED'}")
    sys.exit(any(value > LIMITS[what] for what, value in worst.items()))


if __name__ == "__main__":
    main()
