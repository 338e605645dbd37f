"""FFmpeg through OpenCV, for files and streams alike."""

import ctypes
import math
import os
from contextlib import suppress
from pathlib import Path

import cv2

from roomgaze.capture.freeze import KEY_FRAME_GAP_S
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import MAX_SIDE_PX
from roomgaze.geometry.camera import Camera

FIRST_PICTURE_S = KEY_FRAME_GAP_S + 5.0
TIMEOUT_MS = round(1000 * (FIRST_PICTURE_S + 1))  # a stream's link has hung up by then
OPTIONS = {
    "rtsp_transport": "tcp",  # over UDP a lost packet smears the picture until the next key frame
    "allowed_media_types": "video",  # never ask for sound
    "http_proxy": "none",  # or the environment's would get the password
    "fpsprobesize": 0,  # guessing the rate takes 20 frames
    "analyzeduration": round(1e6 * (KEY_FRAME_GAP_S + 1)),  # some streams give their size only in a key frame
    "probesize": 20_000_000,  # bytes: that long at 8 Mbit/s
}

# OpenCV takes these settings only from the environment, and some only once.
os.environ.update(
    # Both libraries quote addresses, passwords included, when they complain.
    OPENCV_FFMPEG_LOGLEVEL="-8",
    OPENCV_FFMPEG_CAPTURE_OPTIONS="|".join(f"{key};{value}" for key, value in OPTIONS.items()),
    # Otherwise all opens share a lock, and a hung camera holds up the others.
    OPENCV_FFMPEG_IS_THREAD_SAFE="1",
)
getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # silent; OpenCV 4.11 has the function at the top

# FFmpeg decodes a picture while it opens a stream, and OpenCV passes on no limit of size. So FFmpeg is
# refused any block of memory that is larger than the largest picture, with its padding.
for _library in Path(cv2.__file__).parent.glob("cv2*.so"):
    with suppress(OSError, AttributeError):
        ctypes.CDLL(str(_library)).av_max_alloc(ctypes.c_size_t(3 * (MAX_SIDE_PX + 128) ** 2))


def open_video(source: str, hardware: bool = False) -> cv2.VideoCapture:
    """Open a file or an address. If that fails, the first read does."""
    if source != source.encode(errors="replace").decode():  # OpenCV would crash
        raise InputError(f"{source!r}: the name is not UTF-8. Rename it.")
    settings = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: TIMEOUT_MS,
        cv2.CAP_PROP_N_THREADS: 1,  # each further decoder thread adds a frame of delay
        cv2.CAP_PROP_HW_ACCELERATION: cv2.VIDEO_ACCELERATION_ANY if hardware else cv2.VIDEO_ACCELERATION_NONE,
    }
    return cv2.VideoCapture(source, cv2.CAP_FFMPEG, [value for pair in settings.items() for value in pair])


def declared_size(video: cv2.VideoCapture) -> tuple[int, int]:
    """The width and height in the stream's header. Check them before a picture is read."""
    return round(video.get(cv2.CAP_PROP_FRAME_WIDTH)), round(video.get(cv2.CAP_PROP_FRAME_HEIGHT))


def check_size(size: tuple[int, int], name: str, camera: Camera | None, place: object) -> None:
    """Refuse a size that is too large, or cannot hold the calibrated view. `place` is the file to blame."""
    width, height = size
    found = f'{place}: camera "{name}": the stream is {width}x{height}'
    if max(size) > MAX_SIDE_PX:
        raise InputError(f"{found}, over the limit of {MAX_SIDE_PX} pixels a side. Choose a smaller stream.")
    if camera and min(size) > 0 and not camera.fits(width, height):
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
