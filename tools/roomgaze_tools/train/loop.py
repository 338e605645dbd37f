"""The training loop. Each batch is seeded by its step, so a run that resumes is the run that was stopped."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.progress import progress
from roomgaze_tools.networks import NETWORKS, answer, fitted
from roomgaze_tools.train.checkpoint import Checkpoint, device, fast_arithmetic
from roomgaze_tools.train.optimizer import Optimizer
from roomgaze_tools.train.rehearsal import Rehearsal
from roomgaze_tools.train.run import Run
from roomgaze_tools.train.slimming import distillation_loss
from roomgaze_tools.train.task import Task

WARM_UP_STEPS = 100
ROUND_STEPS = 1000  # a round begins with a review, and ends with a validation and a checkpoint
VALIDATION_BATCHES = 24


def train(run: Run, out: Path, bundled: tuple[Image, Floats]) -> None:
    """Train into the checkpoint `out`, from where it stopped if it is there.

    A run that tunes rehearses the `bundled` pictures, each of which has its camera's elevation.
    """
    start, steps = run.first.resumed(out), run.steps
    out.parent.mkdir(parents=True, exist_ok=True)
    built, network = _on_device(start, run)
    task, validation = run.task("train"), run.task("validation")
    held_out = [validation.batch(np.random.default_rng(i)) for i in range(VALIDATION_BATCHES)]
    rehearsal = Rehearsal(task, _on_device(run.first, run)[1], *bundled) if run.tunes else None
    teacher = run.teacher and _on_device(run.teacher, run)[1]
    tensor = partial(torch.as_tensor, dtype=torch.float32, device=device())
    optimizer, first = Optimizer(built), start.progress["step"] if start.progress else 0
    if start.progress:
        optimizer.restore(start.progress["optimizer"])
    elif run.tunes:
        _validate(0, network, validation, held_out)
    for step in progress(range(first + 1, steps + 1), run.role, steps, initial=first):
        rng = np.random.default_rng([run.seed, step])
        torch.manual_seed(rng.integers(2**32))  # for dropout
        if step > ROUND_STEPS and (step - 1) % ROUND_STEPS == 0:
            task.review(rng, partial(answer, network))
        inputs, truth = task.batch(rng)
        batch = tensor(rehearsal.extended(rng, inputs) if rehearsal else inputs).permute(0, 3, 1, 2)
        with fast_arithmetic():
            # Tuning keeps batch normalisation's statistics, which a small set would skew.
            output = network.train(not run.tunes)(batch).float()
            drift = rehearsal.loss(batch, output) if rehearsal else 0.0
            drift += distillation_loss(teacher, batch, output) if teacher else 0.0
        loss = task.loss(output[: len(inputs)], {key: tensor(each) for key, each in truth.items()})
        torch.autograd.backward(loss + drift)
        optimizer.step(run.learning_rate * min(step / WARM_UP_STEPS, (steps + 1 - step) / (0.8 * steps), 1.0))
        if step % ROUND_STEPS == 0 or step == steps:
            _validate(step, network, validation, held_out)
            reached = {"step": step, "optimizer": optimizer.state}
            replace(start, weights=built.state_dict(), progress=reached).save(out)
    replace(start, weights=built.state_dict()).finished().save(out)


def _on_device(checkpoint: Checkpoint, run: Run) -> tuple[nn.Module, nn.Module]:
    """Its network, and the same as the task takes it. An engineer's may not bear the faster layout."""
    built = checkpoint.build().to(device())
    if checkpoint.network in NETWORKS:
        return built, built.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return built, fitted(built, run.declaration, checkpoint.network)[0] if run.declaration else built


def _validate(
    step: int, network: nn.Module, task: Task, batches: list[tuple[Floats, dict[str, Floats]]]
) -> None:
    truth = {key: np.concatenate([truth[key] for _, truth in batches]) for key in batches[0][1]}
    scores = task.score(np.concatenate([answer(network, inputs) for inputs, _ in batches]), truth)
    tqdm.write(f"step {step}: " + ", ".join(f"{key} {value:.3g}" for key, value in scores.items()))
