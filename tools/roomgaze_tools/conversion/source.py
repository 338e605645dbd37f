"""A torch network to convert or to verify against: one of ours, or an engineer's own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import nn

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.perception.vision import maps
from roomgaze.perception.vision.declaration import Declaration
from roomgaze.perception.vision.models import DETECTOR_OUTPUTS, Contract
from roomgaze.perception.vision.pose import POSE, POSE_WITHOUT_TRUNK, CropNetwork
from roomgaze.perception.vision.tflite import Network
from roomgaze.perception.vision.voit import VOIT
from roomgaze_tools.conversion.graph import Graph
from roomgaze_tools.crops import USUAL, Framing
from roomgaze_tools.label import turns
from roomgaze_tools.networks import answer, fitted
from roomgaze_tools.train.checkpoint import Checkpoint

BATCH = 64
INPUT_SHAPES = {"detector": (480, 640, maps.INPUTS), "turn": (turns.SIDE_PX, turns.SIDE_PX, 1)}


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    name: str  # in the manifest
    contract: Contract
    network: nn.Module
    recipe: dict[str, Any]
    declaration: Declaration | None  # of a network for head crops
    channels: int  # of its output

    @classmethod
    def load(cls, path: Path, factory: str | None = None, declaration: Declaration | None = None) -> Self:
        """With a `module:factory`, the file holds that network's weights."""
        checkpoint = Checkpoint.load(path, factory)
        network, recipe = checkpoint.build(), checkpoint.recipe | ({"network": factory} if factory else {})
        if checkpoint.progress:
            recipe["stopped_at"] = checkpoint.progress["step"]
        contract: Contract
        if declaration := declaration or checkpoint.declared:
            network, channels = fitted(network, declaration, factory or str(path))
            contract = "pose" if declaration.head else "yaw"
        else:
            contract, declaration, channels = _like_a_shipped_one(network, factory or str(path))
        name = contract if factory or contract in ("detector", "pose") else checkpoint.network
        return cls(path, name, contract, network, recipe, declaration, channels)

    @property
    def outputs(self) -> list[str]:
        """Those of a detector."""
        offered = DETECTOR_OUTPUTS if self.contract == "detector" else {}
        return [output for output, end in offered.items() if end <= self.channels]

    @property
    def input_shape(self) -> tuple[int, int, int]:
        return self.declaration.input.shape if self.declaration else INPUT_SHAPES[self.contract]

    @property
    def framing(self) -> Framing:
        return self.declaration.input.framing if self.declaration else USUAL

    @cached_property
    def in_torch(self) -> "InTorch":
        return InTorch(self)

    def prepared(self, pictures: Image, elevation_deg: Floats) -> Floats:
        """Its inputs: from whole pictures for a detector, and from crops of its `framing` for the others."""
        if self.declaration:
            inputs = self.declaration.input.prepared(pictures, elevation_deg)
        elif self.contract == "turn":
            inputs = turns.turn_input(pictures)
        else:
            inputs = np.array([maps.tone_curve(picture.mean())[picture] for picture in pictures])
        return np.asarray(inputs, np.float32)

    def open(self, content: bytes, runtime: str | None = None) -> CropNetwork:
        """A TFLite model of it, in float or in int8."""
        network = CropNetwork(content, runtime, batched=Graph(content).batched)
        return network.declared(self.declaration) if self.declaration else network


class InTorch(CropNetwork):
    """A source where the hub expects a TFLite model."""

    def __init__(self, source: Source) -> None:
        self._source = source
        if source.declaration:
            self.declaration = source.declaration

    @property
    def signature(self) -> tuple[str, int, str, int]:
        return "float32", self._source.input_shape[2], "float32", self._source.channels

    def quantize(self, values: Floats) -> Floats:
        return np.asarray(values, np.float32)

    def run(self, quantized: Floats) -> Floats:
        return answer(self._source.network, quantized)


def infer(network: Network, inputs: Floats) -> Floats:
    batches = (inputs[start : start + BATCH] for start in range(0, len(inputs), BATCH))
    return np.concatenate([network.run(network.quantize(batch)) for batch in batches])


def _like_a_shipped_one(network: nn.Module, place: str) -> tuple[Contract, Declaration | None, int]:
    """A network that has the shapes of a shipped one needs no declaration of its own."""
    shipped: list[tuple[Contract, Declaration | None, int]] = [
        ("pose", POSE, len(POSE.channels)),
        ("pose", POSE_WITHOUT_TRUNK, len(POSE_WITHOUT_TRUNK.channels)),
        *(("detector", None, channels) for channels in DETECTOR_OUTPUTS.values()),
        ("yaw", VOIT, len(VOIT.channels)),
        ("turn", None, len(turns.TURNS)),
    ]
    for contract, declaration, channels in shipped:
        height, width, depth = declaration.input.shape if declaration else INPUT_SHAPES[contract]
        cells = 1
        if contract == "detector":  # at another size than its model will have, since it must take any
            height, width, cells = 4 * maps.STRIDE_PX, 6 * maps.STRIDE_PX, 4 * 6
        try:
            output = answer(network, np.zeros((1, height, width, depth)))
        except (RuntimeError, ValueError, AttributeError, AssertionError):
            continue
        if (output.shape[-1], output.size) == (channels, cells * channels):
            return contract, declaration, channels
    raise InputError(
        f"{place}: its shapes are not those of the shipped detector or pose network. "
        "Say what it takes and gives in a file, and add --declaration FILE.toml"
    )
