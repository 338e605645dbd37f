"""Life at home: a pet, a fan and the lights; a nap; and short visits to cluttered rooms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.geometry.camera import Camera
from roomgaze_tools.simulate import furniture
from roomgaze_tools.simulate.avatar import Avatar
from roomgaze_tools.simulate.behaviour import wander
from roomgaze_tools.simulate.body import Body
from roomgaze_tools.simulate.clutter import Clutter, random_clutter
from roomgaze_tools.simulate.furniture import Spot
from roomgaze_tools.simulate.lounge import FPS, PACE_M_S, Lounge
from roomgaze_tools.simulate.meeting import Actor, Meeting, bodies_of
from roomgaze_tools.simulate.mesh import Piece, Texture
from roomgaze_tools.simulate.optics import aimed_camera
from roomgaze_tools.simulate.variety import random_body
from roomgaze_tools.simulate.walking import SIT_S, Itinerary

NAP_WALKS_S = 20.0  # coming in and lying down; getting up and leaving, and the empty room after
VISIT_SIZES_PX = [(320, 240), (384, 288), (512, 288)]


def made_lively(meeting: Meeting, rng: np.random.Generator) -> Meeting:
    """With a dog that roams and a fan that turns, and the lights switched once."""
    low_m, high_m = meeting.room.outline_m.min(axis=0) + 0.6, meeting.room.outline_m.max(axis=0) - 0.6
    (x_m, y_m), breed = rng.uniform(low_m, high_m), rng.integers(2**31)
    seconds, fan = meeting.frames / meeting.fps, Spot(x_m, y_m, 45)
    plan = Itinerary(rng.uniform(low_m, high_m), 0.0)
    while plan.end_s < seconds:
        plan.walk(rng.uniform(low_m, high_m, (1, 2)), rng.uniform(0.4, 1.2)).wait_until(
            plan.end_s + rng.uniform(0, 6)
        )
    move = plan.movement(meeting.frames, meeting.fps)
    props = [
        furniture.dog(Spot(place_m[0], place_m[1], yaw_deg), np.random.default_rng(breed))
        + furniture.fan(fan, 47.0 * frame)
        for frame, (place_m, yaw_deg) in enumerate(zip(move.place_m, move.body_yaw_deg, strict=True))
    ]
    return replace(meeting, props=props, relit_s=rng.uniform(0.3, 0.7) * seconds)


def plan_nap(data: Path, avatars: Sequence[Avatar], seconds: float, seed: int) -> Meeting:
    """Someone lies down on the sofa with their face to its back, and keeps quite still.

    The light goes out half way, so that the cameras change to infrared. At the end they walk out.
    """
    rng = np.random.default_rng(seed)
    lounge, frames = Lounge(data, rng, mirror=False), round((seconds + NAP_WALKS_S) * FPS)
    door_m, sofa_m = np.array([[0.55 * lounge.size_m[0], -0.6]]), np.array([[0.4 * lounge.size_m[0], 0.6]])
    front_m = np.array([[0.62 * lounge.size_m[0], 1.3], [sofa_m[0, 0], 1.3]])
    plan = Itinerary(door_m[0] + (0.9, 0), 90.0).walk(np.r_[front_m, sofa_m], 1.0).turn(0.0).sit().lie()
    plan.wait_until(plan.end_s + seconds).sit_up().rise().walk(
        np.r_[front_m[::-1], door_m + np.array([0.9, 0])], 1.0
    )
    move, avatar = plan.movement(frames, FPS), avatars[int(rng.integers(len(avatars)))]
    bodies = bodies_of(
        rng, avatar, move, move.body_yaw_deg, np.full(frames, -5.0), -90.0, furniture.SEAT_HEIGHT_M
    )
    asleep = np.flatnonzero(move.lying > 0.999 * move.lying.max())
    bodies[asleep[0] : asleep[-1]] = [bodies[asleep[0]]] * (len(asleep) - 1)
    actors = [Actor("sleeper", bodies, [""] * frames)]
    return Meeting(lounge, actors, [lounge.tv], frames, FPS, relit_s=frames / FPS / 2)


@dataclass(frozen=True)
class _Den:
    """A cluttered room as a stage."""

    cameras: Sequence[Camera]
    outline_m: Floats
    clutter: Clutter

    def pieces(self, time_s: float) -> list[Piece]:
        return self.clutter.pieces

    def reflections(self, pieces: Sequence[Piece]) -> list[Piece]:
        return []


def plan_visit(
    data: Path, avatars: Sequence[Avatar], photos: Sequence[Texture], seconds: float, rng: np.random.Generator
) -> Meeting:
    """A lounge or a cluttered room. Some are in it from the start; others come, stay or lie down, and go."""
    frames = round(seconds * FPS)
    if rng.random() < 0.4:
        lounge = Lounge(data, rng, mirror=False)
        size_px = VISIT_SIZES_PX[1]
        lounge.cameras = tuple(camera.resized(*size_px) for camera in lounge.cameras)
        there = [
            random_body(rng, avatars, tuple(rng.uniform(0.2, lounge.size_m - 0.2)))
            for _ in range(rng.integers(3))
        ]
        meeting = Meeting(lounge, [], [lounge.tv], frames, FPS)
    else:
        clutter = random_clutter(rng, avatars, photos)
        size_px, corners = VISIT_SIZES_PX[rng.integers(3)], np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        cameras = [
            aimed_camera(f"cam{number}", *clutter.viewpoint(rng), rng.uniform(0.5, 0.9) * size_px[0], size_px)
            for number in range(1, 5)
        ]
        there = clutter.bodies[: rng.integers(len(clutter.bodies))]
        meeting = Meeting(_Den(cameras, clutter.half_m * corners, clutter), [], [], frames, FPS)
    casts = [_fidgeting(rng, body, frames) for body in there]
    casts += [_visiting(rng, avatars, meeting.room.outline_m, frames) for _ in range(rng.integers(1, 4))]
    meeting = replace(
        meeting, actors=[Actor(f"p{i}", each, [""] * frames) for i, each in enumerate(casts, 1)]
    )
    return made_lively(meeting, rng) if rng.random() < 0.5 else meeting


def _fidgeting(rng: np.random.Generator, body: Body, frames: int) -> list[Body]:
    """A third of them keep as still as a held picture."""
    posture, vigour = body.posture, rng.choice([0.0, 0.4, 1.0])
    sway = vigour * wander((3, frames), 2 * FPS, rng).T
    return [
        replace(
            body,
            posture=replace(
                posture,
                yaw_deg=posture.yaw_deg + 20 * yaw,
                lean_deg=posture.lean_deg + 5 * lean,
                body_yaw_deg=posture.body_yaw_deg + 5 * turn,
            ),
        )
        for yaw, lean, turn in sway
    ]


def _visiting(
    rng: np.random.Generator, avatars: Sequence[Avatar], outline_m: Floats, frames: int
) -> list[Body]:
    """They come and go through the wall of least y."""
    low_m, high_m = outline_m.min(axis=0), outline_m.max(axis=0)
    door_m = np.array([[rng.uniform(low_m[0] + 1, high_m[0] - 1), low_m[1] - 1.2]])
    plan, pace_m_s = Itinerary(door_m[0], 90.0).wait_until(rng.uniform(0, 5)), PACE_M_S * rng.uniform(1, 2)
    plan.walk(rng.uniform(low_m + 0.8, high_m - 0.8, (1, 2)), pace_m_s).turn(rng.uniform(0, 360))
    stay_s = rng.uniform(1, 12)
    match rng.integers(3):
        case 0:
            plan.wait_until(plan.end_s + stay_s / 2)
        case 1:
            plan.sit().wait_until(plan.end_s + stay_s).rise()
        case _:
            plan.sit().lie().wait_until(plan.end_s + stay_s + SIT_S).sit_up().rise()
    move, sway = plan.walk(door_m, pace_m_s).movement(frames, FPS), wander((2, frames), 2 * FPS, rng)
    looks = random_body(rng, avatars)
    angles_deg = move.body_yaw_deg + 20 * sway[0], 10 * sway[1] - 10
    bodies = bodies_of(rng, looks.avatar, move, *angles_deg, rng.choice([0, 90, -90, 180]))
    return [replace(looks, posture=body.posture) for body in bodies]
