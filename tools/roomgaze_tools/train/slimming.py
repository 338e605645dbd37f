"""A narrower pose network: the strongest channels of a trained one, which then teaches it."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from roomgaze.perception.vision import pose
from roomgaze_tools.train.checkpoint import Checkpoint

WIDTHS = (16, 16, 48, 48, 80, 80, 128, 192)  # Arm's int8 kernels work on 16 channels at a time
YAW_WEIGHT, HEAD_WEIGHT, REST_WEIGHT = 3.0, 1.5, 0.3  # against the labels' loss. They were set by hand.
_REST = [channel for channel in range(1, pose.OUTPUTS) if channel not in range(pose.OUTPUTS)[pose.YAW]]


def slimmed(wide: Checkpoint) -> Checkpoint:
    """Each layer keeps the channels that its batch normalisation and the next layer weigh most."""
    weights, kernels = dict(wide.weights), [key for key, each in wide.weights.items() if each.ndim == 4]
    for layer, (width, following) in enumerate(zip(WIDTHS, kernels[1:], strict=True)):
        use = weights[following].float().transpose(0, 1).flatten(1).norm(dim=1)
        kept = (use * weights[f"{layer}.1.weight"].abs()).argsort(descending=True)[:width]
        weights |= {
            key: each[kept] for key, each in weights.items() if key.startswith(f"{layer}.") and each.ndim
        }
        weights[following] = weights[following][:, kept]
    return replace(wide, weights=weights)


def distillation_loss(teacher: nn.Module, inputs: Tensor, output: Tensor) -> Tensor:
    """Hinton, Vinyals and Dean (2015). The teacher also knows how unsure a crop should leave one."""
    with torch.no_grad():
        taught = teacher(inputs).flatten(1).float()
    output, is_head = output.flatten(1), taught[:, 0].sigmoid()
    yaw = functional.cross_entropy(output[:, pose.YAW], taught[:, pose.YAW].softmax(dim=1))
    head = functional.binary_cross_entropy_with_logits(output[:, 0], is_head)
    rest = functional.smooth_l1_loss(output[:, _REST], taught[:, _REST], reduction="none", beta=0.3)
    loss: Tensor = YAW_WEIGHT * yaw + HEAD_WEIGHT * head + REST_WEIGHT * (is_head * rest.sum(dim=1)).mean()
    return loss
