"""The one place that talks to a TFLite runtime."""

import ctypes
import logging
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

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
    """A network with one NHWC input and one output, in int8; or, for the tools to compare with, in float."""

    def __init__(
        self,
        content: bytes,
        runtime_name: str | None = None,
        settings: NetworkSettings = NetworkSettings(),
        batched: bool = True,
    ) -> None:
        """One that is not `batched` has its shapes built in, and is run once for each input."""
        self.content, self.batched = content, batched
        runtime_name = runtime_name or runtime()
        module = import_module(f"{PACKAGES[runtime_name]}.interpreter")
        self._interpreter = module.Interpreter(
            model_content=self.content,
            num_threads=settings.threads,
            experimental_delegates=[_delegate(module, settings)] if settings.delegate else [],
        )
        with _first_notice_muted(runtime_name):
            self._interpreter.allocate_tensors()
        (self._input,) = self._interpreter.get_input_details()
        (self._output,) = self._interpreter.get_output_details()
        self._shape = tuple(self._input["shape"])
        self._shapes_run: set[tuple[int, ...]] = set()

    @property
    def signature(self) -> tuple[str, int, str, int]:
        """The input's type and channels, then the output's."""
        source, result = self._input, self._output
        return source["dtype"].__name__, source["shape"][-1], result["dtype"].__name__, result["shape"][-1]

    @property
    def input_shape(self) -> tuple[int, ...]:
        """Of one input, as it was converted."""
        return tuple(self._input["shape"][1:].tolist())

    def try_batch(self, size: int) -> None:
        self.run(np.zeros((size, *self._shape[1:]), self._input["dtype"]))

    def wipe(self) -> None:
        """Overwrite the pictures and their features that the interpreter still holds."""
        if self._shapes_run:  # a small input leaves what a larger one wrote behind it
            self._invoke(np.zeros(max(self._shapes_run, key=math.prod), self._input["dtype"]))
            self._shapes_run.clear()

    def quantize(self, values: Floats) -> Image:
        scale, zero = self._input["quantization"]
        levels = np.rint(values / np.float32(scale) + zero).clip(-128, 127) if scale else values
        return np.asarray(levels, self._input["dtype"])

    def run(self, quantized: Image) -> Floats:
        output = (
            self._invoke(quantized)
            if self.batched
            else np.concatenate([self._invoke(each[None]) for each in quantized])
        )
        scale, zero = self._output["quantization"]
        return np.asarray((output.astype(np.float32) - zero) * (scale or 1))

    def _invoke(self, quantized: Image) -> Image:
        if quantized.shape != self._shape:
            self._interpreter.resize_tensor_input(self._input["index"], quantized.shape)
            self._interpreter.allocate_tensors()
            self._shape = quantized.shape
        self._shapes_run.add(quantized.shape)
        self._interpreter.set_tensor(self._input["index"], quantized)
        self._interpreter.invoke()
        output: Image = self._interpreter.get_tensor(self._output["index"])
        return output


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
