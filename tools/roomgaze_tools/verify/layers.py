"""What int8 does to each layer, and what a bad result is caused by."""

import time
from typing import Any

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.perception.vision.pose import CROP_PX
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.conversion.calibration import at_any_height
from roomgaze_tools.conversion.export import infer, snr_db
from roomgaze_tools.networks import CONTRACTS, answer
from roomgaze_tools.verify.graph import Layer, trace
from roomgaze_tools.verify.subject import Subject

SAME_WEIGHTS_DB = 25.0  # rounding to int8 leaves about 40
CLEARLY_BETTER_DB = 6.0
TIMED_RUNS = 30

CAUSES = {
    "swapped_channels": "it expects red and blue swapped. The hub gives BGR: convert it again without a swap",
    "other_checkpoint": "its weights are not this checkpoint's, from layer {layer} on. Convert it again",
    "black_calibration": "it was calibrated on black or flat pictures. Give convert typical ones",
    "clipped_ranges": "its ranges are too narrow, and layer {layer} clips. Calibrate on minima and maxima",
}


def inspect(subject: Subject, inputs: Floats, max_saturation: float) -> dict[str, Any]:
    exact, rough = trace(subject.float_model, inputs), trace(subject.int8, inputs)
    pairs = [
        (exact[key], rough[key])
        for key in exact
        if key in rough and exact[key].values.shape == rough[key].values.shape
    ]
    layers = [_compare(*pair) for pair in pairs]
    shape = CONTRACTS[subject.contract].input_shape
    one = np.zeros((1, *shape), np.float32)
    return {
        "layers": layers,
        "worst_layer": min(layers, key=lambda layer: layer["own_snr_db"]),
        "output_snr_db": snr_db(answer(subject.source.network, inputs), infer(subject.int8, inputs)),
        "cause": _cause(subject, inputs, rough, layers, max_saturation),
        "input": f"{shape[1]}x{shape[0]}",
        "multiply_adds": sum(layer.multiply_adds for layer in trace(subject.int8, one).values()),
        "bytes": {"float": len(subject.float_model.content), "int8": len(subject.int8.content)},
        "time_ms": {"float": _time_ms(subject.float_model, one), "int8": _time_ms(subject.int8, one)},
    }


def _compare(exact: Layer, rough: Layer) -> dict[str, Any]:
    """`snr_db` has the noise of all layers so far. `own_snr_db` has only this one's rounding and clipping."""
    levels = np.rint(exact.values / rough.scale) + rough.zero
    held = levels.clip(-128, 127)
    return {
        "name": exact.name,
        "snr_db": snr_db(exact.values, rough.values),
        "own_snr_db": snr_db(exact.values, (held - rough.zero) * rough.scale),
        "weights_snr_db": None
        if exact.weights is None or rough.weights is None
        else snr_db(exact.weights, rough.weights),
        "saturation": float((np.abs(levels - held) > 1).mean()),  # a sigmoid's 1 is always one level over
    }


def _cause(
    subject: Subject,
    inputs: Floats,
    rough: dict[str, Layer],
    layers: list[dict[str, Any]],
    max_saturation: float,
) -> dict[str, str] | None:
    def named(code: str, layer: str = "") -> dict[str, str]:
        return {"code": code, "text": CAUSES[code].format(layer=layer)}

    wanted = answer(subject.source.network, inputs)
    straight_db, swapped_db = (
        snr_db(wanted, infer(subject.int8, each)) for each in (inputs, _swap_colours(inputs))
    )
    if swapped_db > straight_db + CLEARLY_BETTER_DB:
        return named("swapped_channels")
    foreign = [
        each
        for each in layers
        if each["weights_snr_db"] is not None and each["weights_snr_db"] < SAME_WEIGHTS_DB
    ]
    if foreign or len(layers) < len(rough):
        return named("other_checkpoint", foreign[0]["name"] if foreign else "1")
    clipping = max(layers, key=lambda layer: layer["saturation"])
    if clipping["saturation"] <= max_saturation:
        return None
    # Whether the model's ranges are more like those that black pictures give, or those that these give.
    side_px = CONTRACTS[subject.contract].other_height_px if subject.contract == "detector" else CROP_PX
    black = at_any_height(subject.contract, np.zeros((8, side_px, side_px, 3), np.uint8))
    misses = []
    for pictures in (black, inputs):
        spans = {
            key: np.ptp(np.append(each.values, 0))
            for key, each in trace(subject.float_model, pictures).items()
        }
        ratios = np.array([(spans[key] + 1e-3) / (layer.span + 1e-3) for key, layer in rough.items()])
        misses.append(np.abs(np.log(ratios)).mean())
    return (
        named("black_calibration") if misses[0] < misses[1] / 3 else named("clipped_ranges", clipping["name"])
    )


def _swap_colours(inputs: Floats) -> Floats:
    return np.concatenate([inputs[..., 2::-1], inputs[..., 3:]], axis=-1)


def _time_ms(network: Network, one: Floats) -> float:
    quantized, times_s = network.quantize(one), []
    for _ in range(TIMED_RUNS):
        start_s = time.thread_time()
        network.run(quantized)
        times_s.append(time.thread_time() - start_s)
    return 1000 * float(np.median(times_s))
