"""Random, crowded rooms for training. They need to be varied, not believable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze_tools.simulate import furniture
from roomgaze_tools.simulate.avatar import Avatar
from roomgaze_tools.simulate.body import Body, rotation
from roomgaze_tools.simulate.furniture import Spot, random_colour
from roomgaze_tools.simulate.mesh import Finish, Piece, Texture, ball, cube, drum
from roomgaze_tools.simulate.variety import random_body

CEILING_M = 3.4
ELBOW_ROOM_M = 0.5
DARK_SHARE, BEDROOM_SHARE = 0.2, 0.25
LYING_SHARES = (0.15, 0.45)  # of the people in other rooms, and in a bedroom
FURNISHINGS: tuple[Callable[[Spot, np.random.Generator], list[Piece]], ...] = (
    *(furniture.lamp, furniture.plant) * 2,
    furniture.shelf,
    furniture.coat_stand,
    furniture.sofa,
    furniture.dog,
    lambda spot, rng: furniture.fan(spot, rng.uniform(0, 120)),
    lambda spot, rng: furniture.wheelchair(spot, random_colour(rng)),
)


@dataclass(frozen=True)
class Clutter:
    half_m: float  # the room is a square about the origin
    pieces: list[Piece]
    bodies: list[Body]
    bedroom: bool  # its cameras stand on the furniture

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
            reach_m = (self.half_m - 0.4) * rng.choice([1.0, 0.45], p=[0.75, 0.25])  # or steeply above them
            height_m = rng.uniform(0.5, 1.4) if self.bedroom else rng.triangular(0.7, 2.7, 3.3)
            position_m = np.append(rng.uniform(-1, 1, 2) * reach_m, height_m)
            if np.linalg.norm(heads_m - position_m, axis=1).min() > 1.2:
                return position_m, heads_m.mean(axis=0) + rng.normal((0, 0, -0.35), 0.25)


def random_clutter(rng: np.random.Generator, avatars: Sequence[Avatar], photos: Sequence[Texture]) -> Clutter:
    half_m, bedroom = rng.uniform(2.8, 4.8), rng.random() < BEDROOM_SHARE

    def somewhere() -> Spot:
        x_m, y_m = rng.uniform(-1, 1, 2) * (half_m - 0.3)
        return Spot(x_m, y_m, rng.uniform(0, 360))

    def surface(spot: Spot, center_m: Sequence[float], size_m: Sequence[float]) -> Piece:
        mesh = (cube(), ball(), drum())[rng.integers(3) if max(size_m) < 1 else 0]
        if rng.random() < 0.45:
            return spot.put(center_m, size_m, (1, 1, 1), mesh, photos[int(rng.integers(len(photos)))])
        return spot.put(center_m, size_m, random_colour(rng), mesh, furniture.planks())

    bodies: list[Body] = []
    for place in rng.uniform(-0.5, 0.5, (rng.integers(5, 8 if bedroom else 12), 2)) * half_m:
        if all(np.hypot(*place - body.posture.place_m) > ELBOW_ROOM_M for body in bodies):
            bodies.append(random_body(rng, avatars, (place[0], place[1]), LYING_SHARES[bedroom]))
    pieces = []
    for number, body in enumerate(bodies):
        bodies[number], seat = _furnished(rng, body, photos)
        pieces += seat
    spare, linen = somewhere(), _linen(rng, photos)
    pieces += furniture.bed(spare, 0.45, rng, linen) + furniture.blanket(spare, 0.4, rng, linen)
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
    room = Clutter(half_m, pieces, bodies, bedroom)
    return _darkened(rng, room) if rng.random() < DARK_SHARE else room


def _furnished(rng: np.random.Generator, body: Body, photos: Sequence[Texture]) -> tuple[Body, list[Piece]]:
    """The body, and what it sits or lies on, or stands behind."""
    posture, chance, linen = body.posture, rng.random(2), _linen(rng, photos)
    spot = Spot(*posture.place_m, posture.body_yaw_deg)
    if posture.name == "lying":
        lift_m = rng.uniform(0.3, 0.55) if chance[0] < 0.65 else 0.0
        pieces = furniture.bed(spot, lift_m, rng, linen) if lift_m else []
        if chance[1] < 0.3:
            pieces += furniture.blanket(spot, lift_m, rng, _linen(rng, photos))
        return replace(body, posture=replace(posture, lift_m=lift_m)), pieces
    pieces = furniture.desk(spot, rng, linen) if chance[1] < (0.4 if posture.seated else 0.1) else []
    if posture.seated and chance[0] < 0.2:
        pieces += furniture.sofa(spot, rng)[:2]
    elif posture.seated:
        pieces += (furniture.wheelchair if chance[0] < 0.35 else furniture.chair)(spot, random_colour(rng))
    return body, pieces


def _linen(rng: np.random.Generator, photos: Sequence[Texture]) -> Texture:
    return photos[int(rng.integers(len(photos)))] if rng.random() < 0.5 else furniture.planks()


def _darkened(rng: np.random.Generator, room: Clutter) -> Clutter:
    """Dark clothes among dark furniture, in front of walls that may be bright."""

    def dark(finish: Finish) -> Finish:
        return replace(finish, gain=tuple(np.multiply(finish.gain, rng.uniform(0.15, 0.5))))

    pieces = [replace(each, finish=dark(each.finish)) if rng.random() < 0.8 else each for each in room.pieces]
    bodies = [
        replace(body, finishes={**body.finishes, "clothes": dark(body.finishes["clothes"])})
        for body in room.bodies
    ]
    return replace(room, pieces=pieces, bodies=bodies)
