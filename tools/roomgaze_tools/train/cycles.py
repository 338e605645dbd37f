"""Training as both papers do it: back-propagation of squared error, cycle after cycle over one fixed set."""

import copy
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from roomgaze.core.arrays import Floats
from roomgaze.core.progress import progress
from roomgaze_tools.train.checkpoint import Checkpoint, device

TRIAL_CYCLES = 20

log = logging.getLogger(__name__)


class Examples(NamedTuple):
    inputs: Floats  # (n, height, width, channels)
    targets: Floats  # (n, outputs)


class Lesson(NamedTuple):
    training: Examples
    validation: Examples
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0  # of the weights from the input
    annealed: bool = False  # the learning rate falls to nothing over the last two thirds
    starts: int = 1  # this many are tried briefly, since a tiny network often settles in a poor minimum


def train(name: str, load: Callable[[], Lesson], out: Path, cycles: int, seed: int) -> None:
    """Keep the cycle that does best on the validation set. An unfinished `out` is resumed."""
    recipe = {"steps": cycles, "seed": seed}
    start, lesson = replace(Checkpoint.new(name, seed), recipe=recipe).resumed(out), load()
    if not start.progress and lesson.starts > 1:
        tried = (Checkpoint.new(name, seed * lesson.starts + each) for each in range(lesson.starts))
        start = replace(start, weights=min(tried, key=partial(_trial_error, lesson)).weights)
    best, network = start.weights, start.build().to(device())
    optimizer, saved = _optimizer(network, lesson), start.progress or {"step": 0, "error": torch.inf}
    if start.progress:
        network.load_state_dict(saved["weights"])
        optimizer.load_state_dict(saved["optimizer"])
    first, least = saved["step"], saved["error"]
    for cycle in progress(range(first + 1, cycles + 1), name, cycles, initial=first):
        share = min(1.5 * (cycles + 1 - cycle) / cycles, 1.0) if lesson.annealed else 1.0
        if (error := _cycle(network, optimizer, lesson, share, seed * cycles + cycle)) < least:
            best, least = copy.deepcopy(network.state_dict()), error
        state = {"weights": network.state_dict(), "optimizer": optimizer.state_dict()}
        Checkpoint(name, best, recipe, {"step": cycle, "error": least} | state).save(out)
    log.info("The least validation error is %.3g", least)
    Checkpoint(name, best, recipe).finished().save(out)


def _optimizer(network: nn.Module, lesson: Lesson) -> torch.optim.Adam:
    first, *others = network.parameters()
    optimizer = torch.optim.Adam([first], weight_decay=lesson.weight_decay)
    optimizer.add_param_group({"params": others, "weight_decay": 0.0})
    return optimizer


def _cycle(network: nn.Module, optimizer: torch.optim.Adam, lesson: Lesson, share: float, seed: int) -> float:
    """One pass at this share of the learning rate. It returns the validation error."""
    for group in optimizer.param_groups:
        group["lr"] = share * lesson.learning_rate
    order = torch.randperm(len(lesson.training.targets), generator=torch.Generator().manual_seed(seed))
    for rows in torch.split(order, lesson.batch_size):
        optimizer.zero_grad()
        batch = Examples(*(each[rows.numpy()] for each in lesson.training))
        torch.autograd.backward(squared_error(network, batch))
        optimizer.step()
    with torch.no_grad():
        return squared_error(network, lesson.validation).item()


def _trial_error(lesson: Lesson, start: Checkpoint) -> float:
    optimizer = _optimizer(network := start.build().to(device()), lesson)
    return min(_cycle(network, optimizer, lesson, 1.0, cycle) for cycle in range(TRIAL_CYCLES))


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
