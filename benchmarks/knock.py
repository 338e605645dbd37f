"""Turn one camera of a recording part-way through, and time the hub's report.

Usage: python benchmarks/knock.py RECORDING [--degrees 5] [--after 15]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from roomgaze.capture.recording import Recording
from roomgaze.perception import Perception
from roomgaze.perception.vision.models import Models

PATIENCE_S = 60
AXES = {"sideways": (0, 1, 0), "up": (1, 0, 0), "aslant": (0.6, 0.6, 0.53)}


def turned_pixels(camera, axis, degrees: float) -> np.ndarray:
    """For each pixel of the knocked camera, where the true one shows the same ray."""
    pixels = np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T.astype(float)
    turn = cv2.Rodrigues(np.radians(degrees) * np.array(axis, float))[0]
    rays = replace(camera, rotation=turn @ camera.rotation).rays(pixels)
    return camera.project(camera.position_m + rays).reshape(camera.height, camera.width, 2).astype(np.float32)


def report_after_s(recording: Recording, index: int, source_px: np.ndarray, after_s: float) -> str:
    perception = Perception(recording.cameras, Models.load())
    for _, time_s, frames in recording.ticks():
        if time_s >= after_s:
            frames = [
                replace(each, image=cv2.remap(each.image, source_px, None, cv2.INTER_LINEAR))
                if each.camera == index
                else each
                for each in frames
            ]
        people = perception.step(time_s, frames)
        if perception.moved or time_s > after_s + PATIENCE_S:
            break
    return f"moved: {sorted(perception.moved)} after {time_s - after_s:.1f} s; ids {people.ids.tolist()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recording", type=Path)
    parser.add_argument("--degrees", type=float, default=5)
    parser.add_argument("--after", type=float, default=15, help="the second of the knock")
    options = parser.parse_args()
    recording = Recording(options.recording)
    for index, (name, axis) in enumerate(AXES.items()):
        source_px = turned_pixels(recording.cameras[index], axis, options.degrees)
        print(
            f"camera {index}, {name}: {report_after_s(recording, index, source_px, options.after)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
