"""One network: torch to float TFLite, and that to int8."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import litert_torch
import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import Quantizer, recipe
from torch import nn

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.conversion.upsampling import for_any_size

# The converter's notes to its own developers.
litert_torch.config.show_progress = False
warnings.filterwarnings("ignore", r".*(LeafSpec|experimental_preserve_all_tensors)")


class FloatNetwork(Network):
    """A float model where the hub expects an int8 one."""

    def quantize(self, values: Floats) -> Floats:
        return np.asarray(values, np.float32)

    def dequantize(self, output: Floats) -> Floats:
        return output


def to_float(network: nn.Module, example: Floats) -> bytes:
    """`example` is one input, NHWC."""
    wrapped = litert_torch.to_channel_last_io(network, args=[0], outputs=[0]).eval()
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "float.tflite"
        try:
            litert_torch.convert(wrapped, (torch.from_numpy(example[None]),)).export(str(path))
        except Exception as error:  # the converter's parts share no base class
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"the network cannot be exported: {reason}. Use layers that TFLite has."
            ) from None
        return path.read_bytes()


def to_int8(float_model: bytes, inputs: Floats) -> bytes:
    """Quantize weights for each channel, and activations to the ranges that `inputs`, NHWC, give them."""
    quantizer = Quantizer(bytearray(float_model), recipe.static_wi8_ai8())
    # One batch: over several, the quantizer averages their ranges, and clips without a word.
    ranges = quantizer.calibrate({"serving_default": [{"args_0": inputs}]}, num_threads=1)
    content = bytes(quantizer.quantize(ranges, enable_progress_report=False).quantized_model)
    for tensor in Interpreter(model_content=content).get_tensor_details():
        if np.issubdtype(tensor["dtype"], np.floating):
            layer = tensor["name"].rstrip(";").rpartition("/")[2]
            raise InputError(f"{layer} is left in float. Use only layers that have int8 kernels.")
    return for_any_size(content)


def infer(network: Network, inputs: Floats) -> Floats:
    return network.run(network.quantize(inputs))


def snr_db(exact: Floats, rough: Floats) -> float:
    """The ratio of a signal's variance to the power of its error, from -99 to 99."""
    return float(
        np.clip(10 * np.log10((exact.var() + 1e-20) / (np.square(rough - exact).mean() + 1e-30)), -99, 99)
    )
