"""What a model costs a hub: its size, its work, its time, and what XNNPACK leaves to slower kernels."""

import math
import time
from collections import defaultdict

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from roomgaze.core.arrays import Floats
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.conversion.graph import Graph, shapes_for
from roomgaze_tools.verify.scores import Figures

TIMED_RUNS = 15


def cost_of(network: Network, one: Floats) -> Figures:
    """For this one input, on this host."""
    graph, quantized, times_s = Graph(network.content), network.quantize(one), []
    for _ in range(TIMED_RUNS):
        start_s = time.thread_time()
        network.run(quantized)
        times_s.append(time.thread_time() - start_s)
    return {
        "input": f"{one.shape[2]}x{one.shape[1]}",
        "bytes": len(network.content),
        "multiply_adds": multiply_adds(network, one),
        "time_ms": 1000 * float(np.median(times_s)),
        **_delegation(graph, network.content),
    }


def multiply_adds(network: Network, one: Floats) -> int:
    """Each weight counts once for each place in its operator's output."""
    graph, shapes = Graph(network.content), shapes_for(network.content, one.shape)
    weighted = ((each, weights) for each in graph.operators if (weights := graph.weights(each)) is not None)
    return sum(weights.size * math.prod(shapes[each.outputs[0]][:-1]) for each, weights in weighted)


def _delegation(graph: Graph, content: bytes) -> Figures:
    """The pieces that XNNPACK runs, and by their kind the layers that lie outside them."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    # LiteRT has no public way to its plan. It lists each piece as a node with its inputs and outputs.
    pieces = [node for node in interpreter._get_ops_details() if node["op_name"] == "DELEGATE"]
    inside = set()
    for piece in pieces:
        wanted = set(piece["outputs"])
        for operator in reversed(graph.operators):
            if wanted & set(operator.outputs):
                inside.add(operator.outputs[0])
                wanted |= set(operator.inputs) - set(piece["inputs"])
    outside = defaultdict(list)
    for operator in graph.operators:
        if operator.outputs[0] not in inside:
            outside[graph.kind(operator).lower()].append(graph.torch_name(operator) or "output")
    return {"pieces": len(pieces), "off_delegate": dict(outside)}
