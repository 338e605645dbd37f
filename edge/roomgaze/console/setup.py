"""What the console can change. Only `roomgaze setup` serves these."""

import asyncio
from pathlib import Path
from typing import TypeVar

import numpy as np
from aiohttp import web

from roomgaze.calibration.trail import Trail
from roomgaze.calibration.walk import MIN_SHARED_S, Tape, calibrate_walk, check_camera_count, shared_seconds
from roomgaze.calibration.walk_log import WalkLog
from roomgaze.console.editing import Edit, RoomText
from roomgaze.console.placing import Placing
from roomgaze.core.errors import InputError
from roomgaze.core.section import Section
from roomgaze.files.validation import validate
from roomgaze.hub.check import check_broker
from roomgaze.hub.setup_session import SetupSession
from roomgaze.messages import JsonObject

DOTS = 300  # of each camera's trail

RequestBody = TypeVar("RequestBody", bound=Section)


class Measurements(Section):
    """The request that finishes a walk: the fields of `Tape`."""

    height_m: float
    one: str
    other: str
    distance_m: float


class SetupRoutes:
    """The routes that edit the room file, and send the session the commands that follow from each edit."""

    def __init__(self, session: SetupSession, text: RoomText) -> None:
        self._session, self._text = session, text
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
        session, walk = self._session, self._session.walk
        progress = await asyncio.to_thread(_progress, walk, session.walk_is_over) if walk else None
        return web.json_response(self._text.for_the_page() | {"lacking": session.lacking, "walk": progress})

    async def _edit(self, request: web.Request) -> web.Response:
        self._text.edit(edit := await _body(request, Edit))
        if edit.table == "camera":
            self._session.end_walk()
        if edit.table in ("camera", "mqtt") or (edit.table == "room" and "name" in (edit.values or ())):
            self._session.restart()
        elif edit.table != "console":
            self._session.reload()
        return await self._setup(request)

    async def _check_broker(self, _: web.Request) -> web.Response:
        finding = await asyncio.to_thread(check_broker, self._text.read().with_passwords())
        if not finding.ok:
            raise InputError(f"Saved, but: {finding.message}")
        return web.json_response({})

    async def _place(self, request: web.Request) -> web.Response:
        return web.json_response((await _body(request, Placing)).target(self._session.snapshot.cameras))

    async def _start_walk(self, request: web.Request) -> web.Response:
        room = self._text.read()
        check_camera_count(len(room.cameras))
        self._session.start_walk(WalkLog([source.name for source in room.cameras], room.load_models()))
        return await self._setup(request)

    async def _finish_walk(self, request: web.Request) -> web.Response:
        """After a refusal the walk goes on, so that more of it can be added."""
        tape = Tape(**dict(await _body(request, Measurements)))
        if (walk := self._session.walk) is None:
            raise InputError("No walk is under way. Start one.")
        calibration = await asyncio.to_thread(calibrate_walk, walk.cameras, walk.sightings, tape, {})
        path = self._text.name_calibration()
        report = calibration.in_frame_of(path).save(path, walk.views.fingerprints)
        self._session.end_walk()
        return web.json_response({"report": report})

    async def _cancel_walk(self, request: web.Request) -> web.Response:
        self._session.end_walk()
        return await self._setup(request)


async def _body(request: web.Request, model: type[RequestBody]) -> RequestBody:
    try:
        return validate(model, await request.json(), Path("the request"))
    except (ValueError, RecursionError, LookupError):
        raise InputError("the request is not the JSON that the page sends.") from None


def _progress(walk: WalkLog, over: bool) -> JsonObject:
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
    return {"over": over, "wanted_s": 4 * MIN_SHARED_S, "cameras": cameras}
