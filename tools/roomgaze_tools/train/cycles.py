"""Training as both papers do it: back-propagation of squared error, cycle after cycle over one fixed set."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from roomgaze.core.arrays import Floats
from roomgaze_tools.train.checkpoint import Checkpoint, device


class Examples(NamedTuple):
    inputs: Floats  # (n, height, width, channels)
    targets: Floats  # (n, outputs)


class Lesson(NamedTuple):
    training: Examples
    validation: Examples
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0  # of the weights from the input


def train(name: str, lesson: Callable[[], Lesson], out: Path, cycles: int, seed: int) -> None:
    """Keep the cycle that does best on the validation set. An unfinished `out` is resumed."""
    start = Checkpoint.resume(out, name, recipe := {"steps": cycles, "seed": seed})
    training, validation, batch_size, learning_rate, weight_decay = lesson()
    best, progress = (
        start.weights,
        start.progress or {"step": 0, "error": torch.inf, "weights": start.weights},
    )
    network, least = start.build().to(device()), progress["error"]
    network.load_state_dict(progress["weights"])
    first, *others = network.parameters()
    optimizer = torch.optim.Adam([first], learning_rate, weight_decay=weight_decay)
    optimizer.add_param_group({"params": others, "weight_decay": 0.0})
    if progress["step"]:
        optimizer.load_state_dict(progress["optimizer"])
    bar = tqdm(
        range(progress["step"] + 1, cycles + 1), name, cycles, initial=progress["step"], mininterval=10
    )
    for cycle in bar:
        order = torch.randperm(
            len(training.targets), generator=torch.Generator().manual_seed(seed * cycles + cycle)
        )
        for rows in torch.split(order, batch_size):
            optimizer.zero_grad()
            torch.autograd.backward(
                squared_error(network, Examples(*(each[rows.numpy()] for each in training)))
            )
            optimizer.step()
        with torch.no_grad():
            if (error := squared_error(network, validation).item()) < least:
                best, least = copy.deepcopy(network.state_dict()), error
                bar.set_postfix(best_cycle=cycle, validation_error=error, refresh=False)
        state = {"weights": network.state_dict(), "optimizer": optimizer.state_dict()}
        Checkpoint(name, best, recipe, {"step": cycle, "error": least} | state).save(out)
    Checkpoint(name, best, recipe).finished().save(out)


def squared_error(network: nn.Module, examples: Examples) -> torch.Tensor:
    """Of a perceptron. Its convolutions are run as matrix products, which is far faster."""
    place = next(network.parameters()).device
    values, targets = (torch.as_tensor(each, device=place).flatten(1).float() for each in examples)
    for layer in network.children():
        if isinstance(layer, nn.Conv2d):
            values = functional.linear(values, layer.weight.permute(0, 2, 3, 1).flatten(1), layer.bias)
        else:
            values = layer(values)
    return (values - targets).square().sum(dim=1).mean()
