"""The networks. The hub's two are plain convolutions with ReLU, which lose next to nothing in int8."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from roomgaze.core.arrays import Floats, Image
from roomgaze.perception.vision import detector, pose, voit
from roomgaze.perception.vision.models import Contract
from roomgaze_tools.label import turns


class Terms(NamedTuple):
    """What a network of one kind takes and gives. Shapes are of one example, with channels last."""

    input_shape: tuple[int, int, int]
    output_shape: tuple[int, int, int]
    other_height_px: int  # the model must take this too
    torch_shapes: str
    input: str
    output: str


CONTRACTS: dict[Contract, Terms] = {
    "detector": Terms(
        (480, 640, detector.INPUTS),
        (480 // detector.STRIDE_PX, 640 // detector.STRIDE_PX, detector.OUTPUTS),
        160,
        "(n, 3, height, width) to (n, 16, height / 16, width / 16)",
        "int8 (1, height, width, 3), sides in multiples of 16, upright. BGR, each level as "
        "min(sqrt(level / the picture's mean level) - 1, 1).",
        "int8 (1, height / 16, width / 16, 16): 2 x 2 cells of 8 px, each with the logit of a head, "
        "its centre's offset from the cell's (x, y, in 2 px), and 4 * log2(size / 26 px).",
    ),
    "pose": Terms(
        (pose.CROP_PX, pose.CROP_PX, pose.INPUTS),
        (1, 1, pose.OUTPUTS),
        pose.CROP_PX,
        "(n, 4, 48, 48) to (n, 40, 1, 1)",
        "int8 (n, 48, 48, 4): an upright window of 0.4 m. BGR, less each channel's mean, over the mean of "
        "their spreads plus 4, within +-4; then the camera's elevation from the head, in 30 degrees.",
        "int8 (n, 1, 1, 40): the logit of a head; its centre (right, down, in 0.02 m); "
        "pitch (in 10 degrees); 36 logits of view yaw, bin k centred on 10 k degrees.",
    ),
    "yaw": Terms(
        (voit.SIDE_PX, voit.SIDE_PX, voit.INPUTS),
        (1, 1, voit.OUTPUTS),
        voit.SIDE_PX,
        "(n, 2, 32, 32) to (n, 36, 1, 1)",
        "int8 (n, 32, 32, 2): the middle of a pose crop. Grey, stretched from -1 to 1; "
        "then a quarter of its Sobel magnitude, at most 1.",
        "int8 (n, 1, 1, 36): from 0 to 1 for each view yaw, bin k centred on 10 k degrees.",
    ),
    "turn": Terms(
        (turns.SIDE_PX, turns.SIDE_PX, 1),
        (1, 1, len(turns.TURNS)),
        turns.SIDE_PX,
        "(n, 1, 16, 16) to (n, 4, 1, 1)",
        "int8 (n, 16, 16, 1): the middle 32 px of a pose crop, halved. Grey, less its mean, over its spread "
        "plus 2, within +-3; 0 outside a circle.",
        "int8 (n, 1, 1, 4): from 0 to 1 for the subject's left, right, up and down.",
    ),
}


def prepared(contract: Contract, pictures: Image, elevation_deg: Floats) -> Floats:
    """A network's inputs, from whole pictures for a detector, and from pose crops for the others."""
    match contract:
        case "detector":
            return np.array([detector.tone_curve(picture.mean())[picture] for picture in pictures])
        case "pose":
            return pose.pose_input(pictures, elevation_deg)
        case "yaw":
            return voit.voit_input(pictures)
        case "turn":
            return turns.turn_input(pictures)


def _layer(inputs: int, outputs: int, stride: int = 1, kernel: int = 3, padded: bool = True) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 if padded else 0, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def detector_network() -> nn.Module:
    return nn.Sequential(
        _layer(detector.INPUTS, 24, stride=4, kernel=5),
        _layer(24, 32, stride=2),
        _layer(32, 32),
        _layer(32, 64, stride=2),
        _layer(64, 64),
        _layer(64, 64),
        _layer(64, 96, kernel=1),
        nn.Conv2d(96, detector.OUTPUTS, 1),
    )


def pose_network() -> nn.Module:
    return nn.Sequential(
        _layer(pose.INPUTS, 16, stride=2),
        _layer(16, 32),
        _layer(32, 64, stride=2),
        _layer(64, 64),
        _layer(64, 96, stride=2),
        _layer(96, 96),
        _layer(96, 128, stride=2),
        _layer(128, 192, padded=False),
        nn.Conv2d(192, pose.OUTPUTS, 1),
    )


def _perceptron(contract: Contract, hidden: int) -> nn.Module:
    """Three layers with sigmoids. They are written as convolutions, so that TFLite takes any batch."""
    (side_px, _, inputs), (*_, outputs), *_ = CONTRACTS[contract]
    return nn.Sequential(
        nn.Conv2d(inputs, hidden, side_px), nn.Sigmoid(), nn.Conv2d(hidden, outputs, 1), nn.Sigmoid()
    )


NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "detector": detector_network,
    "pose": pose_network,
    "voit2006": lambda: _perceptron("yaw", 100),
    "fitzpatrick": lambda: _perceptron("turn", 2),
}


@torch.no_grad()
def answer(network: nn.Module, inputs: Floats) -> Floats:
    """A network's output, with channels last on both sides as the hub has them."""
    batch = torch.as_tensor(inputs, dtype=torch.float32, device=next(network.parameters()).device)
    output: Floats = network.eval()(batch.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).cpu().numpy()
    return output
