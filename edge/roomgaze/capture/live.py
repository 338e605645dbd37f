"""A camera's stream, opened again whenever it ends."""

import logging
import math
import threading
import time
from collections.abc import Generator
from pathlib import Path

import cv2
from pydantic import SecretStr

from roomgaze.capture.backlog import Backlog
from roomgaze.capture.decoder import READ_TIMEOUT_MS, check_shape, open_video
from roomgaze.capture.pacing import FramePacer
from roomgaze.capture.probe import diagnose
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem, camera_problem
from roomgaze.geometry.camera import Camera, usual_camera

RETRY_S = 1.0
SLOW_RETRY_S = 60.0  # cameras lock an account after a few wrong passwords in a row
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
        self._address, self._hardware = address, hardware
        self._room_file, self._pacer = room_file, pacer or FramePacer()

    def frames(self, stop: threading.Event) -> Generator[list[Frame] | Problem, None, None]:
        """Frames stamped on arrival, since a stream's own stamps and rate cannot be trusted."""
        while not stop.is_set():
            problem = yield from self._connection(stop)
            if stop.is_set():
                return
            yield (problem := problem or self._diagnosis())
            deadline_s = time.monotonic() + SLOW_RETRY_S
            stop.wait(SLOW_RETRY_S if problem.code == "camera_login" else RETRY_S)
            # Asking times out sooner than opening does, so it notices sooner that the camera is back.
            while problem.code == "camera_no_answer" and time.monotonic() < deadline_s and not stop.is_set():
                if (problem := self._diagnosis()).code == "camera_no_answer":
                    stop.wait(RETRY_S)

    def _diagnosis(self) -> Problem:
        return camera_problem(self.name, diagnose(self._address))

    def _connection(self, stop: threading.Event) -> Generator[list[Frame] | Problem, None, Problem | None]:
        """Read until the connection ends. Returns the reason, if the pictures themselves gave one."""
        video = open_video(self._address.get_secret_value(), self._hardware)
        if self._hardware and video.isOpened() and not video.get(cv2.CAP_PROP_HW_ACCELERATION):
            log.warning('camera "%s": OpenCV has no hardware decoder for it, so the CPU decodes.', self.name)
            self._hardware = False
        backlog, arrival_s = Backlog(), -math.inf
        try:
            while not stop.is_set():
                asked_s = time.monotonic()
                with backlog.reading():
                    decoded = video.grab()
                # A read that times out succeeds all the same, with an old picture that the decoder held back.
                if not decoded or time.monotonic() - asked_s >= READ_TIMEOUT_MS / 1000:
                    break
                if backlog.behind_s > RECONNECT_BEHIND_S:
                    return camera_problem(self.name, "camera_slow")
                if not self._pacer.wants_one_after(arrival_s):
                    continue
                arrival_s = time.monotonic()
                if backlog.behind_s <= MAX_BEHIND_S and (image := video.retrieve()[1]) is not None:
                    check_shape(
                        image, self._camera or usual_camera(self.name, *image.shape[1::-1]), self._room_file
                    )
                    yield [Frame(self._index, image, arrival_s)]
        except InputError as error:
            return Problem("camera_shape", str(error), self.name)
        finally:
            video.release()
            backlog.close()
        return None
