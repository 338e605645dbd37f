"""A posture, and the joints that it gives an avatar."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from roomgaze.core import people
from roomgaze.core.arrays import Floats
from roomgaze.geometry.angles import bearing, elevation, wrap
from roomgaze_tools.simulate.avatar import ANCESTRY, CHEST, HEAD, HIPS, JOINTS, NECK, PARENTS, Avatar
from roomgaze_tools.simulate.mesh import Finish, Piece

# The left arm's two bones, as directions in the chest's frame: forward, left, up. The right is mirrored.
ARMS_DOWN = np.array([[0.0, 0.17, -1.0], [0.25, 0.08, -1.0]])
ARMS_ON_TABLE = np.array([[0.4, 0.15, -1.0], [1.0, -0.35, 0.1]])
HAND_AT_FACE = np.array([[0.85, 0.0, -0.6], [-0.25, -0.4, 1.0]])
CHEST_SHARE = 0.25  # of the head's turn from the hips
LYING_HIPS_M = 0.13  # over what they lie on
_SIDES = ((1, 7, 10), (-1, 15, 18))  # the sign of y, the upper arm's joint, the thigh's joint
_ANKLES, _WRISTS = [12, 20], [9, 17]


@dataclass(frozen=True)
class Posture:
    """Angles are the room's. The head's are exact: they are the truth that is scored."""

    place_m: tuple[float, float] = (0.0, 0.0)  # of the hips
    body_yaw_deg: float = 0.0
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0
    lean_deg: float = 0.0  # forward
    seated: float = 0.0  # 0 stands, 1 sits
    stride: float = 0.0  # -1 to 1: how far the left leg is ahead
    arms: tuple[Floats, Floats] = (ARMS_DOWN, ARMS_DOWN)  # left, right
    lift_m: float = 0.0  # off the floor
    lying: float = 0.0  # 1 has tipped over backwards about the hips
    side_deg: float = 0.0  # and turned about the spine: 0 lies on the back, 180 on the belly

    @property
    def name(self) -> people.Posture:
        return "lying" if self.lying > 0.5 else "sitting" if self.seated > 0.5 else "standing"

    @property
    def tilt(self) -> Floats:
        """The rotation of the whole body, from upright."""
        tipped = rotation(self.body_yaw_deg, 90 * self.lying)
        return np.asarray(tipped @ rotation(self.side_deg * self.lying - self.body_yaw_deg))

    def laid_down(self, lying: float, side_deg: float) -> Self:
        """This upright posture tipped over, with the head carried along."""
        tipped = replace(self, lying=lying, side_deg=side_deg)
        return tipped.head_turned(tipped.tilt)

    def head_turned(self, turn: Floats) -> Self:
        head = turn @ rotation(self.yaw_deg, self.pitch_deg, self.roll_deg)
        yaw_deg, pitch_deg = float(bearing(head[:, 0])), float(elevation(head[:, 0]))
        roll_deg = math.degrees(math.atan2(head[2, 1], head[2, 2]))
        return replace(self, yaw_deg=yaw_deg, pitch_deg=pitch_deg, roll_deg=roll_deg)


@dataclass(frozen=True)
class Body:
    """An avatar in a posture."""

    avatar: Avatar
    posture: Posture
    finishes: Mapping[str, Finish] = field(default_factory=dict)  # by material
    scale: float = 1.0
    head_scale: tuple[float, ...] = (1.0, 1.0, 1.0)  # depth, width, height
    hat: Sequence[Piece] = ()  # rigid, and placed for the avatar at rest
    held: Sequence[Piece] = ()  # in both hands, and placed about the origin, facing up

    @cached_property
    def joints(self) -> Floats:
        """Transforms (joints, 4, 4) from the avatar at rest to the room, with the lower foot on the floor."""
        rest, posture = self.avatar.rest_m, self.posture
        turns = (tilt := posture.tilt) @ _turns(self.avatar, posture.head_turned(tilt.T)) * self.scale
        turns[HEAD] *= self.head_scale
        placed = ANCESTRY[:, 1:] @ np.einsum("jab,jb->ja", turns[list(PARENTS[1:])], self.avatar.bones_m[1:])
        upright_m = self.scale * rest[_ANKLES, 2].min() - placed[_ANKLES, 2].min()
        hips_m = np.interp(posture.lying, (0, 1), (upright_m, LYING_HIPS_M * self.scale))
        placed += (*posture.place_m, hips_m + posture.lift_m)
        joints = np.tile(np.eye(4), (JOINTS, 1, 1))
        joints[:, :3, :3] = turns
        joints[:, :3, 3] = placed - np.einsum("jab,jb->ja", turns, rest)
        return joints

    @cached_property
    def head_m(self) -> Floats:
        return np.asarray(self.joints[HEAD, :3] @ np.append(self.avatar.head_center_m, 1.0))

    @property
    def ankles_m(self) -> Floats:
        """(2, 3)."""
        return self._places_m(_ANKLES)

    @property
    def trunk_yaw_deg(self) -> float:
        """Where the chest faces. NaN for someone who lies."""
        return math.nan if self.posture.name == "lying" else float(bearing(self.joints[CHEST, :3, 0]))

    def pieces(self, label: int = 255, bust: bool = False) -> list[Piece]:
        center = tuple(self.avatar.head_center_m)
        parts = [
            Piece(mesh, part.texture, self.joints, self.finishes.get(part.material, Finish()), label, center)
            for part in self.avatar.parts
            if len((mesh := part.bust if bust else part.mesh).triangles)
        ]
        worn = [replace(piece, joints=self.joints[HEAD] @ piece.joints, label=label) for piece in self.hat]
        return parts + worn + [replace(piece, joints=self._grip @ piece.joints) for piece in self.held]

    @property
    def _grip(self) -> Floats:
        """The transform (4, 4) to a little before the wrists, tilted towards the face."""
        grip, turn = np.eye(4), self.joints[CHEST, :3, :3]
        grip[:3, :3] = turn @ rotation(0.0, 40.0) @ rotation(90.0)
        grip[:3, 3] = self._places_m(_WRISTS).mean(axis=0) + turn @ (0.09, 0.0, 0.07)
        return grip

    def _places_m(self, joints: Sequence[int]) -> Floats:
        return np.array([self.joints[joint, :3] @ (*self.avatar.rest_m[joint], 1.0) for joint in joints])


def rotation(yaw_deg: float, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> Floats:
    """Turns +x to this yaw and pitch, after rolling about it."""
    angles = [math.radians(angle) for angle in (yaw_deg, pitch_deg, roll_deg)]
    (cy, cp, cr), (sy, sp, sr) = map(math.cos, angles), map(math.sin, angles)
    return np.array(
        [
            [cy * cp, -sy * cr - cy * sp * sr, sy * sr - cy * sp * cr],
            [sy * cp, cy * cr - sy * sp * sr, -cy * sr - sy * sp * cr],
            [sp, cp * sr, cp * cr],
        ]
    )


def _turns(avatar: Avatar, posture: Posture) -> Floats:
    """Each joint's rotation in the room for an upright posture, (joints, 3, 3)."""
    body, lean = posture.body_yaw_deg, posture.lean_deg
    twist = float(wrap(posture.yaw_deg - body))
    turns = np.tile(rotation(body), (JOINTS, 1, 1))
    for joint in range(1, CHEST + 1):
        turns[joint] = rotation(body, -lean) @ rotation(twist * CHEST_SHARE * joint / CHEST)
    turns[NECK] = rotation(body + 0.6 * twist, 0.4 * posture.pitch_deg - 0.6 * lean, 0.4 * posture.roll_deg)
    turns[HEAD] = rotation(posture.yaw_deg, posture.pitch_deg, posture.roll_deg)
    for (side, arm, leg), bones in zip(_SIDES, posture.arms, strict=True):
        ahead = side * posture.stride
        turns[arm - 1] = turns[CHEST]
        for joint, (forward, out, up) in enumerate(bones.tolist(), arm):
            turns[joint] = turns[CHEST] @ _aim(avatar, joint, forward - 0.3 * ahead, side * out, up)
        turns[arm + 2] = turns[arm + 1]
        thigh_deg = 85 * posture.seated + 22 * ahead
        shin_deg = 22 * ahead - 20 * max(-ahead, 0.0) - 5 * posture.seated
        for joint, swing_deg in ((leg, thigh_deg), (leg + 1, shin_deg)):
            plumb = _aim(avatar, joint, 0.0, 0.03 * side, -1.0)
            turns[joint] = turns[HIPS] @ rotation(0.0, swing_deg) @ plumb
    return turns


@lru_cache(maxsize=256)  # limbs mostly keep still
def _aim(avatar: Avatar, joint: int, *toward: float) -> Floats:
    """The shortest rotation that points this joint's bone along a direction, as two reflections."""
    source, goal = (np.divide(each, math.hypot(*each)) for each in (avatar.bones_m[joint + 1], toward))
    half = source + goal
    return np.asarray(np.eye(3) - 2 * np.outer(half, half) / (half @ half) + 2 * np.outer(goal, source))
