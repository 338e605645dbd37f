"""An int8 model's float twin, without the converter, which would take longer than all the checks on it."""

from itertools import pairwise

import numpy as np
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from roomgaze.core.arrays import Floats
from roomgaze.perception.vision import maps
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.conversion.graph import CASTS, WEIGHTED, Graph
from roomgaze_tools.conversion.source import Source, infer
from roomgaze_tools.networks import Joined

ALIKE = 1e-4  # of an output's largest value; the shipped networks' twins are within 3e-6
PROBED_SHAPE = (128, 128, maps.INPUTS)  # a detector takes any size


def float_twin(source: Source, int8: bytes) -> bytes | None:
    """The int8 model's operators with the checkpoint's weights; or None, unless that answers as torch."""
    graph, convolutions = Graph(int8), _convolutions(source.network)
    if any(graph.kind(operator) in CASTS for operator in graph.operators):
        return None
    graph.dequantize()
    for operator in (each for each in graph.operators if graph.kind(each) in WEIGHTED):
        own, outputs = convolutions.get(graph.torch_name(operator)), graph.output_axis(operator)
        if own is None or own.bias is None or not graph.is_constant(operator.inputs[2]):
            return None
        weights = np.moveaxis(own.weight.detach().numpy(), (0, 1), (outputs, 3 - outputs))
        if weights.shape != graph.shape(operator.inputs[1]):
            return None
        graph.set_constant(operator, 1, weights)
        graph.set_constant(operator, 2, own.bias.detach().numpy())
    shape = PROBED_SHAPE if source.contract == "detector" else source.input_shape
    content, inputs = graph.content(), np.random.default_rng(0).uniform(-1, 1, (1, *shape))
    return content if answers_as_torch(source, Network(content), inputs) else None


def answers_as_torch(source: Source, network: Network, inputs: Floats) -> bool:
    wanted = infer(source.in_torch, inputs).ravel()
    try:
        return bool(np.abs(infer(network, inputs).ravel() - wanted).max() <= ALIKE * np.abs(wanted).max())
    except (RuntimeError, ValueError):  # it has other shapes
        return False


def _convolutions(network: nn.Module) -> dict[str, nn.Conv2d]:
    """By their paths, each with the batch normalisation that follows it folded in."""
    modules = (network.wrapped if isinstance(network, Joined) else network).named_modules()
    return {
        path: fuse_conv_bn_eval(module, after) if isinstance(after, nn.BatchNorm2d) else module
        for (path, module), (_, after) in pairwise([*modules, ("", None)])
        if isinstance(module, nn.Conv2d)
    }
