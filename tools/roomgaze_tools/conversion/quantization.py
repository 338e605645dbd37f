"""From float TFLite to int8: the range of each tensor, and the quantizer."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import redirect_stderr
from typing import TypeAlias

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze_tools.conversion.graph import Graph
from roomgaze_tools.conversion.rewrites import for_any_size

Ranges: TypeAlias = dict[int, Floats]  # for each tensor, (2, channels): the least and the greatest value

TAILS = np.array([0, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3])  # shares of a tensor's values that may be cut off
BIAS_STEPS = 2**28
LEAST_STEP = 1e-9 / 255  # the quantizer's
SAMPLED_VALUES = 200_000  # of each tensor


def extreme_ranges(graph: Graph, inputs: Floats) -> Ranges:
    """The quantizer's own calibration averages the ranges of its batches, and so clips without a word."""
    found = defaultdict[int, list[Floats]](list)
    for values in graph.trace(inputs, _floats(graph)):
        for tensor, each in values.items():
            channels = np.atleast_1d(each).reshape(-1, each.shape[-1] if each.ndim else 1)
            found[tensor] += [channels.min(axis=0), channels.max(axis=0)]
    return {tensor: np.array([np.min(each, axis=0), np.max(each, axis=0)]) for tensor, each in found.items()}


def least_error_ranges(graph: Graph, inputs: Floats) -> Ranges:
    """Without the tails whose clipping costs less squared error than the finer steps save."""
    rng, sampled = np.random.default_rng(0), defaultdict(list)
    for values in graph.trace(inputs, _floats(graph)):
        share = SAMPLED_VALUES * len(values[graph.input]) // len(inputs) + 1
        for tensor, each in values.items():
            sampled[tensor].append(rng.choice(each.ravel(), share) if each.size > share else each.ravel())
    return {tensor: _least_error(np.concatenate(each)) for tensor, each in sampled.items()}


def _least_error(values: Floats) -> Floats:
    values = np.sort(values)
    cut = (TAILS * len(values)).astype(int)
    lows, highs = values[cut].clip(max=0), values[-1 - cut].clip(min=0)
    below = np.square((lows[:, None] - values[: cut[-1]]).clip(min=0)).sum(axis=1)
    above = np.square((values[-1 - cut[-1] :] - highs[:, None]).clip(min=0)).sum(axis=1)
    rounding = np.count_nonzero(values) * ((highs - lows[:, None]) / 255) ** 2 / 12
    low, high = np.unravel_index((below[:, None] + above + rounding).argmin(), rounding.shape)
    return np.array([[lows[low]], [highs[high]]])


def _floats(graph: Graph) -> list[int]:
    return [tensor for tensor in graph.activations() if graph.dtype(tensor) == "float32"]


def to_int8(graph: Graph, ranges: Ranges, kept: Collection[int] = (), in_float: bool = True) -> bytes:
    """Weights are quantized for each channel. What writes a `kept` tensor stays in float, or int16."""
    from ai_edge_quantizer import Quantizer, qtyping, recipe  # slow, and `verify` needs only the ranges

    quantizer = Quantizer(bytearray(graph.content()), recipe.static_wi8_ai8())
    for tensor in kept:
        scope = f"^{re.escape(graph.name(tensor))};?$"
        kind = graph.kind(graph.writer(tensor))
        if kind not in qtyping.TFLOperationName.__members__:
            continue  # the quantizer leaves it in float
        if in_float:
            quantizer.update_quantization_recipe(scope, kind, algorithm_key="no_quantize")
        elif kind not in ("HARD_SWISH", "SQUARED_DIFFERENCE", "SPACE_TO_DEPTH"):  # these have no int16 kernel
            quantizer.add_static_config(scope, kind, activation_num_bits=16, weight_num_bits=8)
    limits = {
        tensor: np.reshape([lows.min(), highs.max()], (2, *(1,) * len(graph.shape(tensor))))
        for tensor, (lows, highs) in ranges.items()
    }
    calibration = {
        graph.name(tensor): {"min": np.float32(low), "max": np.float32(high)}
        for tensor, (low, high) in (limits | dict(_weight_limits(graph, ranges))).items()
    }
    with redirect_stderr(io.StringIO()):  # one of its progress bars has no switch
        quantized = quantizer.quantize(calibration, enable_progress_bar=False, enable_progress_report=False)
    return for_any_size(bytes(quantized.quantized_model))


def _weight_limits(graph: Graph, ranges: Ranges) -> Iterator[tuple[int, Floats]]:
    """A bias is counted in steps of the input times steps of the weights, and must fit 32 bits.

    The quantizer lets it overflow where a filter has all but died, so such a filter is given coarser steps.
    """
    for operator in graph.operators:
        if (weights := graph.weights(operator)) is not None and graph.is_constant(operator.inputs[2]):
            others = tuple(np.delete(np.arange(weights.ndim), graph.output_axis(operator)))
            largest = np.abs(weights).max(axis=others, keepdims=True)
            step = max(np.ptp(np.append(ranges[operator.inputs[0]], 0)) / 255, LEAST_STEP)
            needed = (
                127 * np.abs(graph.constant(operator.inputs[2])).reshape(largest.shape) / step / BIAS_STEPS
            )
            yield operator.inputs[1], np.multiply.outer([-1, 1], np.maximum(largest, needed))
