"""Random, crowded rooms for training. They need to be varied, not believable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze_tools.simulate import furniture
from roomgaze_tools.simulate.avatar import Avatar
from roomgaze_tools.simulate.body import Body, rotation
from roomgaze_tools.simulate.furniture import Spot
from roomgaze_tools.simulate.mesh import Piece, Texture, ball, cube, drum
from roomgaze_tools.simulate.variety import random_body, random_colour

CEILING_M = 3.4
ELBOW_ROOM_M = 0.55
FURNISHINGS = (
    *(furniture.lamp, furniture.plant) * 2,
    furniture.shelf,
    furniture.coat_stand,
    furniture.sofa,
    furniture.dog,
)


@dataclass(frozen=True)
class Clutter:
    half_m: float  # the room is a square about the origin
    pieces: list[Piece]
    bodies: list[Body]

    @property
    def lures_m(self) -> Floats:
        """The middles of the things that are about as large as a head."""
        placed = np.array([piece.joints[0, :3] for piece in self.pieces])
        sizes_m = np.linalg.norm(placed[..., :3], axis=1)
        return np.asarray(placed[(sizes_m.min(axis=1) > 0.1) & (sizes_m.max(axis=1) < 0.45), :, 3])

    def viewpoint(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Where a camera stands, clear of everyone, and a point near someone for it to look at."""
        heads_m = np.array([body.head_m for body in self.bodies])
        while True:
            position_m = np.append(rng.uniform(-1, 1, 2) * (self.half_m - 0.4), rng.triangular(0.7, 2.4, 3.3))
            if np.linalg.norm(heads_m - position_m, axis=1).min() > 1.2:
                return position_m, heads_m.mean(axis=0) + rng.normal((0, 0, -0.35), 0.25)


def random_clutter(rng: np.random.Generator, avatars: Sequence[Avatar], photos: Sequence[Texture]) -> Clutter:
    half_m = rng.uniform(2.8, 4.8)

    def somewhere() -> Spot:
        x_m, y_m = rng.uniform(-1, 1, 2) * (half_m - 0.3)
        return Spot(x_m, y_m, rng.uniform(0, 360))

    def surface(spot: Spot, center_m: Sequence[float], size_m: Sequence[float]) -> Piece:
        mesh = (cube(), ball(), drum())[rng.integers(3) if max(size_m) < 1 else 0]
        if rng.random() < 0.45:
            return spot.put(center_m, size_m, (1, 1, 1), mesh, photos[int(rng.integers(len(photos)))])
        return spot.put(center_m, size_m, random_colour(rng), mesh, furniture.planks())

    bodies: list[Body] = []
    for place in rng.uniform(-0.5, 0.5, (rng.integers(4, 10), 2)) * half_m:
        if all(np.hypot(*place - body.posture.place_m) > ELBOW_ROOM_M for body in bodies):
            bodies.append(random_body(rng, avatars, (place[0], place[1])))
    pieces = []
    for posture in (body.posture for body in bodies if body.posture.seated):
        pieces += furniture.chair(Spot(*posture.place_m, posture.body_yaw_deg), random_colour(rng))
    pieces += furniture.table(somewhere(), (rng.uniform(0.8, 2.4), 0.9), random_colour(rng))
    pieces += furniture.chair(somewhere(), random_colour(rng))
    for build in FURNISHINGS:
        pieces += build(somewhere(), rng)
    for _ in range(12):
        pieces.append(
            surface(somewhere(), (0, 0, rng.uniform(0.2, 2.2)), rng.uniform(0.12, 0.42, 3).tolist())
        )
    for _ in range(6):
        pole = somewhere().put((0, 0, rng.uniform(0.5, 1.5)), (0.03, 0.03, 1.6), random_colour(rng))
        tilted = pole.joints.copy()
        tilted[0, :3, :3] = rotation(0, *rng.normal(0, 20, 2)) @ tilted[0, :3, :3]
        pieces.append(replace(pole, joints=tilted))
    for yaw_deg in (0, 90, 180, 270):
        pieces.append(
            surface(Spot(0, 0, yaw_deg), (-half_m, 0, CEILING_M / 2), (0.02, 2 * half_m, CEILING_M))
        )
    pieces += [surface(Spot(), (0, 0, z), (2 * half_m, 2 * half_m, 0.02)) for z in (-0.01, CEILING_M)]
    return Clutter(half_m, pieces, bodies)
