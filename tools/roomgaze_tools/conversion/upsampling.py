"""TFLite's resize has a fixed output size. Doubling by nearest neighbour can be said without one."""

import copy
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

_OPERATORS, _OPTIONS = schema.BuiltinOperator, schema.BuiltinOptions


def for_any_size(content: bytes) -> bytes:
    """Each such doubling as four copies of the channels, and then depth to space. No value changes."""
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    (graph,) = model.subgraphs
    doublings = [operator for operator in graph.operators if _doubles(model, graph, operator)]
    for resize in doublings:
        source, copies = resize.inputs[0], copy.copy(graph.tensors[resize.inputs[0]])
        copies.shape, copies.name = np.multiply(copies.shape, (1, 1, 1, 4)), b"copies of " + copies.name
        graph.tensors.append(copies)
        joined, place = len(graph.tensors) - 1, graph.operators.index(resize)
        graph.operators[place : place + 1] = [
            _operator(model, "CONCATENATION", [source] * 4, [joined], "ConcatenationOptions", axis=3),
            _operator(model, "DEPTH_TO_SPACE", [joined], resize.outputs, "DepthToSpaceOptions", blockSize=2),
        ]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model)) if doublings else content


def _doubles(model: Any, graph: Any, operator: Any) -> bool:
    if model.operatorCodes[operator.opcodeIndex].builtinCode != _OPERATORS.RESIZE_NEAREST_NEIGHBOR:
        return False
    before, after = (graph.tensors[each[0]].shape for each in (operator.inputs, operator.outputs))
    return (
        np.array_equal(np.multiply(before, (1, 2, 2, 1)), after) and not operator.builtinOptions.alignCorners
    )


def _operator(
    model: Any, kind: str, inputs: list[int], outputs: list[int], options: str, **values: int
) -> Any:
    code = getattr(_OPERATORS, kind)
    model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=2))
    return schema.OperatorT(
        opcodeIndex=len(model.operatorCodes) - 1,
        inputs=inputs,
        outputs=outputs,
        builtinOptionsType=getattr(_OPTIONS, options),
        builtinOptions=getattr(schema, f"{options}T")(**values),
    )
