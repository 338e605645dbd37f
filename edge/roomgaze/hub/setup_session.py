"""The hub during `roomgaze setup`: the commands that its console may send."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roomgaze.calibration.walk_log import MAX_WALK_S, WalkLog
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from roomgaze.files.state_store import StateStore, state_folder
from roomgaze.hub.assembly import Installation
from roomgaze.hub.daemon import Daemon
from roomgaze.hub.snapshot import Snapshot


class SetupSession:
    """Runs the daemon on a room file that is being edited, unconfigured for as long as it is incomplete."""

    def __init__(self, path: Path) -> None:
        self.lacking: str | None = None  # why the room is unconfigured
        self.walk: WalkLog | None = None
        self._walk_start_s = 0.0
        self._path, self._store = path, StateStore(state_folder(path))
        self._restart, self._reload = asyncio.Event(), asyncio.Event()
        self._daemon = self._next_daemon()

    @property
    def snapshot(self) -> Snapshot:
        return self._daemon.snapshot

    @property
    def walk_is_over(self) -> bool:
        return time.monotonic() - self._walk_start_s >= MAX_WALK_S

    def restart(self) -> None:
        """Read the whole room file again, and open the cameras and the broker anew."""
        self._restart.set()

    def reload(self) -> None:
        """Apply a change of the targets or the outline, with the cameras left open."""
        self._reload.set()

    def start_walk(self, walk: WalkLog) -> None:
        """Feed the cameras' pictures to `walk`. The room is unconfigured meanwhile."""
        self.walk, self._walk_start_s = walk, time.monotonic()
        if self.snapshot.cameras:
            self.restart()

    def end_walk(self) -> None:
        self.walk = None
        self.restart()

    async def run(self, stop: asyncio.Event) -> None:
        stopping = asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: self.restart())
        while True:
            failure = None
            try:
                await self._daemon.run(self._restart, self._reload)
            except InputError as error:
                if self.lacking:  # it was unconfigured already, so there is nothing to fall back on
                    raise
                failure = str(error)
            if stop.is_set():
                return
            changed = self._restart.is_set()  # since the daemon was built, so the failure may be cured
            self._restart.clear()
            self._daemon = self._next_daemon(None if changed else failure)

    def _next_daemon(self, failure: str | None = None) -> Daemon:
        self.lacking = "a calibration walk is under way." if self.walk else failure
        if self.lacking is None:
            try:
                return Daemon(Installation.load(self._path), self._store)
            except InputError as error:
                self.lacking = str(error)
        installation = Installation.load_unconfigured(self._path)
        if self.walk:
            installation = replace(installation, cameras=())
        return Daemon(installation, self._store, on_frames=self._add_to_walk)

    def _add_to_walk(self, frames: Sequence[Frame]) -> None:
        if (walk := self.walk) and walk.names == self.snapshot.names and not self.walk_is_over:
            walk.add(frames)
