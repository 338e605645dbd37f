"""What the console shows: the room, the moment, and pictures on request."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from aiohttp import web

from roomgaze.calibration.coverage import covered_outline_m
from roomgaze.core.arrays import Floats, Image
from roomgaze.geometry.angles import bearing, direction
from roomgaze.geometry.camera import Camera
from roomgaze.hub.snapshot import Outlook
from roomgaze.messages import EventFields, JsonObject, StateMessage, encode

PICTURE_PX = 960  # wide, at most
RING_M, ARROW_M = 0.17, 0.6


class LiveRoutes:
    def __init__(self, outlook: Outlook) -> None:
        self._outlook = outlook
        self.routes = [web.get("/api/live", self._live), web.get(r"/api/picture/{index:\d}", self._picture)]

    async def _live(self, request: web.Request) -> web.Response:
        """`views` lists the cameras whose overlays are wanted."""
        outlook, epoch_s = self._outlook, time.time() - time.monotonic()
        state = StateMessage.of(outlook.room.room.name, outlook.state, outlook.sensing, epoch_s)
        message = state.model_dump(by_alias=True)
        for person, odds in zip(message["people"], outlook.state.odds, strict=False):
            person["odds"] = [(name, round(odd, 3)) for name, odd in Counter(odds).most_common()]
        views = request.query.getall("views", [])
        message |= {
            "plan": self._plan(),
            "cameras": [self._camera(index, str(index) in views) for index in range(len(outlook.names))],
            "events": [EventFields.of(event, epoch_s) for event in reversed(outlook.events)],
            "problems": [problem.text for problem in outlook.problems if problem.camera is None],
            "broker": outlook.broker,
            "health": outlook.health,
        }
        return web.json_response(message, dumps=encode)

    def _plan(self) -> JsonObject:
        room, viewers = self._outlook.room, self._outlook.state.viewers
        return {
            "outline_m": room.room.outline_m,
            "ignored": [zone.outline_m for zone in room.ignored],
            "covered_m": _covered_m(tuple(self._outlook.cameras)),
            "targets": [
                target.model_dump(include={"name", "shape", "center_m", "facing_deg"})
                | {"corners_m": target.corners_m.round(3).tolist(), "viewers": viewers.get(target.name, 0)}
                for target in room.targets
            ],
        }

    def _camera(self, index: int, with_overlay: bool) -> JsonObject:
        outlook, name = self._outlook, self._outlook.names[index]
        entry: JsonObject = {
            "name": name,
            "online": outlook.online[index],
            "problem": next((each.text for each in outlook.problems if each.camera == name), None),
        }
        if outlook.cameras:
            camera = outlook.cameras[index]
            entry |= {"position_m": camera.position_m.tolist(), "yaw_deg": float(bearing(camera.rotation[2]))}
            entry |= self._overlay(camera) if with_overlay else {}
        return entry

    def _overlay(self, camera: Camera) -> JsonObject:
        """In picture widths."""

        def drawn(shapes_m: Sequence[Floats]) -> list[list[list[float]] | None]:
            shapes = (camera.project(shape_m) / camera.width for shape_m in shapes_m)
            return [shape.round(4).tolist() if np.isfinite(shape).all() else None for shape in shapes]

        people = self._outlook.state.people
        ahead = direction(people.yaw_deg, np.nan_to_num(people.pitch_deg))
        reaches_m = np.stack(
            [0 * ahead, 0 * ahead + RING_M * camera.rotation[0], RING_M * ahead, ARROW_M * ahead], 1
        )
        return {
            "heads": drawn(list(people.position_m[:, None] + reaches_m)),  # centre, rim, tail and tip
            "targets": drawn([target.corners_m for target in self._outlook.room.targets]),
        }

    async def _picture(self, request: web.Request) -> web.Response:
        frame = self._outlook.frames.get(int(request.match_info["index"]))
        if frame is None:
            raise web.HTTPNotFound(text="No picture.")
        return web.Response(body=await asyncio.to_thread(_jpeg, frame.image), content_type="image/jpeg")


@lru_cache(maxsize=1)
def _covered_m(cameras: tuple[Camera, ...]) -> list[list[float]]:
    return list(covered_outline_m(cameras).round(2).tolist()) if cameras else []


def _jpeg(image: Image) -> bytes:
    zoom = min(1.0, PICTURE_PX / image.shape[1])
    return cv2.imencode(".jpg", cv2.resize(image, None, fx=zoom, fy=zoom), [cv2.IMWRITE_JPEG_QUALITY, 80])[
        1
    ].tobytes()
