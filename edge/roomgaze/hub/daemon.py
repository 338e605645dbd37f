"""The loop: fifteen times a second, the newest frames go through the pipeline and out to the broker."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import replace

from roomgaze.capture.pacing import QUIET_HZ
from roomgaze.capture.threads import Feed
from roomgaze.config import read_room
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from roomgaze.core.problems import Problem, ProblemLog
from roomgaze.core.rate import FRAME_S, Throttle
from roomgaze.core.state import RoomState
from roomgaze.files.state_store import StateStore
from roomgaze.hub import service
from roomgaze.hub.assembly import Installation
from roomgaze.hub.cameras import LiveCameras
from roomgaze.hub.health import Identity, TickStatistics
from roomgaze.hub.reload import reread, with_live_changes
from roomgaze.hub.sensing import SensingMonitor
from roomgaze.hub.snapshot import Snapshot
from roomgaze.mqtt.publisher import NOT_CONNECTED, Publisher
from roomgaze.perception import ignore
from roomgaze.perception.tracking import MAX_PEOPLE

STARTUP_S = 10.0  # for the cameras to answer
SETTLE_S = 3.0  # to find who is there and to let their looks start; until then the counts are too low
HEALTH_PERIOD_S = 5.0
TRIAL_S = 30.0  # a hub that senses this long after its start has been set up, and stops for no camera

OVERLOADED = Problem(
    "overloaded", "hub: overloaded, so ticks are dropped. Choose smaller streams, or stop other programs."
)
CROWDED = Problem(
    "too_many_people", f"room: {MAX_PEOPLE} people, which is the limit. Others are not counted."
)

log = logging.getLogger(__name__)


class Daemon:
    """Runs the hub's one loop: it reads the cameras, steps the pipeline and publishes the result.

    An unconfigured room runs the same loop with no pipeline, and with no broker until it names one.
    """

    def __init__(
        self,
        installation: Installation,
        store: StateStore,
        *,
        stand_ins: Sequence[Feed] = (),
        on_frames: Callable[[Sequence[Frame]], None] = ignore,
    ) -> None:
        """`stand_ins` replace the room's streams. `on_frames` gets each tick's frames, on its thread."""
        room, cameras, names = installation.room, installation.cameras, installation.camera_names
        self._store, self._on_frames = store, on_frames
        self._configured = installation.pipeline is not None
        shapes = cameras if self._configured else ()  # a camera of another shape is shown, to be calibrated
        self._cameras = LiveCameras(room, shapes, self._is_private, stand_ins=stand_ins)
        # In a quiet room, a tick that has no picture does nothing, unless a state may be due.
        self._longest_rest_s = 1 / max(QUIET_HZ, room.mqtt.state_rate_hz if room.mqtt else 0) - FRAME_S / 2
        self._monitor = SensingMonitor(
            installation, STARTUP_S, SETTLE_S, store.notes.views | room.stored_views()
        )
        self._publisher = Publisher(room, room.mqtt, names, store) if room.mqtt else None
        self._ticks = TickStatistics()
        self._identity = Identity(room.models_folder if self._configured else None)
        self._health_throttle = Throttle(1 / HEALTH_PERIOD_S)
        self._problems = ProblemLog()
        self._file_problem: Problem | None = None
        self._started_s = time.monotonic()
        self._delivered: set[str | None] = set()  # the cameras that have given a picture in this run
        self._status = ""
        self.snapshot = Snapshot(room, names, cameras, self._monitor.cameras.online, self._monitor.sensing)

    async def run(
        self, stop: asyncio.Event, reload: asyncio.Event | None = None, on_tick: Callable[[], None] = ignore
    ) -> None:
        """Run until `stop` is set or a feed fails. Then all that is open ends, and the hub says `offline`."""
        async with AsyncExitStack() as stack:
            stack.push_async_callback(asyncio.to_thread, self._cameras.close)
            if metrics := self.snapshot.room.metrics:
                from roomgaze.hub.metrics import serving_metrics  # few hubs need its libraries

                await stack.enter_async_context(serving_metrics(metrics, lambda: self.snapshot))
            if self._publisher:
                await stack.enter_async_context(self._publisher)
            # On a thread of its own, the loop leaves the event loop asleep unless the console is used.
            thread, cancelled = stack.enter_context(ThreadPoolExecutor(1)), asyncio.Event()
            stack.callback(cancelled.set)
            await asyncio.wrap_future(thread.submit(self._loop, [stop, cancelled], reload, on_tick))

    def _loop(
        self, stops: Sequence[asyncio.Event], reload: asyncio.Event | None, on_tick: Callable[[], None]
    ) -> None:
        service.notify("READY=1")
        try:
            due_s = time.monotonic()
            while not any(stop.is_set() for stop in stops):
                if reload and reload.is_set():
                    reload.clear()
                    with service.reloading():
                        self._reload()
                self._tick()
                on_tick()
                due_s = max(due_s + FRAME_S, now_s := time.monotonic())  # lost time is not made up
                time.sleep(due_s - now_s)
        finally:
            service.notify("STOPPING=1")
            last = self._monitor.end_all(time.monotonic(), "shutdown")
            if self._publisher:
                self._publisher.publish_events(last.events)

    def _is_private(self) -> bool | None:
        if self._publisher is None:
            return self._store.private
        known = self._publisher.knows_privacy(time_s := time.monotonic())
        return self._publisher.inbox.is_private(time_s) if known else None

    def _tick(self) -> None:
        frames, time_s = self._cameras.take(), time.monotonic()
        if frames or not self._monitor.quiet or time_s - self.snapshot.state.time_s > self._longest_rest_s:
            self._step(time_s, frames)
        self._cameras.pacer.note(time_s, self._monitor.quiet)
        done_s, oldest_s = time.monotonic(), min((frame.time_s for frame in frames), default=math.inf)
        self._ticks.record(time_s, done_s - time_s, done_s - min(oldest_s, time_s))
        if self._health_throttle.admits(time_s):
            self._report_health()

    def _step(self, time_s: float, frames: Sequence[Frame]) -> None:
        monitor = self._monitor
        self._store.set_private(bool(self._cameras.private))  # on the disk before anyone is told
        if self._cameras.private:
            state = monitor.step_in_privacy(time_s)
        else:
            self._on_frames(frames)
            state = monitor.step(time_s, frames, self._publisher.speech(time_s) if self._publisher else None)
        online = monitor.cameras.online
        if self._publisher:
            self._publisher.publish(state, monitor.sensing, online)

        self._delivered.update(self.snapshot.names[frame.camera] for frame in frames)
        problems = list(self._present_problems(state))
        self._judge_set_up(time_s, problems)
        self._problems.update(problems)
        self.snapshot = replace(
            self.snapshot.after_tick(state, monitor.sensing, online, frames),
            problems=problems,
            broker_problem=self._publisher.broker_problem if self._publisher else NOT_CONNECTED,
        )
        self._report_status()

    def _present_problems(self, state: RoomState) -> Iterator[Problem]:
        yield from self._monitor.problems()
        yield from self._cameras.problems
        yield from filter(None, [self._store.problem, self._file_problem])
        if self._configured and self._ticks.overloaded:  # a calibration walk may drop ticks
            yield OVERLOADED
        if state.occupancy >= MAX_PEOPLE:
            yield CROWDED
        if self._publisher:
            yield from self._publisher.problems(state.time_s)

    def _judge_set_up(self, time_s: float, problems: Sequence[Problem]) -> None:
        """Stop a hub that is being set up for a picture of the wrong shape, but never one that has worked."""
        cameras = [f"{camera.name} {camera.width}x{camera.height}" for camera in self.snapshot.cameras]
        if not self._configured or self._store.notes.proven == cameras or self._store.problem:
            return
        for problem in problems:
            if problem.code == "camera_shape" and problem.camera not in self._delivered:
                raise InputError(problem.text)
        if self._monitor.sensing == "ok" and time_s - self._started_s > TRIAL_S:
            self._store.notes.proven = cameras
            self._store.save()

    def _report_health(self) -> None:
        monitor = self._monitor
        report = self._ticks.report(
            monitor.cameras.frame_ages_s,
            self._problems.present,
            monitor.usable,
            monitor.floor_share,
            monitor.verdicts.delays_s,
        )
        report = self._identity.added_to(report, self.snapshot.room)
        self.snapshot = replace(self.snapshot, health=report)
        if self._publisher:
            self._publisher.publish_health(report)
        self._ticks.assess()
        learnt = monitor.confirmed_views() if self._configured else self._store.notes.views
        if self._store.problem or learnt != self._store.notes.views:
            self._store.notes.views = learnt
            self._store.save()

    def _report_status(self) -> None:
        now = self.snapshot
        broker = "away" if now.broker_problem else "connected"
        status = (
            f"sensing: {now.sensing}, with {sum(now.online)} of {len(now.names)} cameras; broker {broker}"
        )
        if status != self._status:
            self._status = status
            log.info("%s", status)
            service.notify(f"STATUS={status}")

    def _reload(self) -> None:
        self._problems.forget(self._file_problem)  # each attempt gets its answer in the log
        running = self.snapshot.room
        try:
            if self._configured:
                room, self._file_problem = reread(running, self.snapshot.cameras)
            else:
                room, self._file_problem = with_live_changes(running, read_room(running.path)), None
        except InputError as error:
            self._file_problem = Problem("room_file_refused", f"{error} The settings in force stay.")
            return
        self.snapshot = replace(self.snapshot, room=room)
        ends = self._monitor.rearrange(time.monotonic(), room)
        if self._publisher:
            self._publisher.publish_events(ends)
            self._publisher.set_room(room)
        log.info("%s: reloaded, with %d targets and %d zones", room.path, len(room.targets), len(room.zones))
