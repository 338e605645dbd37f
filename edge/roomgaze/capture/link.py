"""The hub's own connection to a camera, which the decoder reaches through a port on loopback.

FFmpeg's connections cannot be closed from outside, take no pinned certificate, and hide the camera's replies.
"""

import asyncio
import math
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import SecretStr

from roomgaze.capture.decoder import FIRST_PICTURE_S
from roomgaze.capture.replies import Replies
from roomgaze.capture.trust import ChangedCertificateError, Streams, Trust
from roomgaze.core.problems import CameraFault
from roomgaze.files.cameras import MAX_SIDE_PX

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
ANSWER_S = 5.0  # from the start to the first line of the first reply
POLL_S = 0.2
CHUNK_BYTES = 1 << 18
# After a full packet, more of its picture follow. A rest lets them gather, to be passed on as one.
PACKET_BYTES, GATHER_S = 1000, 0.008


class Endpoint:
    """Where a camera is, and how to connect to it."""

    def __init__(self, address: SecretStr, state_folder: Path) -> None:
        self._url = url = urlsplit(address.get_secret_value())
        self._server = url.hostname or "", url.port or PORTS[url.scheme]
        self.trust = Trust(state_folder, *self._server)
        self.host = url.netloc.rpartition("@")[2]

    async def connect(self) -> Streams:
        secure = self._url.scheme.endswith("s")
        return await (self.trust.connect() if secure else asyncio.open_connection(*self._server))

    def by_way_of(self, host: str) -> str:
        """The same address and login, on another host and without TLS."""
        login = self._url.netloc.removesuffix(self.host)
        return self._url._replace(scheme=self._url.scheme.removesuffix("s"), netloc=login + host).geturl()


class Link:
    """Carries the connections of one attempt to read a stream, until `deadline_s` or until `stop` is set."""

    def __init__(self, endpoint: Endpoint, stop: threading.Event) -> None:
        self._endpoint, self._stop = endpoint, stop
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._host = "{}:{}".format(*self._listener.getsockname())
        self.address = endpoint.by_way_of(self._host)  # for the decoder; it holds the password
        self.deadline_s = time.monotonic() + ANSWER_S  # the reader puts it off with each picture
        self.replies = Replies()  # of the latest connection
        self.cut = False  # by the deadline or by `stop`
        self._answered = self._released = False
        self._refusal: CameraFault | None = None
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released = True
        self._thread.join()
        self._listener.close()

    @property
    def fault(self) -> CameraFault:
        """Why no picture came."""
        return self._refusal or self.replies.fault(timed_out=self.cut)

    async def _serve(self) -> None:
        """It listens until the decoder is done, which must never take its password to a stranger's port."""
        carriers: set[asyncio.Task[None]] = set()
        accepting = asyncio.create_task(self._accept(carriers))
        while not self._released:
            if self._stop.is_set() or time.monotonic() > self.deadline_s:
                self.cut = True
                for carrier in carriers:
                    carrier.cancel()
            await asyncio.sleep(POLL_S)
        accepting.cancel()

    async def _accept(self, carriers: set[asyncio.Task[None]]) -> None:
        self._listener.setblocking(False)
        while True:
            decoder, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            if self.cut or self._stop.is_set():
                decoder.close()
            else:
                carriers.add(carrier := asyncio.create_task(self._carry(decoder)))
                carrier.add_done_callback(carriers.discard)

    async def _carry(self, decoder: socket.socket) -> None:
        from_decoder, to_decoder = await asyncio.open_connection(sock=decoder)
        with ExitStack() as hang_up:
            hang_up.callback(to_decoder.transport.abort)
            try:
                from_camera, to_camera = await self._endpoint.connect()
            except ChangedCertificateError:
                self._refusal = "camera_certificate"
            except ssl.SSLError:
                self._refusal = "other_protocol"
            except (OSError, UnicodeError):
                self._refusal = "camera_no_answer"
            else:
                hang_up.callback(to_camera.transport.abort)
                self.replies = Replies()
                pumps = (
                    _pump(from_decoder, to_camera, self._request),
                    _pump(from_camera, to_decoder, self._reply),
                )
                tasks = list(map(asyncio.create_task, pumps))
                for task in tasks:
                    hang_up.callback(task.cancel)
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)

    def _request(self, chunk: bytes) -> bytes:
        """A web server may have several names."""
        return chunk.replace(f"\nHost: {self._host}\r".encode(), f"\nHost: {self._endpoint.host}\r".encode())

    def _reply(self, chunk: bytes) -> bytes:
        chunk = self.replies.note(chunk)
        if max(self.replies.jpeg_size) > MAX_SIDE_PX:
            self.deadline_s = -math.inf
            return b""
        if not self._answered and self.replies.answered:
            self._answered = True
            self.deadline_s += FIRST_PICTURE_S - ANSWER_S
        return chunk


async def _pump(
    source: asyncio.StreamReader, sink: asyncio.StreamWriter, edit: Callable[[bytes], bytes]
) -> None:
    sink.transport.set_write_buffer_limits(0)  # so that `drain` leaves nothing for the hang-up to lose
    with suppress(OSError):
        while chunk := await source.read(CHUNK_BYTES):
            sink.write(edit(chunk))
            await sink.drain()
            if len(chunk) > PACKET_BYTES:
                time.sleep(GATHER_S)  # noqa: ASYNC251 the loop is this link's own, and must not read meanwhile
