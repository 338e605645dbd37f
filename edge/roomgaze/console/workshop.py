"""The hub while it is being set up: it senses once its room file is complete, and until then only looks."""

import asyncio
import time
from contextlib import AsyncExitStack

from roomgaze.calibration.walk_log import MAX_WALK_S, WalkLog
from roomgaze.capture.demand import Demand
from roomgaze.capture.threads import Capture
from roomgaze.config import RoomFile, read_live_room
from roomgaze.console.editing import RoomText
from roomgaze.core.errors import InputError
from roomgaze.core.rate import TICK_HZ
from roomgaze.core.state import RoomState
from roomgaze.files.state_store import Memory, state_folder
from roomgaze.geometry.camera import Camera
from roomgaze.hub.assembly import build_pipeline, feeds_of
from roomgaze.hub.daemon import Daemon
from roomgaze.hub.sensing import OFFLINE_S, Sensing
from roomgaze.hub.snapshot import Outlook
from roomgaze.mqtt.publisher import Publisher


class Workshop:
    def __init__(self, text: RoomText) -> None:
        self.text, self.outlook = text, Outlook()
        self.lacking: str | None = None  # why it does not sense
        self.walk: WalkLog | None = None
        self.walk_start_s = 0.0
        self._memory = Memory(state_folder(text.path))
        self._restart, self._reload = asyncio.Event(), asyncio.Event()

    def restart(self) -> None:
        self._restart.set()

    def reload(self) -> None:
        """For a change that needs no camera to be opened again."""
        self.outlook.room = self.text.read()
        self._reload.set()

    async def run(self, stop: asyncio.Event) -> None:
        stopping = asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: self.restart())
        while not stop.is_set():
            self._restart.clear()
            self.lacking = None
            try:
                await self._sense()
            except InputError as error:
                self.lacking = str(error)
                await self._look()

    async def _sense(self) -> None:
        if self.walk:
            raise InputError("a calibration walk is under way.")
        room, broker = read_live_room(self.text.path)
        cameras = room.calibrated_cameras()
        demand = Demand()
        pipeline, feeds = build_pipeline(room, cameras), feeds_of(room, cameras, demand)
        await Daemon(room, broker, cameras, pipeline, feeds, self._memory, self.outlook, demand).run(
            self._restart, self._reload
        )

    async def _look(self) -> None:
        room, memory, outlook = self._room(), self._memory, self.outlook
        names, arrivals_s = [source.name for source in room.cameras], [-OFFLINE_S] * len(room.cameras)
        outlook.begin(room, names, () if self.walk else _calibrated(room))
        async with AsyncExitStack() as stack:
            capture = Capture(feeds_of(room, ()))
            stack.push_async_callback(asyncio.to_thread, capture.__exit__)
            publisher = None if room.mqtt is None else Publisher(room, room.mqtt, names, memory)
            if publisher:
                await stack.enter_async_context(publisher)
            while not self._restart.is_set():
                time_s, walk = time.monotonic(), self.walk
                if publisher:
                    memory.set_private(publisher.inbox.is_private(time_s))
                if memory.private:
                    capture.close()
                frames = [] if memory.private else capture.take()
                for frame in frames:
                    arrivals_s[frame.camera] = frame.time_s
                online = [time_s - each < OFFLINE_S and not memory.private for each in arrivals_s]
                sensing: Sensing = "privacy" if memory.private else "unconfigured"
                outlook.note(RoomState.empty(time_s), sensing, online, frames)
                outlook.problems = [*capture.problems, *filter(None, [memory.problem])]
                if publisher:
                    publisher.publish(outlook.state, sensing, online)
                    outlook.broker = publisher.broker_problem
                if walk and walk.names == names and time_s - self.walk_start_s < MAX_WALK_S:
                    await asyncio.to_thread(walk.add, frames)
                await asyncio.sleep(time_s + 1 / TICK_HZ - time.monotonic())

    def _room(self) -> RoomFile:
        try:
            return self.text.read().with_passwords()
        except InputError as error:
            self.lacking = str(error)
            return RoomFile.bare("")


def _calibrated(room: RoomFile) -> list[Camera]:
    try:
        return room.calibrated_cameras() if room.cameras else []
    except InputError:
        return []
