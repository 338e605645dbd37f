"""The acceptance test's page. The hub runs the test, so it goes on while a phone is out of range."""

import asyncio
import time
from collections.abc import Callable
from typing import Literal

from aiohttp import web

from roomgaze.console.pages import body, page
from roomgaze.core.section import Section
from roomgaze.hub.acceptance.sequence import Acceptance
from roomgaze.hub.snapshot import Snapshot
from roomgaze.messages import JsonObject, encode

SAMPLE_S = 0.2
IDENTITY = {
    "version",
    "models_sha256",
    "room_sha256",
}  # by which `health` shows that a room is as handed over


class Command(Section):
    """A button. `resume` runs what has not passed."""

    action: Literal["start", "resume", "skip", "stop"]


class AcceptanceRoutes:
    """They change nothing but the test, which is kept in memory alone."""

    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot, self.test = snapshot, Acceptance()
        self._planning = asyncio.Lock()
        self._sampler: asyncio.Task[None] | None = None
        self._tested_s: float | None = None  # since 1970
        self.routes = [
            page("acceptance", "Acceptance"),
            web.get("/api/acceptance", self._show),
            web.post("/api/acceptance", self._obey),
        ]

    async def _now(self) -> Snapshot:
        """Planning a large room takes a while, in which other requests are answered."""
        async with self._planning:
            await asyncio.to_thread(self.test.follow, now := self._snapshot())
        return now

    async def _obey(self, request: web.Request) -> web.Response:
        action = (await body(request, Command)).action
        now = await self._now()
        if action == "skip":
            self.test.skip()
        elif action == "stop":
            self.test.stop()
        else:
            self.test.start(now, afresh=action == "start")
            if self._sampler is None or self._sampler.done():
                self._sampler = asyncio.create_task(self._sample())
        return await self._show(request)

    async def _sample(self) -> None:
        while self.test.attempt:
            self.test.update(await self._now())
            self._tested_s = time.time()
            await asyncio.sleep(SAMPLE_S)

    async def _show(self, _: web.Request) -> web.Response:
        now, test = await self._now(), self.test
        steps = [
            {"title": step.title} | (test.outcomes[step]._asdict() if step in test.outcomes else {"ok": None})
            for step in test.steps
        ]
        reply = {
            "running": _running(test),
            "last_ok": test.last and test.last.ok,
            "report": {
                "room": now.room.room.name,
                "verdict": test.verdict,
                "tested_s": self._tested_s if test.outcomes else None,
                "hub": now.health and now.health.model_dump(include=IDENTITY),
                "steps": steps,
                "findings": [finding._asdict() for finding in test.findings],
                "cameras": [
                    {
                        "name": each.name,
                        "size": [each.width, each.height],
                        "position_m": each.position_m.tolist(),
                    }
                    for each in now.cameras
                ],
            },
        }
        return web.json_response(reply, dumps=encode)


def _running(test: Acceptance) -> JsonObject | None:
    if (attempt := test.attempt) is None:
        return None
    step = attempt.step
    return {
        "index": test.steps.index(step),
        "prompt": step.prompt,
        "chosen": [each.name for each in (step.zone, step.target) if each],
        "held": attempt.held_s / step.hold_s,
        "left_s": max(round(step.patience_s - attempt.elapsed_s), 0),
        "seeing": attempt.latest and attempt.latest.text,
    }
