"""What int8 does to each layer."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.progress import progress
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.conversion.graph import MOVING, Graph
from roomgaze_tools.conversion.source import infer
from roomgaze_tools.verify.scores import decibels, snr_db
from roomgaze_tools.verify.subject import Subject

PROBED_VALUES = 300_000  # of the input: each layer that is rounded alone costs a run on so many


@dataclass
class Layer:
    """Each figure in dB is a ratio of signal to noise, against the float model."""

    name: str  # its module's path in torch
    operation: str
    type: str  # of its output
    tensor: str  # its output's name in both models
    snr_db: float  # with the noise of all layers so far
    own_snr_db: float  # with only its own rounding and clipping
    weights_snr_db: float | None
    foreign: bool  # whether its weights differ by more than rounding
    saturation: float  # the share of its values that clip
    widest_channel: int
    widest_ratio: float  # to the median channel
    alone_snr_db: float | None = None  # at the network's output, if only this layer is rounded


def compare_layers(subject: Subject, inputs: Floats) -> list[Layer]:
    """The input, and then each layer that both models have."""
    exact, rough = Graph(subject.float_model.content), Graph(subject.int8.content)
    pairs = _pairs(exact, rough)
    grids, sums = {tensor: rough.grid(pairs[tensor]) for tensor in pairs}, {t: Counter[str]() for t in pairs}
    widths: dict[int, Floats] = {}
    singly, rounded = not (exact.batched and rough.batched), subject.int8.quantize(inputs)
    traces = exact.trace(inputs, pairs, singly), rough.trace(rounded, pairs.values(), singly)
    for wanted, got in zip(*traces, strict=True):
        for tensor, values in wanted.items():
            low, high, step = grids[tensor] or (-np.inf, np.inf, 0)
            held = (np.rint(values / step) * step).clip(low, high) if step else values
            found = {
                "count": values.size,
                "sum": values.sum(),
                "squares": np.square(values).sum(),
                "so far": np.square(got[pairs[tensor]].reshape(values.shape) - values).sum(),
                "own": np.square(held - values).sum(),
                "clipped": np.count_nonzero(np.abs(held - values) > 1.5 * step),  # a sigmoid's 1 is one over
            }
            sums[tensor].update({key: float(value) for key, value in found.items()})
            width = np.abs(values).reshape(-1, values.shape[-1]).max(axis=0)
            widths[tensor] = np.maximum(widths.get(tensor, 0), width)
    layers = []
    for tensor, twin in pairs.items():
        own, width, writer = sums[tensor], widths[tensor], exact.writer(tensor)
        signal = own["squares"] - own["sum"] ** 2 / own["count"]
        weights_db, foreign = _weights(exact.weights(writer) if writer else None, rough, twin)
        layers.append(
            Layer(
                name=(exact.torch_name(writer) or "output") if writer else "input",
                operation=exact.kind(writer).lower() if writer else "",
                type=rough.dtype(twin),
                tensor=exact.name(tensor),
                snr_db=decibels(signal, own["so far"]),
                own_snr_db=decibels(signal, own["own"]),
                weights_snr_db=weights_db,
                foreign=foreign,
                saturation=own["clipped"] / own["count"],
                widest_channel=int(width.argmax()),
                widest_ratio=float(width.max() / np.median(width[width > 0])) if width.any() else 1.0,
            )
        )
    return layers


def _weights(exact: Floats | None, graph: Graph, output: int) -> tuple[float | None, bool]:
    """Against those of the layer that writes `output`: the signal to noise, and whether they are others."""
    if exact is None or (rough := graph.weights(writer := graph.writer(output))) is None:
        return None, False
    if exact.shape != rough.shape:
        return None, True
    tensor, error = writer.inputs[1], np.abs(rough - exact)
    steps = graph.dequantized(tensor, np.ones_like(exact)) if graph.dtype(tensor) == "int8" else 1e-6
    return decibels(np.square(exact).sum(), np.square(error).sum()), bool((error > steps).mean() > 0.05)


def _computed(graph: Graph) -> dict[str, int]:
    computing = (each for each in graph.operators if graph.kind(each) not in MOVING)
    return {graph.name(tensor): tensor for tensor in (graph.input, *(each.outputs[0] for each in computing))}


def _pairs(exact: Graph, rough: Graph) -> dict[int, int]:
    """For each tensor that the float model computes, the other model's. A detector's may differ in size."""
    twins = {_unwrapped(rough.name(tensor)): tensor for tensor in rough.activations()} | {
        exact.name(exact.input): rough.input
    }
    return {
        tensor: twin
        for name, tensor in _computed(exact).items()
        if (twin := twins.get(_unwrapped(name))) is not None
        and exact.shape(tensor)[-1:] == rough.shape(twin)[-1:]
        and exact.dtype(tensor) == "float32"
    }


def _unwrapped(name: str) -> str:
    """A tensor's name without the modules that an export has put round the network."""
    return re.sub(r"[^;]*_wrapped/", "", name)


def is_same_network(subject: Subject) -> bool:
    """Whether both models have the same operations, whatever their weights."""
    graphs = Graph(subject.float_model.content), Graph(subject.int8.content)
    weighted = ([each.shape for op in g.operators if (each := g.weights(op)) is not None] for g in graphs)
    return bool(sorted(next(weighted)) == sorted(next(weighted)))


def round_each_alone(subject: Subject, inputs: Floats, layers: Iterable[Layer]) -> None:
    """Fill in `alone_snr_db`: the float model is run with that one layer's weights and output rounded.

    A layer's own noise can mislead. One wide channel is a strong signal, and hides that the rest are lost.
    """
    inputs, rough = inputs[: PROBED_VALUES // inputs[0].size + 1], Graph(subject.int8.content)
    wanted, original = infer(subject.float_model, inputs), Graph(subject.float_model.content)
    tensors, pairs = _computed(original), _pairs(original, rough)
    for layer in progress(layers, "layers"):
        graph, tensor = Graph(subject.float_model.content), tensors[layer.tensor]
        writer, grid = graph.writer(tensor), rough.grid(pairs[tensor])
        for slot in () if layer.weights_snr_db is None else (1, 2):
            if graph.is_constant(writer.inputs[slot]):
                graph.set_constant(writer, slot, rough.constant(rough.writer(pairs[tensor]).inputs[slot]))
        if grid and layer.type == "int8":
            graph.round(tensor, *grid[:2])
        probe = Network(graph.content(), "LiteRT", batched=subject.float_model.batched)
        layer.alone_snr_db = snr_db(wanted, infer(probe, inputs))
