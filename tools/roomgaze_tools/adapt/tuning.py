"""Teaching a pose network a room's labels, while it keeps all its other answers."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.progress import progress
from roomgaze.perception.fusion.bayes import normalize
from roomgaze.perception.vision import pose
from roomgaze_tools.conversion.rehearsal import rehearsal
from roomgaze_tools.train.augment import Sensor, jittered
from roomgaze_tools.train.bins import bell
from roomgaze_tools.train.checkpoint import device, fast_arithmetic

BATCH = 64  # of the room's crops, and as many bundled ones
MAX_STEPS, MAX_CYCLES = 1200, 10
LEARNING_RATE = 2e-4
SHIFT_PX = 1.5  # with mirroring, it keeps the wall behind a seat from standing in for the head
REHEARSAL_WEIGHT, KEEP_WEIGHT = 2.0, 0.2  # of the bundled crops' yaw; and of all outputs but yaw


def tuned(start: nn.Module, crops: Image, above_deg: Floats, yaw_deg: Floats, seed: int) -> nn.Module:
    """Batch normalisation keeps its statistics, which one room would skew."""
    start, network = (
        copy.deepcopy(start).eval().to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        for _ in range(2)
    )
    rng, sensor, (bundled, bundled_deg) = np.random.default_rng(seed), Sensor(pose.CROP_PX), rehearsal()
    steps = min(MAX_STEPS, MAX_CYCLES * len(crops) // BATCH + 10)
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.15)
    for _ in progress(range(steps), "tuning"):
        own, old = rng.integers(len(crops), size=BATCH), rng.integers(len(bundled), size=BATCH)
        mirrored = rng.random(2 * BATCH) < 0.5
        pictures = [
            jittered(rng, crop, SHIFT_PX, flip)
            for crop, flip in zip([*crops[own], *bundled[old]], mirrored, strict=True)
        ]
        pictures[BATCH:] = [sensor(rng, each, rng.uniform(0.6, 1)) for each in pictures[BATCH:]]
        inputs = pose.pose_input(np.array(pictures), np.r_[above_deg[own], bundled_deg[old]])
        batch = torch.as_tensor(inputs, device=device()).permute(0, 3, 1, 2)
        with fast_arithmetic():
            with torch.no_grad():
                before = start(batch)
            now = network(batch)
        labels_deg = np.where(mirrored[:BATCH], -1, 1) * yaw_deg[own]
        optimizer.zero_grad()
        torch.autograd.backward(_loss(now.float().flatten(1), before.float().flatten(1), labels_deg))
        optimizer.step()
        schedule.step()
    result: nn.Module = network.cpu()
    return result


def blended(start: nn.Module, end: nn.Module, share: float) -> dict[str, Tensor]:
    """The weights that are this share of the way from one network to the other."""
    after = end.state_dict()
    return {
        key: each.lerp(after[key], share) if each.is_floating_point() else each
        for key, each in start.state_dict().items()
    }


def _loss(now: Tensor, before: Tensor, labels_deg: Floats) -> Tensor:
    taught = now.new_tensor(normalize(bell(labels_deg)))
    others = np.delete(np.arange(now.shape[1]), pose.YAW)
    return (
        functional.cross_entropy(now[:BATCH, pose.YAW], taught, label_smoothing=0.01)
        + REHEARSAL_WEIGHT
        * functional.cross_entropy(now[BATCH:, pose.YAW], before[BATCH:, pose.YAW].softmax(1))
        + KEEP_WEIGHT * functional.smooth_l1_loss(now[:, others], before[:, others]) * len(others)
    )
