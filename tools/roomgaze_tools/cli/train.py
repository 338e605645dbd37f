"""roomgaze-tools train"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from roomgaze.core.errors import InputError

SHIPPED_STEPS = {"finder": 11_000, "detector": 9_000, "pose": 8_000, "voit2006": 100, "fitzpatrick": 300}


class Network(StrEnum):
    """The networks that can be trained."""

    finder = "finder"
    detector = "detector"
    pose = "pose"
    voit2006 = "voit2006"
    fitzpatrick = "fitzpatrick"


def train(
    network: Network,
    samples: Annotated[Path, typer.Option(help="What `simulate samples` wrote; for fitzpatrick, `label`.")],
    out: Annotated[Path, typer.Option(help="The checkpoint. An unfinished one is resumed.")],
    data: Annotated[
        Path | None, typer.Option(help="The folder that holds photos/. Not for fitzpatrick.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Or cycles, for the papers' networks. Default: as shipped.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    start: Annotated[
        Path | None, typer.Option(help="A checkpoint to go on from, for the hub's networks.")
    ] = None,
) -> None:
    """Train one of the hub's networks, or one of the two papers'."""
    from roomgaze_tools.label.turns import read_labelled
    from roomgaze_tools.train import cycles, loop, papers

    name, steps = network.value, steps or SHIPPED_STEPS[network]
    if network is Network.fitzpatrick:
        cycles.train(name, lambda: papers.fitzpatrick_lesson(read_labelled(samples), seed), out, steps, seed)
    elif data is None:
        raise InputError(f"--data: missing. Training {name} needs the folder that holds photos/.")
    elif network is Network.voit2006:
        cycles.train(name, lambda: papers.voit_lesson(data, samples, seed), out, steps, seed)
    else:
        loop.train(name, data, samples, out, steps, seed, start)
