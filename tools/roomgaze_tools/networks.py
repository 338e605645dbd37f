"""The networks: ours, which are plain convolutions with ReLU, and an engineer's own."""

import pkgutil
import sys
import tomllib
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.files.validation import read_text, validate
from roomgaze.perception.vision import maps, pose, voit
from roomgaze.perception.vision.declaration import Declaration
from roomgaze_tools.finder import Finder, layer
from roomgaze_tools.label import turns

POSE_WIDTHS = (16, 32, 64, 64, 96, 96, 128, 192)


def detector_network(outputs: int = maps.CELLS * maps.HEAD_CHANNELS) -> nn.Module:
    """A small one of heads alone, which needs no pretrained weights."""
    return nn.Sequential(
        layer(maps.INPUTS, 24, 5, stride=4),
        layer(24, 32, 3, stride=2),
        layer(32, 32, 3),
        layer(32, 64, 3, stride=2),
        layer(64, 64, 3),
        layer(64, 64, 3),
        layer(64, 96),
        nn.Conv2d(96, outputs, 1),
    )


def pose_network(outputs: int = pose.OUTPUTS, widths: Sequence[int] = POSE_WIDTHS) -> nn.Module:
    """Every other layer halves the side, and the last takes in the 3x3 pixels that are left."""
    *steps, last = pairwise([pose.INPUTS, *widths])
    return nn.Sequential(
        *(layer(*step, 3, stride=2 - number % 2) for number, step in enumerate(steps)),
        layer(*last, 3, padded=False),
        nn.Conv2d(widths[-1], outputs, 1),
    )


def _perceptron(side_px: int, inputs: int, hidden: int, outputs: int) -> nn.Module:
    """Three layers with sigmoids. They are written as convolutions, so that TFLite takes any batch."""
    return nn.Sequential(
        nn.Conv2d(inputs, hidden, side_px), nn.Sigmoid(), nn.Conv2d(hidden, outputs, 1), nn.Sigmoid()
    )


# Each may be told its number of outputs.
NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "detector": detector_network,
    "finder": Finder,
    "pose": pose_network,
    "voit2006": lambda outputs=voit.OUTPUTS: _perceptron(voit.SIDE_PX, voit.INPUTS, 100, outputs),
    "fitzpatrick": lambda outputs=4: _perceptron(turns.SIDE_PX, 1, 2, outputs),
}


def own_network(factory: str) -> nn.Module:
    """What `--network module:function` builds. It runs the engineer's code."""
    sys.path.append(str(Path.cwd()))
    try:
        network = pkgutil.resolve_name(factory)()
    except (ImportError, AttributeError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(
            f"--network {factory}: {error}. Give module:function, importable from here."
        ) from None
    if not isinstance(network, nn.Module):
        raise InputError(f"--network {factory}: it returns no torch.nn.Module. Make it return one.")
    return network


def read_declaration(path: Path) -> Declaration:
    """What `--declaration` names."""
    try:
        return validate(Declaration, tomllib.loads(read_text(path)), path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct it there.") from None


class Joined(nn.Module):
    """A network whose outputs, of any number and shape, are laid end to end: (n, channels)."""

    def __init__(self, network: nn.Module, one_by_one: bool) -> None:
        super().__init__()
        self.wrapped, self._one_by_one = network, one_by_one  # the converter's name, which reports leave out

    def forward(self, inputs: Tensor) -> Tensor:
        if self._one_by_one and len(inputs) > 1:
            return torch.cat([self(each) for each in inputs[:, None]])
        said = self.wrapped(inputs.contiguous())  # `view` fails on the channels-last layout
        parts = (
            said.values() if isinstance(said, dict) else said if isinstance(said, tuple | list) else [said]
        )
        return torch.cat([part.reshape(len(inputs), -1) for part in parts], dim=1)


def fitted(network: nn.Module, declaration: Declaration, place: str) -> tuple[nn.Module, int]:
    """The network as one that gives (n, channels) for any n, and how many; if its declaration fits it."""
    height, width, depth = declaration.input.shape
    inputs = np.random.default_rng(0).normal(size=(2, height, width, depth))
    try:
        alone = answer(Joined(network, one_by_one=True), inputs)
    except (RuntimeError, ValueError, AttributeError, TypeError, AssertionError) as error:
        raise InputError(
            f"{place}: it does not take (1, {depth}, {height}, {width}): {str(error).partition(chr(10))[0]}. "
            "Correct the declaration's [input]."
        ) from None
    if (channels := alone.shape[1]) <= (last := max(declaration.channels)):
        raise InputError(
            f"{place}: it gives {channels} channels, and its declaration reads {last + 1}. Correct that."
        )
    try:
        batched = np.allclose(answer(Joined(network, one_by_one=False), inputs), alone, 1e-2, 1e-3)
    except (RuntimeError, ValueError, AssertionError):  # as from x.view(1, -1)
        batched = False
    return Joined(network, one_by_one=not batched).eval(), channels


@torch.no_grad()
def answer(network: nn.Module, inputs: Floats) -> Floats:
    """A network's output, with channels last on both sides as the hub has them."""
    batch = torch.as_tensor(inputs, dtype=torch.float32, device=next(network.parameters()).device)
    output: Floats = network.eval()(batch.permute(0, 3, 1, 2)).movedim(1, -1).cpu().numpy()
    return output
