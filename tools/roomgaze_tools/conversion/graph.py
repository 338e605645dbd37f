"""The inside of a TFLite model: its operators, their weights, and what flows through them."""

import copy
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.tools import flatbuffer_utils

from roomgaze.core.arrays import Floats

Operator: TypeAlias = Any  # the schema's classes have no types

KINDS: dict[int, str] = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
DTYPES: dict[int, str] = {
    code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()
}
ACTIVATIONS = schema.ActivationFunctionType
WEIGHTED = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
POOLS = ("MAX_POOL_2D", "AVERAGE_POOL_2D")
CASTS = ("QUANTIZE", "DEQUANTIZE")
# These compute nothing of their own.
MOVING = ("PAD", "PADV2", "RESHAPE", "TRANSPOSE", "CONCATENATION", "DEPTH_TO_SPACE", *CASTS)
# These have no shape built in.
ANY_BATCH = {*WEIGHTED, *POOLS, *MOVING, "ADD", "SUB", "MUL", "MEAN", "RELU", "LOGISTIC", "HARD_SWISH"} - {
    "RESHAPE"
}
GATE = "hard-swish gate"  # ends the name of such a tensor: see `rewrites`
PLAIN_KERNELS = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES  # XNNPACK hides the tensors inside it
TRACED_VALUES = 200_000  # of the input, at a time: a trace keeps every tensor


