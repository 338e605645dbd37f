"""FFmpeg through OpenCV, for files and streams alike."""

import math
import os

import cv2

from roomgaze.core.arrays import Image
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import MAX_SIDE_PX
from roomgaze.geometry.camera import Camera

OPEN_TIMEOUT_MS = 10_000  # an open waits for a key frame, and cameras send one every 1 to 4 s
READ_TIMEOUT_MS = 3_000

# OpenCV takes these settings only from the environment, and some only once.
os.environ.update(
    # Both libraries quote addresses, passwords included, when they complain.
    OPENCV_FFMPEG_LOGLEVEL="-8",
    # Over UDP a lost packet smears the picture until the next key frame. Guessing the rate takes 20 frames.
    OPENCV_FFMPEG_CAPTURE_OPTIONS="rtsp_transport;tcp|fpsprobesize;0",
    # Otherwise all opens share a lock, and a hung camera holds up the others.
    OPENCV_FFMPEG_IS_THREAD_SAFE="1",
)
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # silent; OpenCV 4.11 has the function at the top


def open_video(source: str, hardware: bool = False) -> cv2.VideoCapture:
    """Open a file or an address. If that fails, the first read does."""
    if source != source.encode(errors="replace").decode():  # OpenCV would crash
        raise InputError(f"{source!r}: the name is not UTF-8. Rename it.")
    settings = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: OPEN_TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: READ_TIMEOUT_MS,
        cv2.CAP_PROP_N_THREADS: 1,  # each further decoder thread adds a frame of delay
        cv2.CAP_PROP_HW_ACCELERATION: cv2.VIDEO_ACCELERATION_ANY if hardware else cv2.VIDEO_ACCELERATION_NONE,
    }
    return cv2.VideoCapture(source, cv2.CAP_FFMPEG, [value for pair in settings.items() for value in pair])


def check_shape(image: Image, camera: Camera, place: object) -> None:
    """Refuse a picture that is not the calibrated one, rescaled. `place` is the file to blame."""
    height, width = image.shape[:2]
    found = f'{place}: camera "{camera.name}": the stream is {width}x{height}'
    if max(width, height) > MAX_SIDE_PX:
        raise InputError(f"{found}, over the limit of {MAX_SIDE_PX} pixels a side. Choose a smaller stream.")
    if not camera.has_shape_of(width, height):
        raise InputError(
            f"{found}, but it was calibrated at {camera.width}x{camera.height}, a different shape. "
            f"Choose the camera's {_ratio(camera)} stream, or calibrate it at this size."
        )


def _ratio(camera: Camera) -> str:
    usual = [(4, 3), (3, 4), (16, 9), (9, 16)]
    divisor = math.gcd(camera.width, camera.height)
    exact = camera.width // divisor, camera.height // divisor
    width, height = next((shape for shape in usual if camera.has_shape_of(*shape)), exact)
    return f"{width}:{height}"
