"""What the pipeline costs on this machine, and how large a room that allows."""

import os
import resource
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from roomgaze.capture.recording import Recording
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.core.rate import TICK_HZ
from roomgaze.hub.assembly import Installation
from roomgaze.hub.sensing import SensingMonitor
from roomgaze.messages import SCHEMA, JsonObject, rounded
from roomgaze.perception.tracking import MAX_PEOPLE
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.tflite import runtime

STAGES = ("decode", "find", "crop", "pose", "track", "fuse", "attend")
WARM_UP_S = 1.0  # of the recording
# Of a tick's period. The rest is for searches, and for the caches that a live hub finds cold at each tick.
USABLE_SHARE = 0.5
MIN_TICKS = 60
CAMERA_COUNTS = (2, 4, 6, 8)


class StageClock:
    """Adds up the time of each stage. Call it with a stage's name as that stage ends."""

    def __init__(self) -> None:
        self.spent_s = defaultdict[str, float](float)
        self._last_s = time.perf_counter()

    def __call__(self, stage: str) -> None:
        before_s, self._last_s = self._last_s, time.perf_counter()
        self.spent_s[stage] += self._last_s - before_s


@dataclass(frozen=True)
class Timing:
    """The time that each stage took in each tick of a replay."""

    cameras: int
    stages_ms: Floats  # (ticks, STAGES), by the clock on the wall
    people: Floats  # (ticks,)
    cpu_ms: float  # a tick, of all threads, decoding included

    @classmethod
    def of(
        cls,
        recording: Recording,
        room: RoomFile,
        models: Models | None = None,
        span_s: tuple[float, float] = (WARM_UP_S, np.inf),
    ) -> Self:
        """Replay up to the end of `span_s`, and time the ticks within it."""
        clock, rows = StageClock(), []
        monitor = SensingMonitor(Installation.build(room, recording.cameras, models, clock))
        for _, time_s, frames in recording.ticks():
            clock("decode")
            people = len(monitor.step(time_s, frames).people)
            clock("attend")
            rows.append([time_s, time.process_time(), people, *(clock.spent_s[name] for name in STAGES)])
            if time_s >= span_s[1]:
                break
        table = np.array([row for row in rows if row[0] >= span_s[0]]).reshape(-1, 3 + len(STAGES))
        if len(table) < MIN_TICKS:
            raise InputError(f"{recording.paths[0].parent}: too short. Time {MIN_TICKS} ticks or more.")
        if not table[1:, 2].any():
            raise InputError(f"{recording.paths[0].parent}: it shows nobody. Time a recording of people.")
        spent_ms = 1000 * np.diff(table, axis=0)
        return cls(len(recording.cameras), spent_ms[:, 3:], table[1:, 2], float(spent_ms[:, 1].mean()))

    def capacity(self, cameras: int, cores: int) -> int:
        """How many people fit. The pipeline has one core; decoding may use the others."""
        decode_ms, find_ms, *following_ms = self.stages_ms.mean(axis=0)
        crops_ms, rest_ms = sum(following_ms[:2]), sum(following_ms[2:])
        more_people, more_cameras = np.arange(1, MAX_PEOPLE + 1) / self.people.mean(), cameras / self.cameras
        tick_ms = find_ms * more_cameras + crops_ms * more_people + rest_ms * np.maximum(more_people, 1)
        usable_ms = USABLE_SHARE * 1000 / TICK_HZ
        return int(((tick_ms <= usable_ms) & (tick_ms + decode_ms * more_cameras <= cores * usable_ms)).sum())

    def report(self) -> JsonObject:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        median_ms, p99_ms = np.percentile(self.stages_ms[:, 1:].sum(axis=1), [50, 99])
        return {
            "schema": SCHEMA,
            "runtime": runtime(),
            "cores": cores,
            "cameras": self.cameras,
            "mean_people": rounded(self.people.mean(), 1),
            "ticks": len(self.people),
            "stages_ms": {
                name: rounded(each, 2) for name, each in zip(STAGES, self.stages_ms.mean(axis=0), strict=True)
            },
            "tick_median_ms": rounded(median_ms, 1),
            "tick_p99_ms": rounded(p99_ms, 1),
            "cpu_percent_of_one_core": rounded(self.cpu_ms * TICK_HZ / 10, 1),
            "peak_memory_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.024e-3),
            "capacity": [
                {"cameras": count, "people": self.capacity(count, cores)} for count in CAMERA_COUNTS
            ],
        }
