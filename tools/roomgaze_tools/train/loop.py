"""The training loop. Each batch is seeded by its step, so a run that resumes is the run that was stopped."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from roomgaze.core.arrays import Floats
from roomgaze_tools.networks import answer
from roomgaze_tools.simulate.avatar import Split
from roomgaze_tools.train.checkpoint import Checkpoint, device, fast_arithmetic
from roomgaze_tools.train.detector_task import DetectorTask
from roomgaze_tools.train.optimizer import Optimizer
from roomgaze_tools.train.pose_task import PoseTask

LEARNING_RATES = {"detector": 3e-3, "finder": 1e-3, "pose": 2.5e-3}
WARM_UP_STEPS = 100
ROUND_STEPS = 1000  # a round begins with a review, and ends with a validation and a checkpoint
VALIDATION_BATCHES = 24


class Task(Protocol):
    def review(self, rng: np.random.Generator, network: Callable[[Floats], Floats]) -> None:
        """Choose what the next round dwells on, by what the network gets wrong now."""

    def batch(self, rng: np.random.Generator) -> tuple[Floats, dict[str, Floats]]: ...
    def loss(self, output: Tensor, truth: dict[str, Tensor]) -> Tensor: ...
    def score(self, output: Floats, truth: dict[str, Floats]) -> dict[str, float]: ...


def load_task(network: str, data: Path, samples: Path, split: Split) -> Task:
    return PoseTask(data, samples, split) if network == "pose" else DetectorTask(data, samples, split)


def train(
    name: str, data: Path, samples: Path, out: Path, steps: int, seed: int, base: Path | None = None
) -> None:
    """Train into the checkpoint `out`, from where it stopped if it is there, or else from `base`."""
    first_weights = Checkpoint.load(base) if base else None
    recipe = {"steps": steps, "seed": seed} | ({"start": first_weights.recipe} if first_weights else {})
    start = Checkpoint.resume(out, name, recipe, first_weights)
    task, validation = load_task(name, data, samples, "train"), load_task(name, data, samples, "validation")
    held_out = [validation.batch(np.random.default_rng(i)) for i in range(VALIDATION_BATCHES)]
    network = start.build().to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    tensor = partial(torch.as_tensor, dtype=torch.float32, device=device())
    optimizer, first = Optimizer(network), start.progress["step"] if start.progress else 0
    if start.progress:
        optimizer.restore(start.progress["optimizer"])
    for step in tqdm(range(first + 1, steps + 1), name, steps, initial=first, mininterval=10):
        rng = np.random.default_rng([seed, step])
        if step > ROUND_STEPS and (step - 1) % ROUND_STEPS == 0:
            task.review(rng, partial(answer, network))
        inputs, truth = task.batch(rng)
        with fast_arithmetic():
            output = network.train()(tensor(inputs).permute(0, 3, 1, 2))
        torch.autograd.backward(task.loss(output.float(), {key: tensor(each) for key, each in truth.items()}))
        optimizer.step(
            LEARNING_RATES[name] * min(step / WARM_UP_STEPS, (steps + 1 - step) / (0.8 * steps), 1.0)
        )
        if step % ROUND_STEPS == 0 or step == steps:
            scores = _validate(network, validation, held_out)
            tqdm.write(f"step {step}: " + ", ".join(f"{key} {value:.3g}" for key, value in scores.items()))
            Checkpoint(name, network.state_dict(), recipe, {"step": step, "optimizer": optimizer.state}).save(
                out
            )
    Checkpoint(name, network.state_dict(), recipe).finished().save(out)


def _validate(
    network: nn.Module, task: Task, batches: list[tuple[Floats, dict[str, Floats]]]
) -> dict[str, float]:
    truth = {key: np.concatenate([truth[key] for _, truth in batches]) for key in batches[0][1]}
    return task.score(np.concatenate([answer(network, inputs) for inputs, _ in batches]), truth)
