"""What one tick says of each person and of each of their foci, before anything is remembered."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from math import isnan
from typing import NamedTuple, Self, TypeVar

import numpy as np

from roomgaze.attention.constants import CUES, IDLE, KINDS, Array
from roomgaze.attention.sightlines import Sightlines
from roomgaze.core.arrays import Floats
from roomgaze.core.people import LYING, People

USUAL_SIGMA_DEG = 5.0  # of a pose that states none: the hub's own, on renders
# These only give the cues their shape. What each cue is worth is fitted.
REACH_M = 0.8  # anything nearer counts as this near
FACED_DEG = 20.0, 12.0  # a head that is within about this yaw and pitch of a target may be looking at it
FACED_PITCH_SHARE, FACED_NOTHING = 0.7, 0.3
USUAL_SPEAKING = 0.25  # one of four: silence counts a little against someone, and not knowing does not
SURFACE = KINDS.index("surface")
FAR_SURFACE, FAR_PERSON, NEARER_PERSON, FACING, JOINT, JOINT_SURFACE, SPEAKING = range(len(CUES))

Record = TypeVar("Record", bound=tuple[Array, ...])


class Heads(NamedTuple):
    """One head in floats, or everyone's in columns. An unknown place or angle is 0."""

    posed: Array  # whether the place and the yaw are known
    x_m: Array
    y_m: Array
    yaw_deg: Array
    pitch_deg: Array
    sigma_deg: Array
    has_pitch: Array
    trunk_deg: Array  # the head's yaw where the trunk is not seen
    has_trunk: Array
    lying: Array
    speaking: Array  # how much more likely than usual

    @classmethod
    def each(cls, people: People) -> list[Self]:
        heads = []
        for (x_m, y_m, _), yaw_deg, pitch_deg, sigma_deg, trunk_deg, posture, speaking in zip(
            people.position_m.tolist(),
            people.yaw_deg.tolist(),
            people.pitch_deg.tolist(),
            people.yaw_sigma_deg.tolist(),
            people.trunk_yaw_deg.tolist(),
            people.posture.tolist(),
            people.speaking.tolist(),
            strict=True,
        ):
            posed, has_pitch, has_trunk = (
                not isnan(x_m + y_m + yaw_deg),
                not isnan(pitch_deg),
                not isnan(trunk_deg),
            )
            if not posed:
                x_m = y_m = yaw_deg = 0.0
            heads.append(
                cls(
                    posed,
                    x_m,
                    y_m,
                    yaw_deg,
                    pitch_deg if has_pitch else 0.0,
                    USUAL_SIGMA_DEG if isnan(sigma_deg) else sigma_deg,
                    has_pitch,
                    trunk_deg if has_trunk else yaw_deg,
                    has_trunk,
                    posture == LYING,
                    0.0 if isnan(speaking) else speaking - USUAL_SPEAKING,
                )
            )
        return heads


def columns(records: Sequence[Record]) -> Record:
    """From a named tuple of floats for each person, one of arrays of the shape (people, 1)."""
    table = np.fromiter(chain.from_iterable(records), float).reshape(len(records), -1, 1)
    return type(records[0])(*table.swapaxes(0, 1))


class Foci(NamedTuple):
    """Arrays (people, ..., foci). The foci are `IDLE`, and then the candidates of the sightlines."""

    kind: Array  # (people, KINDS, foci), 1 for its own
    cues: Array  # (people, CUES, foci)
    yaw_deg: Array  # of the gaze
    pitch_deg: Array
    yaw_extent_deg: Array
    pitch_extent_deg: Array
    has_pitch: Array
    visible: Array

    @classmethod
    def of(cls, lines: Sightlines, shapes: tuple[str, ...]) -> Self:
        """What follows from places alone, and so holds until someone moves. `shapes` are the targets'."""
        people, first = len(lines.visible), len(IDLE)
        kind, has_pitch = kinds_of(shapes, people), np.isfinite(lines.pitch_deg)
        table = np.zeros((6, people, kind.shape[2]))
        table[4:, :, :first] = 1.0
        pitch_deg = np.where(has_pitch, lines.pitch_deg, 0.0)
        extents_deg = lines.yaw_sigma_deg, lines.pitch_sigma_deg
        table[..., first:] = lines.yaw_deg, pitch_deg, *extents_deg, has_pitch, lines.visible

        far = np.log(np.maximum(lines.distance_m, REACH_M))
        far_person, in_view = far[:, -people:], lines.visible[:, -people:] > 0
        nearest = np.where(in_view, far_person, np.inf).min(axis=1, keepdims=True)
        cues = np.zeros((people, len(CUES), kind.shape[2]))
        # One looks at a desk, and over a coffee table.
        cues[:, FAR_SURFACE, first:] = far * kind[:, SURFACE, first:]
        cues[:, FAR_PERSON, -people:] = far_person
        cues[:, NEARER_PERSON, -people:] = np.maximum(far_person - nearest, 0.0)
        return cls(kind, cues, *table)

    def among(self, heads: Heads) -> Self:
        """With the cues that come from what everyone does just now."""
        people = len(self.visible)
        aside_deg = turn(heads.yaw_deg, self.yaw_deg)
        above = (FACED_PITCH_SHARE * self.pitch_deg - heads.pitch_deg) * (heads.has_pitch / FACED_DEG[1])
        squares = aside_deg**2 / (FACED_DEG[0] ** 2 + self.yaw_extent_deg**2) + above**2 * self.has_pitch
        faced = np.exp(-0.5 * squares) * self.visible * heads.posed
        faced[:, : len(IDLE)] = 0.0
        faced /= FACED_NOTHING + faced.sum(axis=1, keepdims=True)
        joint = np.log1p(2 * (faced.sum(axis=0) - faced))

        cues = self.cues.copy()
        cues[:, FACING, -people:] = (np.cos(np.radians(aside_deg[:, -people:])) * heads.posed).T  # or a back
        cues[:, JOINT_SURFACE] = at_surface = joint * self.kind[:, SURFACE]
        cues[:, JOINT] = joint - at_surface
        cues[:, SPEAKING, -people:] = heads.speaking.T
        return self._replace(cues=cues)


@lru_cache(16)
def kinds_of(shapes: tuple[str, ...], people: int) -> Floats:
    """`Foci.kind`, among targets of these shapes."""
    kinds = [KINDS.index(kind) for kind in (*IDLE, *shapes, *["person"] * people)]
    return np.broadcast_to(np.eye(len(KINDS))[:, kinds], (people, len(KINDS), len(kinds)))


def turn(from_deg: Array, to_deg: Array) -> Array:
    """The shorter way round."""
    return (to_deg - from_deg + 180.0) % 360.0 - 180.0
