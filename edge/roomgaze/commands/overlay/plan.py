"""The room from above: cameras, zones, targets, people, and a line from each to their focus."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from roomgaze.attention import Target, Zone
from roomgaze.attention.targets import person_target
from roomgaze.commands.overlay.canvas import BACKGROUND, MUTED, WHITE, ZONE, Canvas, dimmed, person_colour
from roomgaze.config import RoomFile
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.state import Event, RoomState, Sensing
from roomgaze.geometry.angles import bearing, direction
from roomgaze.geometry.camera import Camera

PLAN_PX = 720
MAP_CENTRE_PX = np.array([360.0, 336.0])
MAP_SIZE_PX = np.array([620.0, 500.0])  # leaves room for labels, the heading and the events
MIN_EXTENT_M = 3.0
HEAD_PX = 13
ARROW_PX = 48
EVENT_LINES = 4


class FloorPlan:
    """Draws the room from above, with the latest events under it."""

    def __init__(self, room: RoomFile, cameras: Sequence[Camera], positions_m: Floats) -> None:
        """The map is fitted to the room, its cameras, and the other positions (n, 3) that it must show."""
        self._room = room
        self._events: deque[Event] = deque(maxlen=EVENT_LINES)
        parts = [
            positions_m,
            *(camera.position_m[None] for camera in cameras),
            *(target.corners_m for target in room.targets),
            *(np.array(zone.outline_m) for zone in room.zones),
            np.reshape(room.room.outline_m or (), (-1, 2)),
        ]
        points_m = np.concatenate([part[:, :2] for part in parts])
        points_m = points_m[np.isfinite(points_m).all(axis=1)]
        low_m, high_m = (points_m.min(axis=0), points_m.max(axis=0)) if len(points_m) else np.zeros((2, 2))
        self._centre_m = (low_m + high_m) / 2
        self._px_per_m = (MAP_SIZE_PX / np.maximum(high_m - low_m, MIN_EXTENT_M)).min()
        self._target_px = {target.name: self._pixels(target.center_m) for target in room.targets}
        self._floor = self._furnished = self._draw_floor(cameras)
        self._counts: object = None

    def draw(self, image: Image, state: RoomState, sensing: Sensing) -> None:
        """Into a square `image` of `PLAN_PX`."""
        self._events.extend(state.events)
        if (counts := (state.viewers, state.zone_people)) != self._counts or state.events:
            self._counts, self._furnished = counts, self._draw_furniture(state)
        image[:] = self._furnished
        canvas = Canvas(image)
        self._draw_people(canvas, state)
        summary = f"people: {state.occupancy}" if sensing == "ok" else sensing
        canvas.text(f"{summary}    {state.time_s:.1f} s", (PLAN_PX - 20, 20), WHITE, align=1)

    def _draw_furniture(self, state: RoomState) -> Image:
        """All that changes only with an event or a count."""
        canvas = Canvas(self._floor.copy())
        for target in self._room.targets:
            self._draw_target(canvas, target, state.viewers[target.name])
        for zone in self._room.zones:
            self._draw_zone(canvas, zone, state.zone_people.get(zone.name))
        canvas.text(self._room.room.name, (20, 20), WHITE, align=0)
        for line, event in enumerate(self._events):
            y = PLAN_PX - 20 * (EVENT_LINES - line)
            colour = person_colour(event.person) if event.person else WHITE
            canvas.text(f"{event.time_s:.1f} s", (70, y), MUTED, align=1)
            canvas.text(_describe(event), (85, y), colour, align=0)
        return canvas.image

    def _pixels(self, points_m: ArrayLike) -> Floats:
        """With +x to the right and +y up."""
        offsets_m = np.asarray(points_m)[..., :2] - self._centre_m
        return np.asarray(MAP_CENTRE_PX + offsets_m * (1, -1) * self._px_per_m)

    def _draw_floor(self, cameras: Sequence[Camera]) -> Image:
        canvas = Canvas(np.full((PLAN_PX, PLAN_PX, 3), BACKGROUND, np.uint8))
        floor = self._room.floor
        if floor.outline_m is not None:
            canvas.fill(self._pixels(floor.outline_m), dimmed(MUTED, 0.1))
            canvas.line(self._pixels(floor.outline_m), dimmed(MUTED, 0.5), 2, closed=True)
        for zone_m in floor.ignored_m:
            canvas.fill(self._pixels(zone_m), BACKGROUND)
            canvas.line(self._pixels(zone_m), dimmed(MUTED, 0.3), closed=True)
        y = PLAN_PX - 20
        canvas.line([(PLAN_PX - 20 - self._px_per_m, y), (PLAN_PX - 20, y)], MUTED, 2)
        canvas.text("1 m", (PLAN_PX - 20, y - 14), MUTED, align=1)
        for camera in cameras:
            at, yaw_deg = self._pixels(camera.position_m), bearing(camera.rotation[2])
            canvas.fill([at, *(at + 40 * _heading(yaw_deg + np.linspace(-30, 30, 7)))], dimmed(MUTED, 0.3))
            canvas.circle(at, 6, MUTED)
            canvas.text(camera.name, at + np.array([0, self._outward(at) * 22]), MUTED, plate=BACKGROUND)
        return canvas.image

    def _draw_zone(self, canvas: Canvas, zone: Zone, people: int | None) -> None:
        """`people` is None where the zone is not seen."""
        colour, corners = ZONE if people else dimmed(ZONE, 0.55), self._pixels(zone.outline_m)
        canvas.line(corners, colour, 2 if people else 1, closed=True)
        label = zone.name if people == 0 else f"{zone.name} ({people or 'unseen'})"
        top_left = corners[np.argmin(corners @ (0.5, 1))]
        canvas.text(label, top_left + np.array([5, 12]), colour, align=0)

    def _draw_target(self, canvas: Canvas, target: Target, viewers: int) -> None:
        colour = WHITE if viewers else dimmed(MUTED, 0.8)
        centre, corners = self._pixels(target.center_m), self._pixels(target.corners_m)
        if target.shape == "point":
            canvas.circle(centre, 6, colour)
        elif target.is_upright:
            canvas.line(corners[:2], colour, 5)
        else:
            canvas.fill(corners, dimmed(MUTED, 0.22))
            canvas.line(corners, colour, closed=True)
        label = f"{target.name} ({viewers})" if viewers else target.name
        reach = np.abs(corners[:, 1] - centre[1]).max() + (-14 if target.shape == "surface" else 18)
        plate = None if target.shape == "surface" else BACKGROUND
        canvas.text(label, centre + np.array([0, self._outward(centre) * reach]), colour, plate=plate)

    def _draw_people(self, canvas: Canvas, state: RoomState) -> None:
        ids, heads = state.people.ids.tolist(), self._pixels(state.people.position_m)
        places = self._target_px | dict(zip(map(person_target, ids), heads, strict=True))
        for person, head, focus in zip(ids, heads, state.focus, strict=True):
            if focus in places:
                _dashes(canvas, head, places[focus], person)
        for person, head, heading in zip(ids, heads, _heading(state.people.yaw_deg), strict=True):
            canvas.arrow(head, head + ARROW_PX * heading, person_colour(person))
            if state.center and state.center.person == person:
                canvas.circle(head, HEAD_PX + 5, WHITE, 2)
            canvas.circle(head, HEAD_PX, person_colour(person))
            canvas.text(str(person), head, BACKGROUND)

    @staticmethod
    def _outward(at: Floats) -> int:
        """Which way along the picture's y a label is out of the way."""
        return 1 if at[1] > MAP_CENTRE_PX[1] else -1


def _heading(yaw_deg: ArrayLike) -> Floats:
    """Unit steps (..., 2) in the picture."""
    return np.asarray(direction(yaw_deg)[..., :2] * (1, -1))


def _dashes(canvas: Canvas, start: Floats, end: Floats, person: int) -> None:
    """A little to one side, so that both lines of a mutual gaze show."""
    length = float(np.linalg.norm(end - start))
    if 6 < length < 4 * PLAN_PX:
        along = (end - start) / length
        start = start + 2.5 * np.array([-along[1], along[0]])
        ends = np.arange(0, length - 6, 13)[:, None] + (0, 6)
        canvas.line(start + ends[..., None] * along, dimmed(person_colour(person), 0.8), 2)


def _describe(event: Event) -> str:
    who = ", ".join(map(str, event.people or [event.person]))
    where = f" ({event.zone})" if event.zone else ""
    return f"{event.event_type}  {who}{where}" + (f" > {event.target}" if event.target else "")
