"""Random bodies for training: far more looks and postures than the avatars have of themselves."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze_tools.simulate.avatar import Avatar
from roomgaze_tools.simulate.body import ARMS_DOWN, ARMS_ON_TABLE, HAND_AT_FACE, Body, Posture
from roomgaze_tools.simulate.furniture import Spot, planks, random_colour
from roomgaze_tools.simulate.mesh import Finish, Mesh, Piece, ball, drum

# BGR: black, two browns, auburn, two blonds, grey, white.
HAIR_COLOURS = np.array(
    [
        [0.05, 0.05, 0.05],
        [0.08, 0.10, 0.14],
        [0.14, 0.21, 0.30],
        [0.12, 0.22, 0.48],
        [0.30, 0.45, 0.58],
        [0.48, 0.68, 0.80],
        [0.48, 0.48, 0.48],
        [0.82, 0.84, 0.85],
    ]
)
HAIR_SHARES = np.array([0.2, 0.2, 0.16, 0.05, 0.09, 0.08, 0.11, 0.11])
RECLINING_SHARE = 0.04  # as on a sofa
ARMS_RAISED = np.array([[0.3, 0.8, 0.3], [0.1, -0.2, 1.0]])
BENDING_SHARE, HEADWEAR_SHARE = 0.12, 0.22
# Each is a list of parts: a mesh, its centre from the head's, and its size, in metres.
HEADWEAR: dict[str, list[tuple[Callable[[], Mesh], Sequence[float], Sequence[float]]]] = {
    "beanie": [(ball, (-0.005, 0, 0.075), (0.22, 0.19, 0.16))],
    "cap": [(ball, (0, 0, 0.075), (0.22, 0.185, 0.14)), (ball, (0.11, 0, 0.055), (0.2, 0.16, 0.02))],
    "hat": [(drum, (0, 0, 0.11), (0.2, 0.18, 0.11)), (ball, (0, 0, 0.06), (0.35, 0.33, 0.025))],
    "hood": [(ball, (-0.04, 0, 0.015), (0.235, 0.225, 0.3))],
    "mask": [(ball, (0.055, 0, -0.072), (0.125, 0.14, 0.11))],
    "headphones": [(ball, (-0.015, side, -0.015), (0.085, 0.05, 0.095)) for side in (-0.085, 0.085)],
}


def random_body(
    rng: np.random.Generator,
    avatars: Sequence[Avatar],
    place_m: tuple[float, float] = (0.0, 0.0),
    lying_share: float = 0.03,
) -> Body:
    yaw_deg = rng.uniform(0, 360)
    seated = rng.random() < 0.4
    posture = Posture(
        place_m=place_m,
        body_yaw_deg=yaw_deg + np.clip(rng.normal(0, 38), -90, 90),
        yaw_deg=yaw_deg,
        pitch_deg=np.clip(rng.normal(-7, 18), -65, 50),
        roll_deg=rng.normal(0, 7 if rng.random() < 0.85 else 18),
        lean_deg=rng.normal(7, 12),
        seated=float(seated),
        stride=0.0 if seated else rng.uniform(-1, 1),
        arms=(_random_arm(rng), _random_arm(rng)),
    )
    if rng.random() < lying_share:
        side_deg = rng.choice([0, 90, -90, 180], p=[0.35, 0.27, 0.27, 0.11]) + rng.normal(0, 15)
        curled = rng.uniform(0, 0.8) * (0.2 + 0.8 * abs(np.sin(np.radians(side_deg))))
        posture = replace(posture, seated=curled, lean_deg=rng.uniform(0, 25) * (abs(side_deg) < 130))
        posture = posture.laid_down(1.0, side_deg)
    elif rng.random() < BENDING_SHARE:
        lean_deg = rng.uniform(25, 55 if seated else 85)
        posture = replace(posture, lean_deg=lean_deg, pitch_deg=-rng.uniform(0.3, 0.9) * lean_deg)
    elif rng.random() < RECLINING_SHARE:
        lean_deg, pitch_deg, roll_deg = rng.uniform((-70, -10, -80), (-20, 50, 80))
        posture = replace(posture, seated=1.0, lean_deg=lean_deg, pitch_deg=pitch_deg, roll_deg=roll_deg)
    child = rng.random() < 0.08
    head_scale = rng.uniform(0.94, 1.08, 3) * (1.3 if child else 1.0)
    avatar = avatars[int(rng.integers(len(avatars)))]
    hat = _random_headwear(rng, avatar) if rng.random() < HEADWEAR_SHARE else []
    return Body(avatar, posture, _random_finishes(rng), 0.68 if child else 1.0, tuple(head_scale), hat)


def _random_headwear(rng: np.random.Generator, avatar: Avatar) -> list[Piece]:
    colour, parts = random_colour(rng), HEADWEAR[rng.choice(list(HEADWEAR))]
    middle_m, size = avatar.head_center_m + rng.normal(0, (0.005, 0, 0.008)), rng.uniform(0.97, 1.1)
    return [
        Spot().put(middle_m + center_m, np.multiply(size, size_m).tolist(), colour, mesh(), planks())
        for mesh, center_m, size_m in parts
    ]


def _random_arm(rng: np.random.Generator) -> Floats:
    arms = [ARMS_DOWN, ARMS_ON_TABLE, HAND_AT_FACE, ARMS_RAISED]
    return np.asarray(arms[rng.choice(len(arms), p=[0.55, 0.3, 0.12, 0.03])] + rng.normal(0, 0.13, (2, 3)))


def _random_finishes(rng: np.random.Generator) -> dict[str, Finish]:
    skin_gain = np.exp(rng.normal(0.03, 0.16) + rng.normal(0, 0.04, 3))
    skin = Finish(gain=tuple(skin_gain), gloss=rng.uniform(0, 0.22), mottle=rng.uniform(0, 0.1))
    hair = Finish(
        dye=tuple(rng.choice(HAIR_COLOURS, p=HAIR_SHARES) * np.exp(rng.normal(0, 0.2))),
        dyed=float(rng.random() < 0.7),
        mottle=0.4 * rng.random() ** 2,
        gloss=0.25 * rng.random() ** 2,
        tousle_m=0.025 * rng.random() ** 3,
    )
    clothes, headwear = (
        Finish(
            dye=random_colour(rng),
            dyed=float(rng.random() < 0.75),
            stripes_per_m=rng.uniform(6, 30) if rng.random() < 0.12 else 0.0,
            mottle=0.7 * rng.random() ** 3,
        )
        for _ in range(2)
    )
    return {"skin": skin, "body": skin, "hair": hair, "clothes": clothes, "headwear": headwear}
