"""An MP4 file that browsers play, from the FFmpeg inside OpenCV.

Of that FFmpeg's encoders, only libvpx makes such a file. OpenCV's writer passes it no options, and without
them it takes twenty times as long. So the encoder is called directly, and the writer only packs its output.
"""

import ctypes
from ctypes import POINTER, byref, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from roomgaze.core.arrays import Image
from roomgaze.core.errors import InputError

ENCODER = b"libvpx-vp9"
KEY_FRAME_S = 5  # a player seeks to these
OPTIONS = {
    "pixel_format": "yuv420p",
    "colorspace": "bt470bg",  # as OpenCV converts
    "deadline": "realtime",
    "cpu-used": 8,  # the fastest
    "lag-in-frames": 0,  # so that each picture gives its packet at once
    "tune-content": "screen",
    "static-thresh": 5000,  # a block that has changed by less is skipped
    "crf": 36,
    "b": 0,  # no set bit rate
    "threads": 1,
}
YUV420P, SEARCH_CHILDREN = 0, 1  # FFmpeg's numbers


class _Frame(ctypes.Structure):
    """The start of AVFrame, which has not moved between OpenCV 4.11 and 5.1."""

    _fields_ = (
        ("data", c_void_p * 8),
        ("linesize", c_int * 8),
        ("extended_data", c_void_p),
        ("width", c_int),
        ("height", c_int),
        ("nb_samples", c_int),
        ("format", c_int),
        ("unused", c_int * 4),
        ("pts", c_int64),
    )


class _Packet(ctypes.Structure):
    """The start of AVPacket, likewise."""

    _fields_ = (
        ("buf", c_void_p),
        ("pts", c_int64),
        ("dts", c_int64),
        ("data", c_void_p),
        ("size", c_int),
    )


class Vp9Writer:
    """Writes pictures of one even size at a whole rate. Close it, or the file cannot be played."""

    def __init__(self, path: Path, size: tuple[int, int], rate_hz: int) -> None:
        self._av = av = _ffmpeg()
        codec, key_frames = cv2.VideoWriter.fourcc(*"vp09"), KEY_FRAME_S * rate_hz
        raw = [cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1, cv2.VIDEOWRITER_PROP_KEY_INTERVAL, key_frames]
        self._file = cv2.VideoWriter(str(path.resolve()), cv2.CAP_FFMPEG, codec, rate_hz, size, raw)
        if not self._file.isOpened():
            raise InputError(
                f"{path}: cannot be written. Choose a folder that exists and that you may write to."
            )

        (width, height), encoder = size, c_void_p(av.avcodec_find_encoder_by_name(ENCODER))
        self._context = c_void_p(av.avcodec_alloc_context3(encoder))
        own = {"video_size": f"{width}x{height}", "time_base": f"1/{rate_hz}"}
        own |= dict.fromkeys(("g", "keyint_min"), str(key_frames))
        for name, value in (OPTIONS | own).items():
            av.av_opt_set(self._context, name.encode(), str(value).encode(), SEARCH_CHILDREN)
        av.avcodec_open2(self._context, encoder, None)

        self._planes = np.empty((height * 3 // 2, width), np.uint8)
        self._frame, self._packet = av.av_frame_alloc(), av.av_packet_alloc()
        frame, start, area = self._frame.contents, self._planes.ctypes.data, width * height
        frame.width, frame.height, frame.format, frame.pts = width, height, YUV420P, 0
        frame.data[:3] = start, start + area, start + area * 5 // 4
        frame.linesize[:3] = width, width // 2, width // 2

    def write(self, image: Image) -> None:
        cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420, self._planes)
        self._av.avcodec_send_frame(self._context, self._frame)
        self._av.avcodec_receive_packet(self._context, self._packet)
        self._frame.contents.pts += 1
        packet = self._packet.contents
        self._file.write(np.frombuffer(ctypes.string_at(packet.data, packet.size), np.uint8)[None])

    def close(self) -> None:
        self._file.release()
        self._av.av_packet_free(byref(self._packet))
        self._av.av_frame_free(byref(self._frame))
        self._av.avcodec_free_context(byref(self._context))


def _ffmpeg() -> ctypes.CDLL:
    av = ctypes.CDLL(next(map(str, Path(cv2.__file__).parent.glob("cv2*.so")), None))
    if not (hasattr(av, "avcodec_find_encoder_by_name") and av.avcodec_find_encoder_by_name(ENCODER)):
        raise InputError("This build of OpenCV cannot write VP9. Install opencv-python-headless from PyPI.")
    av.avcodec_find_encoder_by_name.restype = av.avcodec_alloc_context3.restype = c_void_p
    av.av_frame_alloc.restype, av.av_packet_alloc.restype = POINTER(_Frame), POINTER(_Packet)
    for function in (av.av_opt_set, av.avcodec_open2, av.avcodec_send_frame, av.avcodec_receive_packet):
        function.errcheck = _check
    return av


def _check(status: Any, function: Any, _arguments: object) -> Any:
    if status < 0:
        raise RuntimeError(f"FFmpeg's {function.__name__} failed with {status}")
    return status
