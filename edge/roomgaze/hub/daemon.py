"""The loop: fifteen times a second, the newest frames go through the pipeline and out to the broker."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from roomgaze.capture.demand import Demand
from roomgaze.capture.live import camera_problem
from roomgaze.capture.threads import Capture, Feed
from roomgaze.config import Mqtt, RoomFile
from roomgaze.core.errors import InputError
from roomgaze.core.problems import Problem, ProblemLog
from roomgaze.core.rate import TICK_HZ, Throttle
from roomgaze.core.state import RoomState
from roomgaze.files.state_store import Memory
from roomgaze.geometry.camera import Camera
from roomgaze.hub import service
from roomgaze.hub.assembly import screens_of
from roomgaze.hub.health import TickStatistics
from roomgaze.hub.reload import reread
from roomgaze.hub.sensing import Watch
from roomgaze.hub.snapshot import Outlook
from roomgaze.mqtt.publisher import Publisher
from roomgaze.perception.tracking import MAX_PEOPLE
from roomgaze.pipeline import Pipeline

PATIENCE_S = 10.0  # for the cameras to answer at start
SETTLE_S = 3.0  # to find who is there and to let their looks start; until then the counts are too low
HEALTH_PERIOD_S = 5.0
TRIAL_S = 30.0  # a hub that senses this long after its start has been set up, and stops for no camera

OVERLOADED = Problem(
    "overloaded", "hub: overloaded, so ticks are dropped. Choose smaller streams, or stop other programs."
)
CROWDED = Problem(
    "too_many_people", f"room: {MAX_PEOPLE} people, which is the limit. Others are not counted."
)
TWIN = Problem("duplicate_room_id", "room: another hub publishes with this room id. Give one another id.")

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Daemon:
    def __init__(
        self,
        room: RoomFile,
        broker: Mqtt,
        cameras: Sequence[Camera],
        pipeline: Pipeline,
        feeds: Sequence[Feed],
        memory: Memory,
        outlook: Outlook | None = None,
        demand: Demand | None = None,
    ) -> None:
        self._room, self._cameras, self._pipeline, self._memory = room, cameras, pipeline, memory
        self._names = [camera.name for camera in cameras]
        self._outlook = outlook or Outlook()
        self._outlook.begin(room, self._names, cameras)
        self._capture, self._demand = Capture(feeds), demand or Demand()
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._watch = Watch(pipeline, len(cameras), PATIENCE_S, SETTLE_S)
        self._publisher = Publisher(room, broker, self._names, memory)
        self._health = TickStatistics()
        self._health_throttle = Throttle(1 / HEALTH_PERIOD_S)
        self._problems = ProblemLog()
        self._file_problem: Problem | None = None
        self._started_s = time.monotonic()
        self._delivered: set[str | None] = set()  # the cameras that have given a picture in this run
        self._status = ""

    async def run(
        self,
        stop: asyncio.Event,
        reload: asyncio.Event | None = None,
        ticked: Callable[[], None] = lambda: None,
    ) -> None:
        """Until `stop` is set or a feed fails. Either way, what is open ends and the hub says `offline`."""
        with self._capture, self._worker:
            async with self._publisher:
                service.notify("READY=1")
                try:
                    due_s = time.monotonic()
                    while not stop.is_set():
                        if reload and reload.is_set():
                            reload.clear()
                            with service.reloading():
                                self._reload()
                        await self._tick()
                        ticked()
                        due_s = max(due_s + 1 / TICK_HZ, time.monotonic())  # lost time is not made up
                        await asyncio.sleep(due_s - time.monotonic())
                finally:
                    service.notify("STOPPING=1")
                    last = await self._work(self._pipeline.end_all, time.monotonic(), "shutdown")
                    self._publisher.publish_events(last.events)

    async def _work(self, job: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.wrap_future(self._worker.submit(job, *arguments))

    async def _tick(self) -> None:
        watch, memory = self._watch, self._memory
        private = self._publisher.inbox.is_private(time.monotonic())
        if private:
            self._capture.close()
        memory.set_private(private)  # on the disk before anyone is told
        frames = [] if private else self._capture.take()
        time_s = time.monotonic()
        if private:
            state = watch.look_away(time_s)
        elif self._pipeline.quiet and not frames:  # so little work is not worth waking the worker for
            state = watch.step(time_s, frames)
        else:
            state = await self._work(watch.step, time_s, frames)
        self._demand.note(time_s, self._pipeline.quiet)
        self._publisher.publish(state, watch.sensing, watch.online)

        done_s, oldest_s = time.monotonic(), min((frame.time_s for frame in frames), default=math.inf)
        self._health.record(time_s, done_s - time_s, done_s - min(oldest_s, time_s))
        self._delivered.update(self._names[frame.camera] for frame in frames)
        problems = list(self._present_problems(state))
        self._judge_set_up(time_s, problems)
        self._problems.update(problems)
        self._outlook.note(state, watch.sensing, watch.online, frames)
        self._outlook.problems, self._outlook.broker = problems, self._publisher.broker_problem
        self._report(time_s)

    def _judge_set_up(self, time_s: float, problems: Sequence[Problem]) -> None:
        """A picture of the wrong shape stops a hub that is being set up, and never one that has worked."""
        cameras = [f"{camera.name} {camera.width}x{camera.height}" for camera in self._cameras]
        if self._memory.notes.proven == cameras or self._memory.problem:
            return
        for problem in problems:
            if problem.code == "camera_shape" and problem.camera not in self._delivered:
                raise InputError(problem.text)
        if self._watch.sensing == "ok" and time_s - self._started_s > TRIAL_S:
            self._memory.notes.proven = cameras
            self._memory.save()

    def _report(self, time_s: float) -> None:
        watch = self._watch
        if self._health_throttle.admits(time_s):
            ages_s = dict(zip(self._names, watch.frame_ages_s, strict=True))
            self._outlook.health = self._health.report(ages_s, self._problems.present)
            self._publisher.publish_health(self._outlook.health)
            self._health.assess()
            if self._memory.problem:
                self._memory.save()
        broker = "away" if self._publisher.broker_problem else "connected"
        cameras = f"{sum(watch.online)} of {len(self._names)} cameras"
        status = f"sensing: {watch.sensing}, with {cameras}; broker {broker}"
        if status != self._status:
            self._status = status
            log.info("%s", status)
            service.notify(f"STATUS={status}")

    def _present_problems(self, state: RoomState) -> Iterator[Problem]:
        for name, black in zip(self._names, self._watch.black, strict=True):
            if black:
                yield camera_problem(name, "camera_black")
        yield from (camera_problem(self._names[index], "camera_moved") for index in self._pipeline.moved)
        yield from self._capture.problems
        yield from filter(None, [self._memory.problem, self._file_problem])
        if self._health.overloaded:
            yield OVERLOADED
        if state.occupancy >= MAX_PEOPLE:
            yield CROWDED
        if self._publisher.inbox.hears_twin(state.time_s):
            yield TWIN

    def _reload(self) -> None:
        self._problems.forget(self._file_problem)  # each attempt gets its answer in the log
        try:
            room, self._file_problem = reread(self._room, self._cameras)
        except InputError as error:
            self._file_problem = Problem("room_file_refused", f"{error} The settings in force stay.")
            return
        self._room = self._outlook.room = room
        ends = self._pipeline.rearrange(
            time.monotonic(), room.floor, screens_of(room), room.targets, room.attention
        )
        self._publisher.publish_events(ends)
        self._publisher.set_room(room)
        log.info("%s: reloaded, with %d targets", room.path, len(room.targets))
