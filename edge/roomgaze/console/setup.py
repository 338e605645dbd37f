"""What the console can change. Only `roomgaze setup` serves these."""

import asyncio
import time
from pathlib import Path
from typing import TypeVar

import numpy as np
from aiohttp import web

from roomgaze.calibration.trail import Trail
from roomgaze.calibration.walk import MIN_SHARED_S, Tape, calibrate_walk, shared_seconds
from roomgaze.calibration.walk_log import MAX_WALK_S, WalkLog
from roomgaze.console.editing import Edit
from roomgaze.console.placing import Placing
from roomgaze.console.workshop import Workshop
from roomgaze.core.errors import InputError
from roomgaze.core.section import Section
from roomgaze.files.cameras import MIN_CAMERAS
from roomgaze.files.validation import validate
from roomgaze.hub.check import check_broker
from roomgaze.messages import JsonObject

DOTS = 300  # of each camera's trail

Body = TypeVar("Body", bound=Section)


class Measurements(Section):
    height_m: float
    one: str
    other: str
    distance_m: float


class SetupRoutes:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self.routes = [
            web.get("/api/setup", self._setup),
            web.post("/api/edit", self._edit),
            web.post("/api/check-broker", self._check_broker),
            web.post("/api/place", self._place),
            web.put("/api/walk", self._start_walk),
            web.post("/api/walk", self._finish_walk),
            web.delete("/api/walk", self._cancel_walk),
        ]

    async def _setup(self, _: web.Request) -> web.Response:
        workshop, walk = self._workshop, self._workshop.walk
        seconds = time.monotonic() - workshop.walk_start_s
        progress = await asyncio.to_thread(_progress, walk, seconds) if walk else None
        return web.json_response(
            workshop.text.for_the_page() | {"lacking": workshop.lacking, "walk": progress}
        )

    async def _edit(self, request: web.Request) -> web.Response:
        edit, workshop = await _body(request, Edit), self._workshop
        workshop.text.edit(edit)
        if edit.table == "camera":
            workshop.walk = None
        if edit.table in ("camera", "mqtt") or (edit.table == "room" and "name" in (edit.values or ())):
            workshop.restart()
        elif edit.table != "console":
            workshop.reload()
        return await self._setup(request)

    async def _check_broker(self, _: web.Request) -> web.Response:
        finding = await asyncio.to_thread(check_broker, self._workshop.text.read().with_passwords())
        if not finding.ok:
            raise InputError(f"Saved, but: {finding.message}")
        return web.json_response({})

    async def _place(self, request: web.Request) -> web.Response:
        return web.json_response((await _body(request, Placing)).target(self._workshop.outlook.cameras))

    async def _start_walk(self, request: web.Request) -> web.Response:
        workshop, room = self._workshop, self._workshop.text.read()
        if len(room.cameras) < MIN_CAMERAS:
            raise InputError(f"Add {MIN_CAMERAS} or more cameras first.")
        workshop.walk = WalkLog([source.name for source in room.cameras], room.load_models())
        workshop.walk_start_s = time.monotonic()
        if workshop.outlook.cameras:
            workshop.restart()
        return await self._setup(request)

    async def _finish_walk(self, request: web.Request) -> web.Response:
        """After a refusal the walk goes on, so that more of it can be added."""
        workshop, tape = self._workshop, Tape(**dict(await _body(request, Measurements)))
        if (walk := workshop.walk) is None:
            raise InputError("No walk is under way. Start one.")
        calibration = await asyncio.to_thread(calibrate_walk, walk.cameras, walk.sightings, tape, {})
        path = workshop.text.name_calibration()
        report = calibration.in_frame_of(path).save(path)
        workshop.walk = None
        workshop.restart()
        return web.json_response({"report": report})

    async def _cancel_walk(self, request: web.Request) -> web.Response:
        self._workshop.walk = None
        self._workshop.restart()
        return await self._setup(request)


async def _body(request: web.Request, model: type[Body]) -> Body:
    try:
        return validate(model, await request.json(), Path("the request"))
    except (ValueError, RecursionError, LookupError):
        raise InputError("the request is not the JSON that the page sends.") from None


def _progress(walk: WalkLog, seconds: float) -> JsonObject:
    trails = [Trail.of(rows) for rows in walk.sightings]
    cameras = [
        {
            "shared_s": round(shared_s),
            "dots": np.round(trail.heads[:: len(trail.heads) // DOTS + 1, :2] / width, 3).tolist(),
        }
        for trail, shared_s, width in zip(
            trails, shared_seconds(trails).diagonal(), walk.widths_px, strict=True
        )
    ]
    return {"over": seconds >= MAX_WALK_S, "wanted_s": 4 * MIN_SHARED_S, "cameras": cameras}
