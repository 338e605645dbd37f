"""A camera's stream, opened again whenever it ends."""

import logging
import math
import threading
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import cv2
from pydantic import SecretStr

from roomgaze.capture.backlog import Backlog
from roomgaze.capture.decoder import check_size, declared_size, open_video
from roomgaze.capture.link import Endpoint, Link
from roomgaze.capture.pacing import FramePacer
from roomgaze.capture.pictures import PicturePool
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem, camera_problem
from roomgaze.files.state_store import state_folder
from roomgaze.geometry.camera import Camera

NEXT_PICTURE_S = 3.0
MAX_UNDECODED = 1500  # packets before the first key frame: 25 s at 60 fps
RETRY_S = 1.0
LOGIN_RETRIES_S = 60.0, 600.0, 1800.0  # cameras lock an account after a few wrong passwords in a row
MAX_BEHIND_S = 0.3  # leaves time for a slow tick within half a second
RECONNECT_BEHIND_S = 10.0  # a new connection empties the queue


log = logging.getLogger(__name__)


class Stream:
    """Reads one camera, reconnects whenever that fails, and says why it did."""

    def __init__(
        self,
        index: int,
        name: str,
        address: SecretStr,
        room_file: Path,
        camera: Camera | None,
        hardware: bool = False,
        pacer: FramePacer | None = None,
    ) -> None:
        """Without a calibrated `camera`, any shape of picture will do."""
        self.name, self._index, self._camera = name, index, camera
        self._endpoint, self._hardware = Endpoint(address, state_folder(room_file)), hardware
        self._room_file, self._pacer = room_file, pacer or FramePacer()

    def frames(self, stop: threading.Event) -> Generator[list[Frame] | Problem, None, None]:
        """Frames stamped on arrival, since a stream's own stamps and rate cannot be trusted."""
        refusals = 0
        while not stop.is_set():
            with Link(self._endpoint, stop) as link:
                problem = yield from self._connection(link)
            if problem and not stop.is_set():
                yield problem
            refusals = refusals + 1 if problem and problem.code == "camera_login" else 0
            stop.wait((RETRY_S, *LOGIN_RETRIES_S)[min(refusals, len(LOGIN_RETRIES_S))])

    def _connection(self, link: Link) -> Generator[list[Frame], None, Problem | None]:
        """Read until the link ends. Returns why, unless a working stream was simply closed."""
        video = open_video(link.address, self._hardware)
        if self._hardware and video.isOpened() and not video.get(cv2.CAP_PROP_HW_ACCELERATION):
            log.warning('camera "%s": OpenCV has no hardware decoder for it, so the CPU decodes.', self.name)
            self._hardware = False
        try:
            check_size(link.replies.jpeg_size, self.name, None, self._room_file)
            if video.isOpened() and not link.replies.is_snapshot:
                check_size(declared_size(video), self.name, self._camera, self._room_file)
                if any(video.grab() for _ in range(MAX_UNDECODED)) and not link.cut:
                    return (yield from self._pictures(video, link))
            return camera_problem(self.name, link.fault, file=self._endpoint.trust.path)
        except InputError as error:
            return Problem("camera_shape", str(error), self.name)
        finally:
            video.release()

    def _pictures(self, video: cv2.VideoCapture, link: Link) -> Generator[list[Frame], None, Problem | None]:
        arrival_s, pool = -math.inf, PicturePool()
        with closing(Backlog()) as backlog:
            while backlog.behind_s <= RECONNECT_BEHIND_S:
                link.deadline_s = time.monotonic() + NEXT_PICTURE_S
                with backlog.reading():
                    decoded = video.grab()
                if link.cut:  # the read may succeed all the same, with an old picture that was held back
                    return camera_problem(self.name, "stalled")
                if not decoded:
                    return None
                if not self._pacer.wants_one_after(arrival_s):
                    continue
                arrival_s = time.monotonic()
                if backlog.behind_s <= MAX_BEHIND_S and (image := pool.retrieve(video)) is not None:
                    check_size((image.shape[1], image.shape[0]), self.name, self._camera, self._room_file)
                    yield [Frame(self._index, image, arrival_s)]
        return camera_problem(self.name, "camera_slow")
