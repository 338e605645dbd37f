"""A furnished meeting room: a table, a screen, a whiteboard, a door, and a camera in each upper corner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from roomgaze.attention import Target
from roomgaze.core.arrays import Floats
from roomgaze.geometry.angles import bearing
from roomgaze.geometry.camera import Camera
from roomgaze_tools.simulate import furniture
from roomgaze_tools.simulate.furniture import Spot
from roomgaze_tools.simulate.mesh import Piece
from roomgaze_tools.simulate.optics import aimed_camera

HEIGHT_M = 2.8
DOOR_M = (1.0, 2.1)  # width, height
SEAT_PITCH_M, TABLE_WIDTH_M = 0.8, 1.1
CHAIR_BACK_M, AISLE_M = 0.33, 1.05  # from the table's edge
SCREEN_M, WHITEBOARD_M, WALL_TARGET_HEIGHT_M = (1.6, 0.9), (1.8, 1.1), 1.45
SLIDES, SLIDE_S = 8, 12.0


def corner_cameras(rng: np.random.Generator, size_m: Floats) -> tuple[Camera, ...]:
    return tuple(
        aimed_camera(
            f"cam{number}",
            np.append(np.abs(np.array(corner) * size_m - 0.12), rng.uniform(2.3, 2.6)),
            np.append(size_m / 2, 0.95) + rng.normal(0, 0.1, 3),
            focal_px=rng.uniform(400, 460),
            roll_deg=rng.normal(0, 1.5),
            barrel=rng.uniform(0.1, 0.25),
        )
        for number, corner in enumerate([(0, 0), (1, 0), (1, 1), (0, 1)], 1)
    )


@dataclass(frozen=True)
class MeetingRoom:
    """The screen is on the wall x = 0, the door is in y = 0, and the whiteboard is across from the door."""

    size_m: tuple[float, float]
    table_m: tuple[float, float]  # its size; it stands in the middle
    seats: tuple[Spot, ...]
    cameras: tuple[Camera, ...]
    decor_seed: int

    @classmethod
    def draw(cls, rng: np.random.Generator, seats: int) -> Self:
        """Seats line both long sides of the table."""
        a_side = max(math.ceil(seats / 2), 2)
        pitch_m = max(SEAT_PITCH_M, 2.5 / a_side)
        table_m = np.array([a_side * pitch_m, TABLE_WIDTH_M])
        size_m = np.round(table_m + rng.uniform(3.3, 4.0, 2), 1)
        spots = []
        for seat in range(seats):
            side = 1 if seat % 2 else -1
            place_m = np.array(
                [(seat // 2 - (a_side - 1) / 2) * pitch_m, side * (TABLE_WIDTH_M / 2 + CHAIR_BACK_M)]
            )
            inward_deg = float(bearing(-place_m * (0.45 / (a_side - 1), 1.0))) + rng.normal(0, 5)
            x_m, y_m = size_m / 2 + place_m + rng.normal(0, 0.04, 2)
            spots.append(Spot(x_m, y_m, inward_deg))
        cameras = corner_cameras(rng, size_m)
        return cls(
            (size_m[0], size_m[1]), (table_m[0], table_m[1]), tuple(spots), cameras, int(rng.integers(2**31))
        )

    @property
    def outline_m(self) -> Floats:
        x, y = self.size_m
        return np.array([[0, 0], [x, 0], [x, y], [0, y]])

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        (x, y), z = np.array(self.size_m).tolist(), WALL_TARGET_HEIGHT_M
        return (
            Target(name="screen", shape="screen", center_m=(0.05, y / 2, z), size_m=SCREEN_M, facing_deg=0),
            Target(
                name="whiteboard", shape="panel", center_m=(x / 2, y, z), size_m=WHITEBOARD_M, facing_deg=270
            ),
            Target(
                name="table",
                shape="surface",
                center_m=(x / 2, y / 2, furniture.TABLE_HEIGHT_M),
                size_m=self.table_m,
            ),
        )

    @property
    def _door_x_m(self) -> float:
        return self.size_m[0] / 2 + 0.6

    @property
    def way_in_m(self) -> Floats:
        """Waypoints from out of sight, along the corridor and through the door."""
        return np.array([[self._door_x_m + 1.4, -0.7], [self._door_x_m, -0.7], [self._door_x_m, 0.4]])

    def way_to_seat_m(self, seat: int) -> Floats:
        """Waypoints from the aisle behind a chair, past its side, to where its owner sits."""
        spot = self.seats[seat]
        outward = np.sign(spot.y_m - self.size_m[1] / 2)
        aisle_m = self.size_m[1] / 2 + outward * (self.table_m[1] / 2 + AISLE_M)
        return np.array(
            [[spot.x_m + 0.4, aisle_m], [spot.x_m + 0.4, spot.y_m + 0.1 * outward], [spot.x_m, spot.y_m]]
        )

    def way_round_m(self, start_m: Floats, end_m: Floats) -> Floats:
        """The aisle's corners between two places, if the table is between them; shape (0 or 2, 2)."""
        middle_m, reach_m = np.array(self.size_m) / 2, np.array(self.table_m) / 2 + (0.7, AISLE_M)
        sides = np.sign([start_m[1], end_m[1]] - middle_m[1])
        end = np.sign(start_m[0] + end_m[0] - self.size_m[0]) or 1.0
        return np.asarray(middle_m + np.column_stack([[end, end], sides]) * reach_m)[
            : 2 * (sides[0] != sides[1])
        ]

    def pieces(self, time_s: float) -> list[Piece]:
        """The same list for as long as the screen shows the same slide."""
        return self._with_each_slide[int(time_s / SLIDE_S) % SLIDES]

    def reflections(self, pieces: Sequence[Piece]) -> list[Piece]:
        """It has no mirror."""
        return []

    @cached_property
    def _with_each_slide(self) -> list[list[Piece]]:
        wall, fixtures = Spot(0, self.size_m[1] / 2), self._fixtures()
        screens = (
            furniture.screen(wall, WALL_TARGET_HEIGHT_M, SCREEN_M, furniture.slide(i)) for i in range(SLIDES)
        )
        return [fixtures + screen for screen in screens]

    def _fixtures(self) -> list[Piece]:
        rng, (x, y) = np.random.default_rng(self.decor_seed), self.size_m
        paint, cloth = rng.uniform(0.95, 1.15) + rng.uniform(-0.04, 0.04, 3), rng.uniform(0.1, 0.5, 3)
        timber = rng.uniform(0.7, 1.0) * np.array([0.45, 0.62, 0.8])
        left, right = self._door_x_m - DOOR_M[0] / 2, self._door_x_m + DOOR_M[0] / 2
        walls = [  # as opposite corners
            ((-0.1, -1.3, 0), (0, y, HEIGHT_M)),
            ((x, -1.3, 0), (x + 0.1, y, HEIGHT_M)),
            ((0, y, 0), (x, y + 0.1, HEIGHT_M)),
            ((0, -0.1, 0), (left, 0, HEIGHT_M)),
            ((right, -0.1, 0), (x, 0, HEIGHT_M)),
            ((left, -0.1, DOOR_M[1]), (right, 0, HEIGHT_M)),
            ((0, -1.3, HEIGHT_M), (x, y, HEIGHT_M + 0.1)),
        ]
        pieces = furniture.table(Spot(x / 2, y / 2), self.table_m, (1.15 * timber).tolist())
        for seat in self.seats:
            pieces += furniture.chair(seat, cloth.tolist())
        pieces += furniture.whiteboard(Spot(x / 2, y, 270), WALL_TARGET_HEIGHT_M, WHITEBOARD_M)
        pieces += furniture.shelf(Spot(x, 0.4 * y, 180), rng) + furniture.plant(Spot(x - 0.35, 0.65 * y), rng)
        pieces += furniture.lamp(Spot(0.3, 0.22 * y), rng)
        for low, high in np.array(walls):
            pieces.append(Spot().put((low + high) / 2, high - low, paint.tolist()))
        floor = Spot().put(
            (x / 2, y / 2 - 0.65, -0.05), (x, y + 1.3, 0.1), (0.7 * timber).tolist(), None, furniture.planks()
        )
        corridor = Spot().put((x / 2, -1.35, HEIGHT_M / 2), (x, 0.1, HEIGHT_M), (0.6 * paint).tolist())
        return [*pieces, floor, corridor]
