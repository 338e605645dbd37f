"""The networks. The hub's are plain convolutions with ReLU, which lose next to nothing in int8."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from roomgaze.core.arrays import Floats, Image
from roomgaze.perception.vision import maps, pose, voit
from roomgaze.perception.vision.models import OUTPUTS, Contract
from roomgaze_tools.finder import Finder, layer
from roomgaze_tools.label import turns


class Terms(NamedTuple):
    """What a network of one kind takes and gives. Shapes are of one example, with channels last."""

    input_shape: tuple[int, int, int]
    output_px: tuple[int, int]
    other_height_px: int  # the model must take this too
    torch_shapes: str
    input: str
    outputs: dict[str, str]  # what each adds


CONTRACTS: dict[Contract, Terms] = {
    "detector": Terms(
        (480, 640, maps.INPUTS),
        (480 // maps.STRIDE_PX, 640 // maps.STRIDE_PX),
        160,
        "(n, 3, height, width) to (n, 16 or 72, height / 16, width / 16)",
        "int8 (1, height, width, 3), sides in multiples of 32, upright. BGR, each level as "
        "min(sqrt(level / the picture's mean level) - 1, 1).",
        {
            "head": "int8 (1, height / 16, width / 16, channels): 2 x 2 cells of 8 px, each with the logit "
            "of a head, its centre's offset from the cell's (x, y, in 2 px), and 4 * log2(size / 26 px).",
            "body": "Each cell goes on: the logit of a body; its box (left, top, right, bottom) and its head "
            "(x, y), as 3 * asinh(offset / 12 px); the head's size; its feet (x, y) and the logit that they "
            "show; the logits of standing, sitting and lying.",
        },
    ),
    "pose": Terms(
        (pose.CROP_PX, pose.CROP_PX, pose.INPUTS),
        (1, 1),
        pose.CROP_PX,
        "(n, 4, 48, 48) to (n, 40 or 42, 1, 1)",
        "int8 (n, 48, 48, 4): an upright window of 0.4 m. BGR, less each channel's mean, over the mean of "
        "their spreads plus 4, within +-4; then the camera's elevation from the head, in 30 degrees.",
        {
            "head": "int8 (n, 1, 1, channels): the logit of a head; its centre (right, down, in 0.02 m); "
            "pitch (in 10 degrees); 36 logits of view yaw, bin k centred on 10 k degrees.",
            "trunk": "Then 5 times the expected cosine and sine of the trunk's view yaw.",
        },
    ),
    "yaw": Terms(
        (voit.SIDE_PX, voit.SIDE_PX, voit.INPUTS),
        (1, 1),
        voit.SIDE_PX,
        "(n, 2, 32, 32) to (n, 36, 1, 1)",
        "int8 (n, 32, 32, 2): the middle of a pose crop. Grey, stretched from -1 to 1; "
        "then a quarter of its Sobel magnitude, at most 1.",
        {"yaw": "int8 (n, 1, 1, 36): from 0 to 1 for each view yaw, bin k centred on 10 k degrees."},
    ),
    "turn": Terms(
        (turns.SIDE_PX, turns.SIDE_PX, 1),
        (1, 1),
        turns.SIDE_PX,
        "(n, 1, 16, 16) to (n, 4, 1, 1)",
        "int8 (n, 16, 16, 1): the middle 32 px of a pose crop, halved. Grey, less its mean, over its spread "
        "plus 2, within +-3; 0 outside a circle.",
        {"turn": "int8 (n, 1, 1, 4): from 0 to 1 for the subject's left, right, up and down."},
    ),
}


def prepared(contract: Contract, pictures: Image, elevation_deg: Floats) -> Floats:
    """A network's inputs, from whole pictures for a detector, and from pose crops for the others."""
    match contract:
        case "detector":
            return np.array([maps.tone_curve(picture.mean())[picture] for picture in pictures])
        case "pose":
            return pose.pose_input(pictures, elevation_deg)
        case "yaw":
            return voit.voit_input(pictures)
        case "turn":
            return turns.turn_input(pictures)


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


def pose_network(outputs: int = pose.OUTPUTS) -> nn.Module:
    return nn.Sequential(
        layer(pose.INPUTS, 16, 3, stride=2),
        layer(16, 32, 3),
        layer(32, 64, 3, stride=2),
        layer(64, 64, 3),
        layer(64, 96, 3, stride=2),
        layer(96, 96, 3),
        layer(96, 128, 3, stride=2),
        layer(128, 192, 3, padded=False),
        nn.Conv2d(192, outputs, 1),
    )


def _perceptron(contract: Contract, hidden: int, outputs: int) -> nn.Module:
    """Three layers with sigmoids. They are written as convolutions, so that TFLite takes any batch."""
    side_px, _, inputs = CONTRACTS[contract].input_shape
    return nn.Sequential(
        nn.Conv2d(inputs, hidden, side_px), nn.Sigmoid(), nn.Conv2d(hidden, outputs, 1), nn.Sigmoid()
    )


# Each may be told its number of outputs.
NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "detector": detector_network,
    "finder": Finder,
    "pose": pose_network,
    "voit2006": lambda outputs=voit.OUTPUTS: _perceptron("yaw", 100, outputs),
    "fitzpatrick": lambda outputs=OUTPUTS["turn"]["turn"]: _perceptron("turn", 2, outputs),
}


@torch.no_grad()
def answer(network: nn.Module, inputs: Floats) -> Floats:
    """A network's output, with channels last on both sides as the hub has them."""
    batch = torch.as_tensor(inputs, dtype=torch.float32, device=next(network.parameters()).device)
    output: Floats = network.eval()(batch.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).cpu().numpy()
    return output
