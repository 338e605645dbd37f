"""The pose network's contract: what it is given for a crop, and how its answer is read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.geometry.angles import circular_mean, wrap
from roomgaze.perception.vision.tflite import Network

CROP_PX, WINDOW_M = 48, 0.4
YAW_BINS = 36
BINS_DEG = np.arange(YAW_BINS) * 360 / YAW_BINS  # the view yaw at the centre of each
# The output's channels. Their units give all of them about one range, since they share one int8 scale.
IS_HEAD, OFFSET, PITCH, YAW = 0, slice(1, 3), 3, slice(4, 4 + YAW_BINS)
OFFSET_UNIT_M, PITCH_UNIT_DEG = 0.02, 10.0
TRUNK, TRUNK_UNIT = slice(4 + YAW_BINS, 6 + YAW_BINS), 0.2
INPUTS, OUTPUTS = 4, 6 + YAW_BINS
ELEVATION_UNIT_DEG = 30.0
INPUT_LIMIT = 4.0  # in standard deviations
FLAT_SPREAD = 4.0  # grey levels added to a crop's spread, so that a bare wall's noise is not blown up
_LEVELS = np.arange(256, dtype=np.float32)


@dataclass(frozen=True)
class Poses:
    """The network's answer for each crop."""

    is_head: Floats  # (n,) probability that a head shows near the middle
    offset_m: Floats  # (n, 2) of its centre from the middle: right, down
    pitch_deg: Floats  # (n,) against the horizon
    yaw: Floats  # (n, YAW_BINS) probabilities of view yaw
    trunk: Floats  # (n, 2) the expected cosine and sine of its view yaw; 0 from a network that does not say

    @classmethod
    def from_output(cls, output: Floats) -> Self:
        odds = np.exp(output[:, YAW] - output[:, YAW].max(axis=1, keepdims=True))
        return cls(
            is_head=1 / (1 + np.exp(-output[:, IS_HEAD])),
            offset_m=output[:, OFFSET] * OFFSET_UNIT_M,
            pitch_deg=output[:, PITCH] * PITCH_UNIT_DEG,
            yaw=odds / odds.sum(axis=1, keepdims=True),
            trunk=output[:, TRUNK] * TRUNK_UNIT
            if output.shape[1] >= TRUNK.stop
            else np.zeros((len(output), 2)),
        )

    @property
    def mean_yaw_deg(self) -> Floats:
        """One view's own estimate, from -180 to 180."""
        return wrap(circular_mean(BINS_DEG, self.yaw))


def pose_input(
    crops: Image, elevation_deg: Floats, quantize: Callable[[Floats], Image] = np.asarray
) -> Floats:
    """(n, side, side, 4): each BGR crop by its own mean and spread, and how high its camera hangs over it.

    It computes a table of the 256 levels for each crop, which costs less than computing its pixels.
    """
    mean, spread = np.array([cv2.meanStdDev(crop) for crop in crops], np.float32).swapaxes(0, 1)
    tables = np.empty((len(crops), INPUTS, 256), np.float32)
    tables[:, :3] = (_LEVELS - mean) / (spread.sum(axis=1, keepdims=True) / 3 + FLAT_SPREAD)
    tables[:, 3] = elevation_deg[:, None] / ELEVATION_UNIT_DEG
    tables = np.ascontiguousarray(quantize(tables.clip(-INPUT_LIMIT, INPUT_LIMIT)).swapaxes(1, 2))
    inputs = np.empty((*crops.shape[:3], INPUTS), tables.dtype)
    for crop, table, out in zip(crops, tables, inputs, strict=True):
        cv2.LUT(cv2.cvtColor(crop, cv2.COLOR_BGR2BGRA), table[None], out)
    return inputs


def estimate_poses(network: Network, crops: Image, elevation_deg: Floats) -> Poses:
    """One batched call for crops (n, CROP_PX, CROP_PX, 3)."""
    if len(crops) == 0:
        return Poses.from_output(np.empty((0, OUTPUTS)))
    output = network.run(pose_input(crops, elevation_deg, network.quantize))
    return Poses.from_output(output.reshape(len(crops), -1))
