"""The set-up's ways to place things. None saves anything."""

import asyncio
from collections.abc import Callable
from typing import Literal

from aiohttp import web
from pydantic import Field

from roomgaze.attention import Target
from roomgaze.calibration.pointing import Pose, by_looking, by_standing
from roomgaze.console import overlay
from roomgaze.console.live import calibrations, drawn
from roomgaze.console.pages import body
from roomgaze.console.placing import Click, Placing
from roomgaze.core.errors import InputError
from roomgaze.core.rate import TICK_HZ
from roomgaze.core.section import Section
from roomgaze.files.outline import MAX_CORNERS, Corners
from roomgaze.hub.snapshot import Snapshot

HOLD_STILL_S = 2.0


class Preview(Section):
    """A target that is not saved yet, or else the corners of an area."""

    target: Target | None = None
    outline_m: Corners = Field((), max_length=MAX_CORNERS)


class Pointing(Section):
    """The installer stands at a target, looks at it, or looks at it again from another place."""

    way: Literal["stand", "look", "look_again"]


class PlacingRoutes:
    """Turns clicks, and the installer's own place and look, into places in the room."""

    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot
        self._looks: list[Pose] = []
        self.routes = [
            web.post("/api/place", self._place),
            web.post("/api/floor", self._floor),
            web.post("/api/point", self._point),
            web.post("/api/preview", self._preview),
        ]

    async def _place(self, request: web.Request) -> web.Response:
        return web.json_response((await body(request, Placing)).target(calibrations(self._snapshot())))

    async def _floor(self, request: web.Request) -> web.Response:
        return web.json_response((await body(request, Click)).on_the_floor(calibrations(self._snapshot())))

    async def _point(self, request: web.Request) -> web.Response:
        """Answers with null after a first look. More looks can be added, also after a refusal."""
        way = (await body(request, Pointing)).way
        pose = await self._pose()
        self._looks = [*self._looks, pose] if way == "look_again" else [pose]
        if way == "look":
            return web.json_response(None)
        spot = by_standing(pose) if way == "stand" else by_looking(self._looks)
        return web.json_response(
            {
                "center_m": spot.position_m[:2].round(2).tolist(),
                "facing_deg": round(spot.facing_deg) % 360,
                "error_m": round(spot.error_m, 2),
            }
        )

    async def _pose(self) -> Pose:
        samples = []
        for _ in range(round(HOLD_STILL_S * TICK_HZ)):
            if (now := self._snapshot()).sensing != "ok":
                raise InputError("The hub is not sensing, so it cannot see where you are.")
            samples.append(now.state.people)
            await asyncio.sleep(1 / TICK_HZ)
        return Pose.of(samples, now.cameras)

    async def _preview(self, request: web.Request) -> web.Response:
        """Its path in each camera's picture, and a target as the plan draws it."""
        shape, cameras = await body(request, Preview), calibrations(self._snapshot())
        if target := shape.target:
            paths = [camera and overlay.target_path(camera, target) for camera in cameras]
            return web.json_response({"paths": paths, "target": drawn(target)})
        return web.json_response(
            {"paths": [camera and overlay.floor_path(camera, shape.outline_m) for camera in cameras]}
        )
