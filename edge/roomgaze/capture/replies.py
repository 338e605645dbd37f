"""Why a stream gave no picture. OpenCV does not say, but the camera's own replies do."""

import re

from roomgaze.core.problems import CameraFault

KEPT_BYTES = 16_384  # of a connection; its replies come first
TRICKLE_BYTES = 4  # at a time, on average
UNAUTHORIZED, FORBIDDEN, UNSUPPORTED_TRANSPORT = 401, 403, 461

_STATUS = re.compile(rb"(?:RTSP|HTTP)/\d\.\d (\d{3})")
_DIGEST = re.compile(rb"^www-authenticate: *digest .*\n", re.I | re.M)
_NOT_MD5 = re.compile(rb'algorithm="?sha', re.I)
_SNAPSHOT = re.compile(rb"^content-type: *image/", re.I | re.M)
_JPEG_SIZE = re.compile(rb"\xff[\xc0-\xc2]\x00[\x0b\x11]\x08(..)(..)", re.S)  # its frame header
_UDP = re.compile(rb"^transport: *RTP/AVP(/UDP)?;", re.I | re.M)


class Replies:
    """The start of what a camera has sent over one connection."""

    def __init__(self) -> None:
        self._text, self._chunks = b"", 0
        self.jpeg_size = 0, 0  # of the first picture of an MJPEG stream, which FFmpeg learns only by decoding

    def note(self, chunk: bytes) -> bytes:
        """Returns what the decoder is to get: it answers only the last Digest challenge, and only by MD5."""
        if len(self._text) >= KEPT_BYTES:
            return chunk
        if _STATUS.match(chunk) and not all(map(_NOT_MD5.search, _DIGEST.findall(chunk))):
            chunk = _DIGEST.sub(lambda offer: b"" if _NOT_MD5.search(offer[0]) else offer[0], chunk)
        self._text, self._chunks = self._text + chunk, self._chunks + 1
        for height, width in _JPEG_SIZE.findall(self._text):
            self.jpeg_size = max(self.jpeg_size, (int.from_bytes(width), int.from_bytes(height)), key=max)
        return chunk

    @property
    def answered(self) -> bool:
        return bool(_STATUS.match(self._text))

    @property
    def is_snapshot(self) -> bool:
        return bool(_SNAPSHOT.search(self._last()[1]))

    def fault(self, timed_out: bool) -> CameraFault:
        """The cause, given that no picture came."""
        if not self._text:
            return "camera_no_answer"
        if timed_out and len(self._text) < TRICKLE_BYTES * self._chunks:
            return "trickle"
        if not self.answered:
            return "other_protocol"
        status, head = self._last()
        if status in (UNAUTHORIZED, FORBIDDEN):
            offers = _DIGEST.findall(head)
            return "sha_login" if offers and _NOT_MD5.search(offers[-1]) else "camera_login"
        if status == UNSUPPORTED_TRANSPORT or _UDP.search(head):
            return "udp_only"
        if self.is_snapshot:
            return "snapshot"
        return "no_key_frame" if timed_out and status == 200 else "camera_no_stream"

    def _last(self) -> tuple[int, bytes]:
        """The status and the headers of the last reply."""
        if not (replies := list(_STATUS.finditer(self._text))):
            return 0, b""
        return int(replies[-1][1]), self._text[replies[-1].end() :].partition(b"\r\n\r\n")[0] + b"\r\n"
