"""Single moments of meetings. They show many more people and rooms than a recording of the same cost."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image
from roomgaze.geometry.camera import Camera
from roomgaze_tools.crops import Crop, crops_of_view
from roomgaze_tools.simulate.avatar import EYES, Avatar
from roomgaze_tools.simulate.body import ARMS_DOWN, ARMS_ON_TABLE, HAND_AT_FACE, Body, Posture
from roomgaze_tools.simulate.film import Film, compressed
from roomgaze_tools.simulate.renderer import Lighting
from roomgaze_tools.simulate.room import MeetingRoom

PEOPLE, STILLS_A_ROOM = 4, 8
NIGHT_EVERY = 4  # rooms
CHEEK_M = (0.0, 0.04, -0.035)  # from between the eyes
SKIN_TONES = {"dark": 45.0, "medium": 62.0, "light": 100.0}  # the cheek's CIE lightness, at most
HAIR = {"black": "dark", "darkbrown": "dark", "brown": "dark", "auburn": "dark"}
HAIR |= {"darkblond": "fair", "blond": "fair", "grey": "grey or white", "white": "grey or white"}


@dataclass(frozen=True)
class Still:
    cameras: Sequence[Camera]
    pictures: Sequence[Image]
    bodies: Sequence[Body]
    night: bool

    @property
    def heads_m(self) -> Floats:
        return np.array([body.head_m for body in self.bodies])

    def crops(self) -> Iterator[Crop]:
        angles_deg = np.array([(body.posture.yaw_deg, body.posture.pitch_deg) for body in self.bodies])
        people = [(groups_of(body, self.night), body.avatar.traits["identity"]) for body in self.bodies]
        for picture, camera in zip(self.pictures, self.cameras, strict=True):
            yield from crops_of_view(picture, camera, self.heads_m, angles_deg, people)


def groups_of(body: Body, night: bool = False) -> dict[str, str]:
    """The groups that someone is in. An empty one is unknown."""
    traits = body.avatar.traits
    shows_hair = traits.get("hair") not in ("covered", "bald")
    return {
        "skin": skin_tone(body.avatar),
        "hair": HAIR.get(traits.get("hair_colour", ""), "") if shows_hair else "covered or bald",
        "headwear": {"hijab": "hijab", "none": "none"}.get(traits.get("headwear", "none"), "hat or cap"),
        "glasses": "yes" if traits.get("glasses") else "no",
        "light": "night" if night else "day",
    }


def stills(avatars: Sequence[Avatar], seed: int) -> Iterator[Still]:
    """Without end. The avatars take turns."""
    rng = np.random.default_rng(seed)
    cast = (avatars[i] for _ in itertools.count() for i in rng.permutation(len(avatars)))
    for number in itertools.count(1):
        room, night = MeetingRoom.draw(rng, PEOPLE), number % NIGHT_EVERY == 0
        lighting = None if night else Lighting.random(rng, rng.uniform(0, 0.7))
        films = [Film(camera, lighting, rng) for camera in room.cameras]
        for _ in range(STILLS_A_ROOM):
            bodies = [Body(next(cast), _posture(rng, room, seat)) for seat in range(PEOPLE)]
            pieces = [piece for body in bodies for piece in body.pieces()]
            pictures = [compressed(film.develop(film.expose(pieces, room.pieces(0.0)))) for film in films]
            yield Still(room.cameras, pictures, bodies, night)


def _posture(rng: np.random.Generator, room: MeetingRoom, seat: int) -> Posture:
    """On a chair, or standing behind it and facing any way."""
    spot, seated = room.seats[seat], rng.random() < 0.6
    x_m, y_m = (spot.x_m, spot.y_m) if seated else room.way_to_seat_m(seat)[0] + rng.normal(0, 0.1, 2)
    body_yaw_deg = spot.yaw_deg if seated else rng.uniform(0, 360)
    arm = ARMS_ON_TABLE if seated else ARMS_DOWN
    return Posture(
        (x_m, y_m),
        body_yaw_deg,
        yaw_deg=(body_yaw_deg + rng.uniform(-65, 65)) % 360,
        pitch_deg=rng.normal(-7, 13),
        roll_deg=rng.normal(0, 5),
        lean_deg=rng.normal(5, 5),
        seated=float(seated),
        arms=(HAND_AT_FACE if rng.random() < 0.1 else arm, arm),
    )


@cache
def skin_tone(avatar: Avatar) -> str:
    cheek_m = avatar.rest_m[EYES].mean(axis=0) + CHEEK_M
    part = next(part for name in ("skin", "head", "body") for part in avatar.parts if part.material == name)
    vertices, pixels = part.mesh.vertices, part.texture.pixels
    nearest = vertices[np.linalg.norm(vertices[:, :3] - cheek_m, axis=1).argsort()[:5]]
    x, y = (nearest[:, 6:8] % 1 * pixels.shape[1::-1]).astype(int).T
    lightness = np.median(cv2.cvtColor(pixels[None, y, x, :3], cv2.COLOR_BGR2Lab)[..., 0]) * 100 / 255
    return next(tone for tone, limit in SKIN_TONES.items() if lightness <= limit)
