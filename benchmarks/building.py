"""Many rooms through the real publisher into one Mosquitto, which restarts halfway and forgets everything.

Usage: python benchmarks/building.py [--rooms 500] [--seconds 60]
Each room plays the demo's true poses through the attention stage, from a moment of its own.
"""

import argparse
import asyncio
import json
import logging
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from roomgaze import bundled
from roomgaze.attention import Attention
from roomgaze.config import Mqtt, read_room
from roomgaze.core.rate import TICK_HZ
from roomgaze.files.state_store import StateStore
from roomgaze.files.tracks import read_tracks
from roomgaze.mqtt.publisher import Publisher
from testbed.servers import HOST, Broker, Subscriber, wait_for

ROOMS_A_PROCESS = 125  # paho cannot select on descriptors past 1024
CAMERAS = ["cam1", "cam2", "cam3", "cam4"]
AWAY_S = 3.0


async def rooms(numbers: range, port: int) -> None:
    demo, settings = read_room(bundled.DEMO / "room.toml"), Mqtt(host=HOST, port=port)
    attention = Attention(demo.targets)
    states = [
        attention.step(time_s, people)
        for _, time_s, people in read_tracks(bundled.DEMO / "truth.csv").ticks()
    ]
    states.append(attention.end_all(states[-1].time_s, "left"))
    async with AsyncExitStack() as stack:
        publishers = {}
        for number in numbers:
            room = demo.model_copy(update={"room": demo.room.model_copy(update={"id": f"room{number}"})})
            publishers[number] = await stack.enter_async_context(
                Publisher(room, settings, CAMERAS, StateStore())
            )
        for tick in range(sys.maxsize):
            for number, publisher in publishers.items():
                state, now_s = states[(tick + 7 * number) % len(states)], time.monotonic()
                events = tuple(replace(event, time_s=now_s) for event in state.events)
                publisher.publish(replace(state, time_s=now_s, events=events), "ok", [True] * len(CAMERAS))
            await asyncio.sleep(-time.monotonic() % (1 / TICK_HZ))


def serve(numbers: range, port: int) -> None:
    logging.disable()
    asyncio.run(rooms(numbers, port))


def online_s(messages: list) -> dict[str, float]:
    """When each room first said so, which it does behind all its other retained topics."""
    return {
        each.topic: each.timestamp
        for each in reversed(messages)
        if each.topic.endswith("/status") and each.topic.count("/") == 2 and each.payload == b"online"
    }


def steady(listener: Subscriber, seconds: float) -> str:
    first = len(listener.messages)
    time.sleep(seconds)
    heard, epoch_s = listener.messages[first:], time.time() - time.monotonic()
    timed = (each for each in heard if each.topic.endswith(("/state", "/event")))
    delays_ms = [1000 * (each.timestamp + epoch_s - json.loads(each.payload)["time_s"]) for each in timed]
    median_ms, p99_ms = np.percentile(delays_ms, [50, 99])
    return (
        f"{len(heard) / seconds:.0f} messages a second; delay: median {median_ms:.0f} ms, p99 {p99_ms:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rooms", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    settings = ["max_queued_messages 0"]  # so that a slow listener loses nothing
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder), settings=settings) as broker:
        for start in range(0, options.rooms, ROOMS_A_PROCESS):
            numbers = range(start, min(start + ROOMS_A_PROCESS, options.rooms))
            get_context("spawn").Process(target=serve, args=[numbers, broker.port], daemon=True).start()
        for phase in ("start", "restart"):
            if phase == "restart":
                broker.stop()
                time.sleep(AWAY_S)
                broker.start()
            up_s = time.monotonic()
            with Subscriber(broker.port, "roomgaze/") as listener:
                wait_for(lambda: time.sleep(0.5) or len(online_s(listener.messages)) == options.rooms, 120)
                back_s = np.array(list(online_s(listener.messages).values())) - up_s
                busiest = np.bincount(back_s.astype(int)).max()
                print(f"{phase}: all online after {back_s.max():.1f} s, at most {busiest} in one second")
                time.sleep(2)
                print(" ", steady(listener, options.seconds / 2), flush=True)


if __name__ == "__main__":
    main()
