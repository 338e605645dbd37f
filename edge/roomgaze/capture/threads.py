"""A thread for each feed, which keeps only the newest frame of each camera."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Self, TypeAlias

from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem

# Until the event is set, yields frames as they arrive, or else why there are none.
Feed: TypeAlias = Callable[[threading.Event], Iterator[list[Frame] | Problem]]

STOP_WAIT_S = 2.0  # a thread that takes longer has hung up, but waits for a name server


class Capture:
    """Drains the feeds however slowly frames are taken, so that delay cannot build up."""

    def __init__(self, feeds: Sequence[Feed]) -> None:
        self._feeds = feeds
        self._lock = threading.Lock()
        self._newest: dict[int, Frame] = {}
        self._problems: dict[int, Problem] = {}
        self._failure: Exception | None = None
        self._threads: list[threading.Thread] = []
        self._stop = threading.Event()
        self._stop.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.join()

    def join(self) -> None:
        """Close, and wait up to `STOP_WAIT_S` for the threads to end."""
        self.close()
        deadline_s = time.monotonic() + STOP_WAIT_S
        for thread in self._threads:
            thread.join(deadline_s - time.monotonic())

    @property
    def problems(self) -> list[Problem]:
        with self._lock:
            return list(self._problems.values())

    def take(self) -> list[Frame]:
        """The frames that are new since the last call. Opens the feeds if they are closed.

        Raises what a feed has raised.
        """
        if self._failure:
            raise self._failure
        if self._stop.is_set():
            self._open()
        with self._lock:
            return [self._newest.pop(camera) for camera in sorted(self._newest)]

    def close(self) -> None:
        """Drop the pictures, and have the feeds hang up. It does not wait for them."""
        with self._lock:
            self._stop.set()
            self._newest, self._problems = {}, {}

    def _open(self) -> None:
        self._stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._drain, args=[index, self._stop], daemon=True)
            for index in range(len(self._feeds))
        ]
        for thread in self._threads:
            thread.start()

    def _drain(self, index: int, stop: threading.Event) -> None:
        try:
            for news in self._feeds[index](stop):
                with self._lock:
                    if stop.is_set():
                        continue
                    if isinstance(news, Problem):
                        self._problems[index] = news
                    else:
                        self._problems.pop(index, None)
                        for frame in news:
                            untaken = frame.camera in self._newest
                            self._newest[frame.camera] = (
                                replace(frame, after_dropped=True) if untaken else frame
                            )
        except Exception as failure:
            self._failure = failure
