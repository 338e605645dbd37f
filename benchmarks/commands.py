"""Time the commands that users wait for, each on a small input and on one ten times as large.

Usage: python benchmarks/commands.py DATA [--beside CHECKOUT] [--only WORD ...]

`run`, `setup`, `demo` and `record` keep to the clock, and benchmarks/live.py measures the daemon.
"""

import argparse
import compileall
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from roomgaze import bundled
from roomgaze_tools.evaluate.table import aligned
from testbed.running import filtered, stream_room
from testbed.servers import Broker, RtspServer

HERE = Path(__file__).parents[1]
PACKAGES = {"roomgaze": "roomgaze", "roomgaze-tools": "roomgaze_tools"}
SCALES = 1, 10
REPEATED_UNDER_S, REPEATS = 1.0, 5  # the least counts
# The peak memory that `wait4` gives is never less than the parent's, so a command leaves its own behind.
NOTE_STATUS = (
    "import atexit; atexit.register(lambda: open('status', 'w').write(open('/proc/self/status').read()))"
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    memory_mb: float


class Inputs:
    """Makes each input once, in a folder."""

    def __init__(self, data: Path, folder: Path, stack: ExitStack) -> None:
        self.data, self._folder, self._stack = data, folder, stack
        self.meeting, self.footage, self.streamed = map(cache, (self._meeting, self._footage, self._streamed))

    def _meeting(self, scale: int) -> Path:
        """The true tracks of a minute of four people."""
        out = self._folder / f"meeting{scale}"
        words = [*simulate("meeting", out, self.data, scale), "--seed", 31]
        subprocess.run(argv(words), cwd=self._folder, check=True)
        return out

    def _footage(self, scale: int) -> Path:
        """Six seconds of four real cameras, whose 26 s are looped for more."""
        source, out = self.data / "rooms" / "ufes_lab", self._folder / f"footage{scale}"
        return filtered(source, out, f"loop=-1:260,trim=duration={6 * scale}")

    def crowd(self, scale: int) -> Path:
        """Twenty seconds of six people who wander."""
        rng, people, out = np.random.default_rng(0), 6 * scale, self._folder / f"crowd{scale}.csv"
        poses = rng.uniform(0, (10, 10, 360), (people, 3)) + rng.normal(
            0, (0.02, 0.02, 3), (300, people, 3)
        ).cumsum(0)
        rows = [
            f"{frame},{frame / 15:.3f},p{person},{x:.3f},{y:.3f},1.6,{yaw:.1f},0"
            for frame, own in enumerate(poses)
            for person, (x, y, yaw) in enumerate(own)
        ]
        out.write_text("\n".join(["frame,time_s,person,x,y,z,yaw_deg,pitch_deg", *rows]))
        return out

    def _streamed(self) -> str:
        """The room file of the demo's four cameras on loopback."""
        rtsp, broker = (self._stack.enter_context(server(self._folder)) for server in (RtspServer, Broker))
        return stream_room(bundled.DEMO, rtsp, broker, self._folder).read_text()

    def furnished(self, scale: int) -> Path:
        """That room, with six targets and three zones."""
        rng, tables, out = np.random.default_rng(0), [self.streamed()], self._folder / f"room{scale}.toml"
        for index, center_m in enumerate(rng.uniform((1, 1, 0.5), (5.5, 4, 2), (6 * scale, 3)).tolist()):
            tables.append(f'[[target]]\nname = "t{index}"\nshape = "point"\ncenter_m = {center_m}\n')
        for index, corner_m in enumerate(rng.uniform((1, 1), (4.5, 3), (3 * scale, 2))):
            outline_m = (corner_m + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])).tolist()
            tables.append(f'[[zone]]\nname = "z{index}"\noutline_m = {outline_m}\n')
        out.write_text("".join(tables))
        return out


def simulate(scene: str, out: object, data: Path, scale: int) -> list[object]:
    return ["roomgaze-tools", "simulate", scene, out, "--data", data, "--no-video", "--seconds", 60 * scale]


