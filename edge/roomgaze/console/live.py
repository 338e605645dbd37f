"""What the console shows: the room, the moment, and pictures on request."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import cv2
from aiohttp import web

from roomgaze.attention import Target
from roomgaze.attention.explain import why_unwatched
from roomgaze.calibration.coverage import covered_outline_m
from roomgaze.console import overlay
from roomgaze.console.acceptance import AcceptanceRoutes
from roomgaze.console.pages import page
from roomgaze.core.arrays import Image
from roomgaze.core.state import RoomState
from roomgaze.geometry.angles import bearing
from roomgaze.geometry.camera import Camera
from roomgaze.hub.snapshot import Snapshot
from roomgaze.messages import EventFields, JsonObject, StateMessage, encode, epoch_s

PICTURE_PX = 960  # wide, at most
STALE_S = 3.0  # since the daemon's last tick


class LiveRoutes:
    """The read-only routes, which answer from the daemon's latest snapshot."""

    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot, self.acceptance = snapshot, AcceptanceRoutes(snapshot)
        self.routes = [
            page("live", "Live"),
            web.get("/api/live", self._live),
            web.get(r"/api/picture/{index:\d}", self._picture),
            *self.acceptance.routes,
        ]

    def _now(self) -> Snapshot:
        """What a daemon saw before it stalled is not shown as the present."""
        now = self._snapshot()
        if now.sensing == "privacy" or not 0 < now.state.time_s < time.monotonic() - STALE_S:
            return now
        return replace(
            now.after_tick(RoomState.empty(), now.sensing, [False] * len(now.names), []),
            sensing="blind" if now.sensing == "ok" else now.sensing,
        )

    async def _live(self, request: web.Request) -> web.Response:
        """The query's `views` lists the cameras whose overlays are wanted."""
        now = self._now()
        state = StateMessage.of(now.room.room.name, now.state, now.sensing, epoch_s())
        message = state.model_dump(by_alias=True)
        for person, odds in zip(message["people"], now.state.odds, strict=False):
            person["odds"] = [(name, round(odd, 3)) for name, odd in Counter(odds).most_common()]
        views = request.query.getall("views", [])
        message |= {
            "plan": _plan(now),
            "center": now.state.center and now.state.center.person,
            "cameras": [_camera(now, index, str(index) in views) for index in range(len(now.names))],
            "events": [EventFields.of(event, epoch_s()) for event in reversed(now.events)],
            "problems": [problem.text for problem in now.problems if problem.camera is None],
            "broker": now.broker_problem,
            "health": now.health or {},
        }
        return web.json_response(message, dumps=encode)

    async def _picture(self, request: web.Request) -> web.Response:
        now, index = self._now(), int(request.match_info["index"])
        if (frame := now.frames.get(index)) is None:
            raise web.HTTPNotFound(text="No picture.")
        jpeg = await asyncio.to_thread(_jpeg, frame.image, calibrations(now)[index])
        return web.Response(body=jpeg, content_type="image/jpeg")


def calibrations(now: Snapshot) -> list[Camera | None]:
    """For each of the room's cameras."""
    by_name = {camera.name: camera for camera in now.cameras}
    return [by_name.get(name) for name in now.names]


@lru_cache(overlay.CACHED)
def drawn(target: Target) -> JsonObject:
    """What the plan needs of a target."""
    fields = target.model_dump(include={"name", "shape", "center_m", "facing_deg"})
    return fields | {"corners_m": target.corners_m.round(3).tolist()}


def _plan(now: Snapshot) -> JsonObject:
    room, state = now.room, now.state
    reasons = why_unwatched(state, room.targets) if len(state.people) and room.targets else {}
    return {
        "outline_m": room.room.outline_m,
        "covered_m": _covered_m(tuple(now.cameras)),
        "ignored": [area.model_dump() for area in room.ignored],
        "zones": [
            {"name": zone.name, "outline_m": zone.outline_m, "people": state.zone_people.get(zone.name)}
            for zone in room.zones
        ],
        "targets": [
            drawn(target)
            | {
                "viewers": state.viewers.get(target.name, 0),
                "reasons": list(reasons.get(target.name, {}).items()),
            }
            for target in room.targets
        ],
    }


def _camera(now: Snapshot, index: int, with_overlay: bool) -> JsonObject:
    name, room = now.names[index], now.room
    problem = next((each for each in now.problems if each.camera == name), None)
    entry: JsonObject = {
        "name": name,
        "online": now.online[index],
        "problem": problem and problem.text.removeprefix(f'camera "{name}": '),
        "code": problem and problem.code,
    }
    if camera := calibrations(now)[index]:
        entry |= {"position_m": camera.position_m.tolist(), "yaw_deg": float(bearing(camera.rotation[2]))}
    if camera and with_overlay and now.online[index]:
        entry |= {
            "heads": overlay.heads(camera, now.state.people),
            "targets": [overlay.target_path(camera, target) for target in room.targets],
            "outline": overlay.floor_path(camera, room.room.outline_m or ()),
            "zones": [overlay.floor_path(camera, zone.outline_m) for zone in room.zones],
            "ignored": [overlay.floor_path(camera, area.outline_m) for area in room.ignored],
        }
    return entry


@lru_cache(maxsize=1)
def _covered_m(cameras: tuple[Camera, ...]) -> list[list[float]]:
    return list(covered_outline_m(cameras).round(2).tolist()) if cameras else []


def _jpeg(image: Image, camera: Camera | None) -> bytes:
    """A squeezed stream gets its calibration's shape, in which overlays are drawn and clicks are taken."""
    height, width = image.shape[:2]
    if camera and camera.fits(width, height):
        height = round(width * camera.height / camera.width)
    zoom = min(1.0, PICTURE_PX / width)
    small = cv2.resize(image, (round(zoom * width), round(zoom * height)))
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
