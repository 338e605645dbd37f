"""From torch to float TFLite. The converter takes seconds to import, so only an export pays for it."""

import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from roomgaze.core.errors import InputError
from roomgaze_tools.conversion.rewrites import without_hard_swish
from roomgaze_tools.conversion.source import Source

log = logging.getLogger(__name__)


def to_float(source: Source) -> bytes:
    """For one input, NHWC."""
    log.info("Exporting %s", source.name)
    import litert_torch

    # The converter's notes to its own developers.
    litert_torch.config.show_progress = False
    warnings.filterwarnings("ignore", ".*LeafSpec")
    example = torch.zeros(1, *source.input_shape)
    is_map = source.network(example.permute(0, 3, 1, 2)).ndim == 4
    wrapped = litert_torch.to_channel_last_io(source.network, args=[0], outputs=[0] if is_map else None)
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "float.tflite"
        try:
            litert_torch.convert(wrapped.eval(), (example,)).export(str(path))
        except Exception as error:  # the converter's parts share no base class
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{source.path}: the network cannot be exported: {reason}. Use layers that TFLite has."
            ) from None
        return without_hard_swish(path.read_bytes())