def commands(make: Inputs) -> dict[str, Sequence[object] | Callable[[int], Sequence[object]]]:
    """A command's words, or a function that gives them for a scale. They run in an empty folder."""
    demo, boards = bundled.DEMO, make.data / "calibration"
    replay, calibrate, video = ["roomgaze", "replay"], ["roomgaze", "calibrate"], ["--video", "out.mp4"]

    def tracks(scale: int) -> list[object]:
        return [*replay, make.meeting(scale) / "truth.csv", "--room", make.meeting(scale) / "room.toml"]

    return {
        "--version": ["roomgaze", "--version"],
        "--help": ["roomgaze", "--help"],
        "replay, 14 min of real tracks": [*replay, make.data / "focus" / "cocktail_party" / "tracks.csv"],
        "replay --video, the demo": [*replay, demo, *video],
        "replay, 1 min of tracks": tracks,
        "replay --video, 1 min of tracks": lambda scale: [*tracks(scale), *video],
        "replay, tracks of 6 people": lambda scale: [*replay, make.crowd(scale)],
        "replay, 6 s of footage": lambda scale: [*replay, make.footage(scale)],
        "bench, 6 s of footage": lambda scale: ["roomgaze", "bench", make.footage(scale)],
        "check, 6 targets and 3 zones": lambda scale: ["roomgaze", "check", make.furnished(scale)],
        "support, 6 targets and 3 zones": lambda scale: ["roomgaze", "support", make.furnished(scale)],
        "calibrate refine": [
            *calibrate,
            "refine",
            demo,
            "--cameras",
            demo / "cameras.json",
            "--out",
            "out.json",
        ],
        "calibrate board": [
            *calibrate,
            "board",
            boards / "checkerboard_pose2sim",
            "--corners=4x7",
            "--square-mm=60",
        ],
        "calibrate import": [*calibrate, "import", boards / "formats" / "pose2sim_cameras.toml"],
        "tools --version": ["roomgaze-tools", "--version"],
        "tools simulate meeting, 1 min": lambda scale: simulate("meeting", "out", make.data, scale),
        "tools simulate evening, 1 min": lambda scale: simulate("evening", "out", make.data, scale),
        "tools evaluate --report, 1 min of tracks": lambda scale: [
            "roomgaze-tools",
            "evaluate",
            make.meeting(scale),
            "--report",
            "out.html",
        ],
        "tools convert": ["roomgaze-tools", "convert", bundled.MODELS / "pose.pt", "--out", "out"],
        "tools verify": ["roomgaze-tools", "verify", "--out", "out"],
    }


def argv(words: Sequence[object]) -> list[str]:
    start = f"{NOTE_STATUS}; from {PACKAGES[str(words[0])]}.cli import main; main()"
    return [sys.executable, "-c", start, *map(str, words[1:])]


def installed(checkout: Path, folder: Path) -> Path:
    """A copy of the code, compiled as pip would."""
    for package in ("edge/roomgaze", "tools/roomgaze_tools"):
        shutil.copytree(checkout / package, folder / Path(package).name)
    compileall.compile_dir(folder, quiet=1)
    return folder


def run(words: Sequence[object], code: Path) -> Cost | None:
    """None if it fails."""
    with TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(code), "XDG_STATE_HOME": folder}
        start_s, quiet = time.monotonic(), dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen(argv(words), cwd=folder, env=environment, **quiet)
        _, process.returncode, used = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - start_s
        if process.returncode:
            return None
        peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path(folder, "status").read_text())[1])
    return Cost(wall_s, used.ru_utime + used.ru_stime, peak_kb / 1024)


def least(words: Sequence[object], code: Path) -> Cost | None:
    cost = run(words, code)
    if cost is None or cost.cpu_s > REPEATED_UNDER_S:
        return cost
    return min(filter(None, [cost, *(run(words, code) for _ in range(REPEATS - 1))]))


def rows(
    name: str, sizes: Sequence[Sequence[object]], code: Path, beside: Path | None
) -> Iterator[dict[str, str]]:
    for scale, words in zip(SCALES, sizes, strict=False):
        own, other = least(words, code), beside and least(words, beside)
        row = {"command": name if scale == 1 else f"  {scale} times that", "wall s": "failed"}
        if own:
            row |= {"wall s": f"{own.wall_s:.2f}", "CPU s": f"{own.cpu_s:.2f}", "MB": f"{own.memory_mb:.0f}"}
        if own and other:
            row |= {"CPU s beside": f"{other.cpu_s:.2f}", "CPU ratio": f"{own.cpu_s / other.cpu_s:.2f}"}
            row |= {"wall ratio": f"{own.wall_s / other.wall_s:.2f}"}
        print(*row.values(), sep=" | ", file=sys.stderr)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--beside", type=Path, help="another checkout, whose code gets the same commands")
    parser.add_argument("--only", nargs="+", default=[""], help="the rows whose names hold one of these")
    options = parser.parse_args()

    table = []
    with TemporaryDirectory() as folder, ExitStack() as stack:
        code = installed(HERE, Path(folder, "own"))
        beside = options.beside and installed(options.beside, Path(folder, "beside"))
        for name, words in commands(Inputs(options.data.resolve(), Path(folder), stack)).items():
            if any(word in name for word in options.only):
                table += rows(name, list(map(words, SCALES)) if callable(words) else [words], code, beside)
    print(aligned([dict.fromkeys(max(table, key=len), "-") | row for row in table]))


if __name__ == "__main__":
    main()