class Graph:
    """A model that can be read and changed. Tensors go by their indices."""

    def __init__(self, content: bytes) -> None:
        self._model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
        graph = self._model.subgraphs[0]
        self.operators: list[Operator] = graph.operators
        self.tensors: list[Any] = graph.tensors
        self.input, self.output = int(graph.inputs[0]), int(graph.outputs[0])
        for operator in self.operators:
            operator.inputs, operator.outputs = list(operator.inputs), list(operator.outputs)

    def content(self) -> bytes:
        used = {each.buffer for each in (*self.tensors, *(self._model.metadata or ()))}
        for index in set(range(len(self._model.buffers))) - used:
            self._model.buffers[index] = schema.BufferT()
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self._model))

    def kind(self, operator: Operator) -> str:
        code = self._model.operatorCodes[operator.opcodeIndex]
        return KINDS[flatbuffer_utils.get_builtin_code_from_operator_code(code)]

    def name(self, tensor: int) -> str:
        """Quantization keeps it."""
        return str(self.tensors[tensor].name.decode())

    def dtype(self, tensor: int) -> str:
        return DTYPES[self.tensors[tensor].type]

    def shape(self, tensor: int) -> tuple[int, ...]:
        return tuple(map(int, self.tensors[tensor].shape))

    def readers(self, tensor: int) -> list[Operator]:
        return [operator for operator in self.operators if tensor in operator.inputs]

    def writer(self, tensor: int) -> Operator:
        """None for the input."""
        return next((operator for operator in self.operators if tensor in operator.outputs), None)

    @property
    def batched(self) -> bool:
        """Whether it runs at any batch size."""
        joined = [i for each in self.operators if self.kind(each) == "CONCATENATION" for i in each.inputs]
        return set(map(self.kind, self.operators)) <= ANY_BATCH and not any(map(self.is_constant, joined))

    def is_constant(self, tensor: int) -> bool:
        return tensor >= 0 and self._model.buffers[self.tensors[tensor].buffer].data is not None

    def constant(self, tensor: int) -> Floats:
        data = self._model.buffers[self.tensors[tensor].buffer].data
        return self.dequantized(tensor, np.frombuffer(data, self.dtype(tensor)).reshape(self.shape(tensor)))

    def weights(self, operator: Operator) -> Floats | None:
        weighted = self.kind(operator) in WEIGHTED and self.is_constant(operator.inputs[1])
        return self.constant(operator.inputs[1]) if weighted else None

    def output_axis(self, operator: Operator) -> int:
        """Of its weights."""
        return 3 if self.kind(operator) == "DEPTHWISE_CONV_2D" else 0

    def scale_outputs(self, operator: Operator, factors: Floats | float) -> None:
        """Multiply each channel of a weighted operator's output, before its activation."""
        axis, weights = self.output_axis(operator), self.constant(operator.inputs[1])
        self.set_constant(operator, 1, np.moveaxis(np.moveaxis(weights, axis, -1) * factors, -1, axis))
        if self.is_constant(operator.inputs[2]):
            self.set_constant(operator, 2, self.constant(operator.inputs[2]) * factors)

    def set_constant(self, operator: Operator, slot: int, values: Floats) -> None:
        """For this operator alone: the converter shares equal constants."""
        if len(self.readers(tensor := operator.inputs[slot])) > 1:
            operator.inputs[slot] = self.new_tensor(tensor, f"copy {len(self.tensors)}", values=values)
        else:
            self.tensors[tensor].buffer = self._new_buffer(values)

    def new_tensor(
        self, like: int, label: str, shape: Sequence[int] | None = None, values: Floats | None = None
    ) -> int:
        tensor = copy.copy(self.tensors[like])
        tensor.name += f";;{label}".encode()
        tensor.shape = np.array(shape or (tensor.shape if values is None else values.shape), np.int32)
        tensor.buffer = 0 if values is None else self._new_buffer(values)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def _new_buffer(self, values: Floats) -> int:
        data = np.ascontiguousarray(values, np.float32).ravel().view(np.uint8)
        self._model.buffers.append(schema.BufferT(data=data))
        return len(self._model.buffers) - 1

    def new_operator(
        self, kind: str, inputs: list[int], output: int, options: str, version: int = 1, **values: float
    ) -> Operator:
        code = getattr(schema.BuiltinOperator, kind)
        self._model.operatorCodes.append(
            schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=version)
        )
        return schema.OperatorT(
            opcodeIndex=len(self._model.operatorCodes) - 1,
            inputs=inputs,
            outputs=[output],
            builtinOptionsType=getattr(schema.BuiltinOptions, options),
            builtinOptions=getattr(schema, f"{options}T")(**values),
        )

    def replace(self, operator: Operator, *others: Operator) -> None:
        place = self.operators.index(operator)
        self.operators[place : place + 1] = others

    def dequantized(self, tensor: int, values: Floats) -> Floats:
        quantization = self.tensors[tensor].quantization
        if quantization is None or quantization.scale is None:
            return values
        shape = [-1 if axis == quantization.quantizedDimension else 1 for axis in range(values.ndim)]
        scales, zeros = (np.array(each, np.float32) for each in (quantization.scale, quantization.zeroPoint))
        return np.asarray((values - zeros.reshape(shape)) * scales.reshape(shape))

    def dequantize(self) -> None:
        """Turn every quantized tensor into a float one."""
        for index, tensor in enumerate(self.tensors):
            if tensor.quantization is not None and tensor.quantization.scale is not None:
                if self.is_constant(index):
                    tensor.buffer = self._new_buffer(self.constant(index))
                tensor.type, tensor.quantization = schema.TensorType.FLOAT32, None

    def grid(self, tensor: int) -> tuple[float, float, float] | None:
        """The least and the greatest value that a quantized activation can hold, and its step."""
        if self.dtype(tensor) not in ("int8", "int16"):
            return None
        levels = np.iinfo(self.dtype(tensor))
        low, high = self.dequantized(tensor, np.array([levels.min, levels.max], np.float32)).tolist()
        return low, high, (high - low) / (levels.max - levels.min)

    def round(self, tensor: int, low: float, high: float) -> None:
        """Give a float tensor 256 levels from `low` to `high`."""
        other = self.new_tensor(tensor, "unrounded")
        if writer := self.writer(tensor):
            ends, place = (other, tensor), self.operators.index(writer) + 1
            writer.outputs[0] = other
        else:
            ends, place = (tensor, other), 0
            for reader in self.readers(tensor):
                reader.inputs = [other if each == tensor else each for each in reader.inputs]
        options = {"min": low, "max": high, "numBits": 8}
        self.operators.insert(
            place, self.new_operator("FAKE_QUANT", [ends[0]], ends[1], "FakeQuantOptions", 2, **options)
        )

    def torch_name(self, operator: Operator) -> str:
        """Its module's path, as in a state_dict. A tensor is named after all that was fused into it."""
        named = operator.inputs[1] if self.kind(operator) in WEIGHTED else operator.outputs[0]
        modules = [part.partition(";")[0] for part in self.name(named).split(";;") if "_wrapped/" in part]
        own = [part for part in modules if re.search(r"\.(Conv2d|Linear)_[^/]*$", part)] or modules
        path = own[0].rpartition("_wrapped/")[2].split("/") if own else []
        return ".".join(part.rpartition(".")[2].partition("_")[2] for part in path)

    def float_layers(self) -> list[str]:
        """The layers that compute in float, by their names in torch."""
        computing = (each for each in self.operators if self.kind(each) not in CASTS)
        floats = (each for each in computing if self.dtype(each.outputs[0]) == "float32")
        return list(dict.fromkeys(self.torch_name(each) or self.kind(each).lower() for each in floats))

    def up_to_next_layers(self, tensor: int) -> set[int]:
        """The tensor, and all that is computed from it up to the outputs of the next weighted operators."""
        reached = {tensor}
        for reader in self.readers(tensor):
            result = reader.outputs[0]
            reached |= {result} if self.kind(reader) in (*WEIGHTED, "ADD") else self.up_to_next_layers(result)
        return reached

    def activations(self) -> list[int]:
        return [self.input, *(tensor for operator in self.operators for tensor in operator.outputs)]

    def trace(
        self, inputs: Floats, tensors: Collection[int], singly: bool = False
    ) -> Iterator[dict[int, Floats]]:
        """These tensors as floats, for a few of the `inputs` at a time. Those are of the model's own type.

        Values that cannot matter are raised to the least that can, so that they widen no range.
        """
        interpreter = Interpreter(
            model_content=self.content(),
            experimental_op_resolver_type=PLAIN_KERNELS,
            experimental_preserve_all_tensors=True,
        )
        floors = self._floors()
        step, shape = TRACED_VALUES // inputs[0].size + 1 if self.batched and not singly else 1, None
        for start in range(0, len(inputs), step):
            if (some := inputs[start : start + step]).shape != shape:
                interpreter.resize_tensor_input(self.input, shape := some.shape)
                interpreter.allocate_tensors()
            interpreter.set_tensor(self.input, some)
            interpreter.invoke()
            values = {tensor: self.dequantized(tensor, interpreter.get_tensor(tensor)) for tensor in tensors}
            values |= {each: floors[each](values[each]) for each in floors.keys() & values.keys()}
            yield values
            values.clear()  # before the next are made: a detector's take 60 MB

    def _floors(self) -> dict[int, Callable[[Floats], Floats]]:
        """For a max pool's padding, which is minus infinity, and for a hard-swish below its shut gate."""
        floors: dict[int, Callable[[Floats], Floats]] = {}
        for operator in self.operators:
            if self.kind(operator) == "PADV2":
                floors[operator.outputs[0]] = partial(np.nan_to_num, neginf=0)
            elif self.name(operator.outputs[0]).endswith(GATE) and self.kind(operator) in WEIGHTED:
                slope, offset = map(self.constant, operator.inputs[1:])
                floors[operator.inputs[0]] = partial(np.maximum, -offset / slope.ravel())
        return floors


def shapes_for(content: bytes, input_shape: Sequence[int]) -> dict[int, list[int]]:
    """Of each tensor of a model, when its input has this one."""
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=PLAIN_KERNELS)
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], input_shape)
    interpreter.allocate_tensors()
    return {each["index"]: each["shape"].tolist() for each in interpreter.get_tensor_details()}
