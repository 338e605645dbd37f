"""A meeting unlike the training data, for `adapt` to learn: steep cameras, green gloom and odd helmets."""

from dataclasses import replace

import cv2
import numpy as np

from roomgaze.geometry.camera import Camera
from roomgaze_tools.simulate.furniture import Spot, opaque
from roomgaze_tools.simulate.meeting import Actor, Meeting
from roomgaze_tools.simulate.mesh import Piece, ball
from roomgaze_tools.simulate.optics import aimed_camera
from roomgaze_tools.simulate.room import HEIGHT_M, MeetingRoom

GLOOM = np.array([0.18, 0.4, 0.22])  # BGR, of the usual light
INWARD = 0.45  # of a camera's way from its corner to the middle of the room
FOCAL_PX = 300.0


def made_odd(meeting: Meeting, seed: int) -> Meeting:
    assert isinstance(meeting.room, MeetingRoom)
    rng = np.random.default_rng(seed)
    cameras = tuple(_overhead(camera, meeting.room) for camera in meeting.room.cameras)
    return replace(
        meeting,
        room=replace(meeting.room, cameras=cameras),
        actors=[_helmeted(actor, rng) for actor in meeting.actors],
    )


def _overhead(camera: Camera, room: MeetingRoom) -> Camera:
    middle_m = np.array(room.size_m) / 2
    place_m = camera.position_m[:2] + INWARD * (middle_m - camera.position_m[:2])
    return aimed_camera(
        camera.name, np.append(place_m, HEIGHT_M - 0.05), np.append(middle_m, 0.9), FOCAL_PX, barrel=0.15
    )


def _helmeted(actor: Actor, rng: np.random.Generator) -> Actor:
    """A chequered shell over the crown and the nape, with ear defenders."""
    squares = rng.integers(40, 255, (2, 3), np.uint8)[np.indices((4, 6)).sum(axis=0) % 2]
    pattern = opaque(cv2.resize(squares, (96, 64), interpolation=cv2.INTER_NEAREST))
    center_m, colour = actor.bodies[0].avatar.head_center_m, rng.uniform(0.2, 1.0, 3).tolist()
    helmet: list[Piece] = [
        Spot().put(np.add(center_m, (-0.03, 0, 0.05)), (0.24, 0.22, 0.22), (1, 1, 1), ball(), pattern),
        *(
            Spot().put(np.add(center_m, (-0.01, side * 0.095, -0.01)), (0.09, 0.06, 0.1), colour, ball())
            for side in (-1, 1)
        ),
    ]
    return replace(actor, bodies=[replace(body, hat=helmet) for body in actor.bodies])
