"""Quantization-aware tuning: the float model, rounded as int8 will round it, learns to answer as it did.

The TFLite graph itself is run in torch. So the rounding is where the hub's will be, with batch
normalisation folded, and the result needs no second export.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from roomgaze.core.arrays import Floats
from roomgaze.core.progress import progress
from roomgaze_tools.conversion.graph import ACTIVATIONS, MOVING, Graph

STEPS = 100
LEARNING_RATE = 0.05  # in int8 steps of a weight
SAME = 0  # TFLite's code for that padding
CLAMPS = {ACTIVATIONS.RELU: (0, None), ACTIVATIONS.RELU6: (0, 6), ACTIVATIONS.RELU_N1_TO_1: (-1, 1)}


def _windowed(apply: Callable[..., Tensor], x: Tensor, options: Any, kernel: tuple[int, ...]) -> Tensor:
    """An operator that slides over x, NHWC. TFLite's "same" puts the odd pixel of padding last."""
    strides, pads = (options.strideH, options.strideW), [0, 0]
    for side, extent, stride in zip(x.shape[2:0:-1], kernel[::-1], strides[::-1], strict=True):
        total = max((side - 1) // stride * stride + extent - side, 0) * (options.padding == SAME)
        pads += [total // 2, total - total // 2]
    padded = functional.pad(x, pads) if any(pads) else x
    return apply(padded.permute(0, 3, 1, 2), strides).permute(0, 2, 3, 1)


def _convolve(options: Any, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    dilation, groups = (options.dilationHFactor, options.dilationWFactor), x.shape[3] // weights.shape[3]
    extent = tuple((side - 1) * step + 1 for side, step in zip(weights.shape[1:3], dilation, strict=True))
    kernels = weights.permute(0, 3, 1, 2)
    return _windowed(
        lambda x, strides: functional.conv2d(x, kernels, bias, strides, 0, dilation, groups),
        x,
        options,
        extent,
    )


def _pool(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def pool(options: Any, x: Tensor) -> Tensor:
        kernel = options.filterHeight, options.filterWidth
        return _windowed(lambda x, strides: reduce(x, kernel, strides), x, options, kernel)

    return pool


def _pad(_: Any, x: Tensor, widths: Tensor, value: Tensor | float = 0.0) -> Tensor:
    return functional.pad(x, widths.flip(0).flatten().tolist(), value=float(value))


# Each takes the operator's options, and then its inputs.
OPERATORS: dict[str, Callable[..., Tensor]] = {
    "CONV_2D": _convolve,
    "DEPTHWISE_CONV_2D": lambda options, x, w, *bias: _convolve(options, x, w.transpose(0, 3), *bias),
    "FULLY_CONNECTED": lambda _, *inputs: functional.linear(*inputs),
    "MAX_POOL_2D": _pool(functional.max_pool2d),
    "AVERAGE_POOL_2D": _pool(functional.avg_pool2d),
    "PAD": _pad,
    "PADV2": _pad,
    "ADD": lambda _, x, y: x + y,
    "SUB": lambda _, x, y: x - y,
    "MUL": lambda _, x, y: x * y,
    "MEAN": lambda _, x, axes: x.mean(axes.tolist(), keepdim=True),
    "SUM": lambda _, x, axes: x.sum(axes.tolist(), keepdim=True),
    "RELU": lambda _, x: x.relu(),
    "LOGISTIC": lambda _, x: x.sigmoid(),
    "TANH": lambda _, x: x.tanh(),
    "HARD_SWISH": lambda _, x: functional.hardswish(x),
    "SOFTMAX": lambda _, x: x.softmax(-1),
    "RESHAPE": lambda _, x, *shape: x,
    "TRANSPOSE": lambda _, x, order: x.permute(order.tolist()),
    "CONCATENATION": lambda options, *parts: torch.cat(parts, options.axis),
}


def untunable(graph: Graph) -> set[str]:
    """The kinds of its operators that cannot be run here."""
    return set(map(graph.kind, graph.operators)) - OPERATORS.keys()


class Rounded:
    """A float graph whose weights are parameters, and which rounds as the model `int8` of it does."""

    def __init__(self, graph: Graph, int8: Graph) -> None:
        grids = {int8.name(tensor): int8.grid(tensor) for tensor in int8.activations()}
        self._graph = graph
        self._grids = {tensor: grids.get(graph.name(tensor)) for tensor in graph.activations()}
        read = {tensor for operator in graph.operators for tensor in operator.inputs}
        self._constants = {i: torch.tensor(graph.constant(i)) for i in read if graph.is_constant(i)}
        self._steps: dict[tuple[int, int], Tensor] = {}  # the unit of each change, by operator and slot
        for place, operator in enumerate(graph.operators):
            if graph.weights(operator) is not None:
                weights, axis = self._constants[operator.inputs[1]], graph.output_axis(operator)
                others = [each for each in range(weights.ndim) if each != axis]
                self._steps[place, 1] = weights.abs().amax(others, keepdim=True).clamp(1e-9) / 127
                if graph.is_constant(operator.inputs[2]) and (grid := self._grids[operator.outputs[0]]):
                    self._steps[place, 2] = torch.tensor(grid[2])
        self.changes = {
            key: torch.zeros_like(self._constants[graph.operators[key[0]].inputs[key[1]]], requires_grad=True)
            for key in self._steps
        }

    def __call__(self, inputs: Tensor) -> Tensor:
        graph = self._graph
        values = self._constants | {graph.input: self._round(graph.input, inputs)}
        for place, operator in enumerate(graph.operators):
            kind, (output,) = graph.kind(operator), operator.outputs
            taken = [values[tensor] for tensor in operator.inputs if tensor >= 0]
            for slot in (1, 2):
                if (place, slot) in self.changes:
                    taken[slot] = self._changed(place, slot)
            if (place, 1) in self.changes:
                steps, axis = self._steps[place, 1].flatten(), graph.output_axis(operator)
                zeros = torch.zeros(len(steps), dtype=torch.int32)
                taken[1] = torch.fake_quantize_per_channel_affine(taken[1], steps, zeros, axis, -127, 127)
            if kind == "FULLY_CONNECTED":
                taken[0] = taken[0].reshape(len(inputs), -1, taken[1].shape[1])
            result = OPERATORS[kind](operator.builtinOptions, *taken)
            if clamp := CLAMPS.get(getattr(operator.builtinOptions, "fusedActivationFunction", None)):
                result = result.clamp(*clamp)
            if kind == "RESHAPE" or result.ndim != len(graph.shape(output)):
                result = result.reshape(-1, *graph.shape(output)[1:])
            values[output] = result if kind in MOVING else self._round(output, result)
        return values[graph.output]

    def _changed(self, place: int, slot: int) -> Tensor:
        start = self._constants[self._graph.operators[place].inputs[slot]]
        return start + self._steps[place, slot] * self.changes[place, slot]

    def _round(self, tensor: int, values: Tensor) -> Tensor:
        if (grid := self._grids[tensor]) is None:
            return values
        low, _, step = grid
        return torch.fake_quantize_per_tensor_affine(values, step, round(-low / step), 0, 255)

    @torch.no_grad()
    def write(self) -> None:
        """Put the changed weights into the graph."""
        graph, changed = self._graph, {key: self._changed(*key) for key in self.changes}
        for (place, slot), values in changed.items():
            limit = 127 * self._steps[place, 1] if slot == 1 else torch.tensor(np.inf)
            graph.set_constant(graph.operators[place], slot, values.clamp(-limit, limit).numpy())


def tune(graph: Graph, int8: Graph, lessons: Iterator[tuple[Floats, Floats]]) -> None:
    """Change the graph's weights. Each lesson is a batch of inputs, and what the network said of them."""
    rounded = Rounded(graph, int8)
    optimizer = torch.optim.Adam(rounded.changes.values())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEPS, pct_start=0.1)
    for _, (inputs, wanted) in zip(progress(range(STEPS), "tuning"), lessons, strict=False):
        said = rounded(torch.tensor(inputs, dtype=torch.float32))
        optimizer.zero_grad()
        torch.autograd.backward(functional.mse_loss(said.flatten(), torch.tensor(wanted).flatten()))
        optimizer.step()
        schedule.step()
    rounded.write()
