"""The inside of a TFLite model: its layers, their weights, and what flows through them."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from roomgaze.core.arrays import Floats
from roomgaze.perception.vision.tflite import Network

OPERATIONS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
# These compute nothing of their own.
ONLY_MOVING = ("PAD", "PADV2", "RESHAPE", "TRANSPOSE", "QUANTIZE", "CONCATENATION", "DEPTH_TO_SPACE")


@dataclass(frozen=True)
class Layer:
    name: str
    values: Floats  # of its output, as floats
    scale: float  # and 0 where it is not quantized
    zero: int
    weights: Floats | None = None
    multiply_adds: int = 0  # for one input

    @property
    def span(self) -> float:
        return 255 * self.scale


def trace(network: Network, inputs: Floats) -> dict[str, Layer]:
    """The input and then each layer, by the name of its tensor, which quantization keeps."""
    model = schema.ModelT.InitFromPackedBuf(network.content, 0)
    (graph,) = model.subgraphs
    interpreter = Interpreter(
        model_content=network.content,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )
    interpreter.resize_tensor_input(graph.inputs[0], inputs.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(graph.inputs[0], network.quantize(inputs))
    interpreter.invoke()
    details = {each["index"]: each for each in interpreter.get_tensor_details()}

    def read(index: int) -> Floats:
        return _as_floats(interpreter.get_tensor(index), details[index]["quantization_parameters"])

    layers = {"input": Layer("input", read(graph.inputs[0]), *details[graph.inputs[0]]["quantization"])}
    for operator in graph.operators:
        kind, result = (
            OPERATIONS[model.operatorCodes[operator.opcodeIndex].builtinCode],
            details[operator.outputs[0]],
        )
        if kind in ONLY_MOVING and result["index"] not in graph.outputs:
            continue
        values, weights = read(result["index"]), read(operator.inputs[1]) if kind in WEIGHTED else None
        cost = 0 if weights is None else weights.size * math.prod(values.shape[1:-1])
        name = f"{len(layers)} {kind.lower()} {_module(result['name'])}".strip()
        scale, zero = result["quantization"]
        layers[result["name"]] = Layer(name, values, scale, zero, weights, cost)
    return layers


def _as_floats(values: Floats, quantization: dict[str, Any]) -> Floats:
    if len(quantization["scales"]) == 0:
        return values
    shape = [1] * values.ndim
    shape[quantization["quantized_dimension"]] = -1
    zeros = quantization["zero_points"].astype(np.float32).reshape(shape)
    return np.asarray((values - zeros) * quantization["scales"].reshape(shape))


def _module(tensor_name: str) -> str:
    """Its path in the torch network, as in a state_dict: "(3.0)"."""
    inside = tensor_name.partition("_wrapped/")[2].partition(";")[0]
    path = ".".join(re.sub(r"^[^_]*_", "", part.rpartition(".")[2]) for part in inside.split("/"))
    return f"({path})" if path else ""
