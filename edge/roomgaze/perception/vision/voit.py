"""The contract of the network of Voit and Stiefelhagen (2006), which gives only yaw."""

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.perception.vision.pose import CROP_PX, YAW_BINS
from roomgaze.perception.vision.tflite import Network

SIDE_PX = 32  # the middle of a pose crop: 0.27 m, which a head about fills
INPUTS, OUTPUTS = 2, YAW_BINS
HEAD = slice((CROP_PX - SIDE_PX) // 2, (CROP_PX + SIDE_PX) // 2)
LEAST = 1 / 512  # half an int8 step of a sigmoid, so that an output of 0 rules nothing out


def voit_input(crops: Image) -> Floats:
    """(n, 32, 32, 2), from -1 to 1: each head in grey, stretched in contrast, and its Sobel magnitude."""
    inputs = np.empty((len(crops), SIDE_PX, SIDE_PX, INPUTS), np.float32)
    for features, crop in zip(inputs, crops, strict=True):
        grey = cv2.cvtColor(crop[HEAD, HEAD], cv2.COLOR_BGR2GRAY)
        features[..., 0] = stretched = cv2.normalize(grey, grey, -1, 1, cv2.NORM_MINMAX, cv2.CV_32F)
        slopes = cv2.Sobel(stretched, -1, 1, 0), cv2.Sobel(stretched, -1, 0, 1)
        features[..., 1] = np.minimum(cv2.magnitude(*slopes) / 4, 1)
    return inputs


def yaw_of(output: Floats) -> Floats:
    """Probabilities (n, YAW_BINS) of view yaw, from the sigmoids."""
    odds = np.maximum(output.reshape(-1, OUTPUTS), LEAST)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def estimate_yaw(network: Network, crops: Image) -> Floats:
    if len(crops) == 0:
        return np.empty((0, OUTPUTS))
    return yaw_of(network.run(network.quantize(voit_input(crops))))
