"""The tick beside that of another checkout, by `roomgaze bench`, and the work that is counted in it.

Usage: python benchmarks/tick.py RECORDING... --beside CHECKOUT [--rounds 3]
The two take turns, and the quickest round of each counts.
"""

import argparse
import cProfile
import json
import os
import pstats
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from roomgaze.capture.recording import Recording
from roomgaze.commands.bench import WARM_UP_S
from roomgaze.hub.assembly import Installation
from roomgaze.hub.sensing import SensingMonitor
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.evaluate.inputs import room_of
from roomgaze_tools.evaluate.table import aligned
from roomgaze_tools.verify.cost import multiply_adds

ROOT = Path(__file__).parents[1]


def tick_ms(checkout: Path, folder: Path) -> tuple[float, float]:
    """The mean and the 99th percentile, decoding aside. NaN if that code refuses the recording."""
    command = [Path(sys.executable).with_name("roomgaze"), "bench", folder, "--json"]
    run = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONPATH": str(checkout / "edge")}
    )
    if run.returncode:
        return np.nan, np.nan
    report = json.loads(run.stdout)
    return sum(report["stages_ms"].values()) - report["stages_ms"]["decode"], report["tick_p99_ms"]


def work(folder: Path) -> dict[str, str]:
    """For a mean tick. It does not depend on the machine's speed or its load."""
    recording, inputs, run, profile = Recording(folder), Counter(), Network.run, cProfile.Profile()
    monitor = SensingMonitor(Installation.build(room_of(folder, None), recording.cameras))

    def counted(network: Network, batch: np.ndarray) -> np.ndarray:
        inputs[network, batch.shape[1:]] += len(batch)
        return run(network, batch)

    ticks = 0
    for _, time_s, frames in recording.ticks():
        if time_s < WARM_UP_S:
            monitor.step(time_s, frames)
        else:
            Network.run, ticks = counted, ticks + 1
            profile.runcall(monitor.step, time_s, frames)
    Network.run = run
    total = sum(
        count * multiply_adds(network, np.zeros((1, *shape))) for (network, shape), count in inputs.items()
    )
    return {
        "M MAC": f"{total / ticks / 1e6:.0f}",
        "calls": f"{pstats.Stats(profile).total_calls / ticks:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--beside", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    options, table = parser.parse_args(), []
    for folder in options.recordings:
        rounds = [[tick_ms(each, folder) for each in (ROOT, options.beside)] for _ in range(options.rounds)]
        cells = {"recording": folder.name}
        for name, (own_ms, other_ms) in zip(("mean", "p99"), np.min(rounds, axis=0).T, strict=True):
            cells |= {f"{name} ms": f"{own_ms:.1f}", f"its {name}": f"{other_ms:.1f}"}
            cells[f"{name} ratio"] = f"{own_ms / other_ms:.2f}"
        table.append(cells | work(folder))
    print(aligned(table))


if __name__ == "__main__":
    main()
