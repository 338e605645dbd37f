"""What the console shows: the room, the moment, and pictures on request."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np
from aiohttp import web

from roomgaze.calibration.coverage import covered_outline_m
from roomgaze.core.arrays import Floats, Image
from roomgaze.geometry.angles import bearing, direction
from roomgaze.geometry.camera import Camera
from roomgaze.hub.snapshot import Snapshot
from roomgaze.messages import EventFields, JsonObject, StateMessage, encode

PICTURE_PX = 960  # wide, at most
HEAD_RING_M, HEAD_ARROW_M = 0.17, 0.6


class LiveRoutes:
    """The read-only routes, which answer from the daemon's latest snapshot."""

    def __init__(self, snapshot: Callable[[], Snapshot]) -> None:
        self._snapshot = snapshot
        self.routes = [web.get("/api/live", self._live), web.get(r"/api/picture/{index:\d}", self._picture)]

    async def _live(self, request: web.Request) -> web.Response:
        """The query's `views` lists the cameras whose overlays are wanted."""
        now, epoch_s = self._snapshot(), time.time() - time.monotonic()
        message = StateMessage.of(now.room.room.name, now.state, now.sensing, epoch_s).model_dump(
            by_alias=True
        )
        for person, odds in zip(message["people"], now.state.odds, strict=False):
            person["odds"] = [(name, round(odd, 3)) for name, odd in Counter(odds).most_common()]
        views = request.query.getall("views", [])
        message |= {
            "plan": _plan(now),
            "cameras": [_camera(now, index, str(index) in views) for index in range(len(now.names))],
            "events": [EventFields.of(event, epoch_s) for event in reversed(now.events)],
            "problems": [problem.text for problem in now.problems if problem.camera is None],
            "broker": now.broker_problem,
            "health": now.health or {},
        }
        return web.json_response(message, dumps=encode)

    async def _picture(self, request: web.Request) -> web.Response:
        now, index = self._snapshot(), int(request.match_info["index"])
        if (frame := now.frames.get(index)) is None:
            raise web.HTTPNotFound(text="No picture.")
        jpeg = await asyncio.to_thread(_jpeg, frame.image, now.cameras[index] if now.cameras else None)
        return web.Response(body=jpeg, content_type="image/jpeg")


def _plan(now: Snapshot) -> JsonObject:
    room, viewers = now.room, now.state.viewers
    return {
        "outline_m": room.room.outline_m,
        "ignored": [zone.outline_m for zone in room.ignored],
        "covered_m": _covered_m(tuple(now.cameras)),
        "targets": [
            target.model_dump(include={"name", "shape", "center_m", "facing_deg"})
            | {"corners_m": target.corners_m.round(3).tolist(), "viewers": viewers.get(target.name, 0)}
            for target in room.targets
        ],
    }


def _camera(now: Snapshot, index: int, with_overlay: bool) -> JsonObject:
    name = now.names[index]
    entry: JsonObject = {
        "name": name,
        "online": now.online[index],
        "problem": next((each.text for each in now.problems if each.camera == name), None),
    }
    if now.cameras:
        camera = now.cameras[index]
        entry |= {"position_m": camera.position_m.tolist(), "yaw_deg": float(bearing(camera.rotation[2]))}
        entry |= _overlay(now, camera) if with_overlay else {}
    return entry


def _overlay(now: Snapshot, camera: Camera) -> JsonObject:
    """The heads and the targets in a camera's picture, in picture widths."""

    def drawn(shapes_m: Sequence[Floats]) -> list[list[list[float]] | None]:
        shapes = (camera.project(shape_m) / camera.width for shape_m in shapes_m)
        return [shape.round(4).tolist() if np.isfinite(shape).all() else None for shape in shapes]

    people = now.state.people
    ahead = direction(people.yaw_deg, np.nan_to_num(people.pitch_deg))
    ahead[np.isnan(people.yaw_deg)] = 0.0  # a ring with no arrow
    reaches_m = np.stack(
        [0 * ahead, 0 * ahead + HEAD_RING_M * camera.rotation[0], HEAD_RING_M * ahead, HEAD_ARROW_M * ahead],
        1,
    )
    return {
        "heads": drawn(list(people.position_m[:, None] + reaches_m)),  # centre, rim, tail and tip
        "targets": drawn([target.corners_m for target in now.room.targets]),
    }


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
