"""The one place that talks to a TFLite runtime."""

import ctypes
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Self

import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.settings import NetworkSettings

PACKAGES = {"tflite-runtime": "tflite_runtime", "LiteRT": "ai_edge_litert"}  # the preferred one first
STDERR = 2

log = logging.getLogger(__name__)
_announced: set[str] = set()  # the runtimes that have printed their notice


def installed_runtimes() -> list[str]:
    return [name for name, package in PACKAGES.items() if find_spec(package)]


@cache
def runtime() -> str:
    """tflite-runtime where that is installed, otherwise LiteRT."""
    log.info("Networks run on %s", name := installed_runtimes()[0])
    return name


class Network:
    """A full-integer, fully convolutional network with one input and one output, both NHWC."""

    def __init__(
        self, content: bytes, runtime_name: str | None = None, settings: NetworkSettings = NetworkSettings()
    ) -> None:
        self.content, self._runtime, self._settings = content, runtime_name or runtime(), settings
        module = import_module(f"{PACKAGES[self._runtime]}.interpreter")
        self._interpreter = module.Interpreter(
            model_content=content,
            num_threads=settings.threads,
            experimental_delegates=[_delegate(module, settings)] if settings.delegate else [],
        )
        with _first_notice_muted(self._runtime):
            self._interpreter.allocate_tensors()
        (self._input,) = self._interpreter.get_input_details()
        (self._output,) = self._interpreter.get_output_details()
        self._shape = tuple(self._input["shape"])

    @property
    def signature(self) -> tuple[str, int, str, int]:
        """The input's type and channels, then the output's."""
        source, result = self._input, self._output
        return source["dtype"].__name__, source["shape"][-1], result["dtype"].__name__, result["shape"][-1]

    def twin(self) -> Self:
        """The same network with tensors of its own, so that two input shapes can alternate at no cost."""
        return type(self)(self.content, self._runtime, self._settings)

    def try_batch(self, size: int) -> None:
        self.run(np.zeros((size, *self._shape[1:]), self._input["dtype"]))

    def quantize(self, values: Floats) -> Image:
        scale, zero = self._input["quantization"]
        return np.asarray(np.rint(values / np.float32(scale) + zero).clip(-128, 127), np.int8)

    def dequantize(self, output: Image) -> Floats:
        scale, zero = self._output["quantization"]
        return np.asarray((output.astype(np.float32) - zero) * scale)

    def run(self, quantized: Image) -> Floats:
        if quantized.shape != self._shape:
            self._interpreter.resize_tensor_input(self._input["index"], quantized.shape)
            self._interpreter.allocate_tensors()
            self._shape = quantized.shape
        self._interpreter.set_tensor(self._input["index"], quantized)
        self._interpreter.invoke()
        return self.dequantize(self._interpreter.get_tensor(self._output["index"]))


@contextmanager
def _first_notice_muted(runtime_name: str) -> Iterator[None]:
    """Hide the line with which a runtime announces XNNPACK: once a process, from C, with no setting."""
    if runtime_name in _announced:
        yield
        return
    _announced.add(runtime_name)
    stderr, nowhere = os.dup(STDERR), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, STDERR)
    try:
        yield
    finally:
        os.dup2(stderr, STDERR)
        os.close(stderr)
        os.close(nowhere)


def _delegate(module: ModuleType, settings: NetworkSettings) -> object:
    try:
        # The runtimes' own loader reports a missing library with a second, ignored error as it is collected.
        library = ctypes.CDLL(settings.delegate)
        if not hasattr(library, "tflite_plugin_create_delegate"):
            raise ValueError("this library is no TFLite delegate")
        return module.load_delegate(settings.delegate, settings.delegate_options)
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(
            f'networks: delegate "{settings.delegate}" does not load: {str(error).strip().rstrip(".")}. '
            "Install it and its driver, or take delegate out of the room file."
        ) from None
