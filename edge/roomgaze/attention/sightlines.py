"""Where each target and each other person lies, as seen from each head."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roomgaze.attention.targets import Target
from roomgaze.core.arrays import Bools, Floats
from roomgaze.core.people import People

# An adult's outline: half its width, at heights from between the ears.
OUTLINE_HEIGHT_M, OUTLINE_HALF_WIDTH_M = (-0.2, -0.05, 0.1, 0.15), (0.25, 0.12, 0.12, 0.0)
BODY_DEPTH_M = 0.25  # someone less than this in front of a target is beside it
CORE_SIGMAS = 0.5  # a target is hidden once this much of it, either side of its middle, is
FACE_SIGMA_M = 0.08  # how far looks at a face, or at a point target, stray from its middle
USUAL_HEAD_HEIGHT_M = 1.4  # between sitting and standing; stands in for an unknown height in distances
NEAR_PART = 1.5  # looks at a target keep within this many times its distance of its nearest point
# Sightlines are stale once their age times the furthest that anyone has moved comes to this: after 1 s for
# 4 cm, which is about 2° at a neighbour.
STALE_M_S = 0.04
FRESH_S = 0.3  # and never sooner than this
MIN_DISTANCE_M = 0.05  # keeps angles finite when a head is at a target

# Two-point Gauss-Legendre nodes have the mean and the variance of an evenly covered rectangle.
_NODES = 0.5 + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / np.sqrt(12)


@dataclass(frozen=True)
class Sightlines:
    """The line from each head to each candidate: the room's targets, then the people.

    Arrays have the shape (people, candidates).
    """

    yaw_deg: Floats
    yaw_sigma_deg: Floats  # the candidate's own extent
    pitch_deg: Floats  # NaN where a height is unknown
    pitch_sigma_deg: Floats
    distance_m: Floats  # along the floor
    visible: Floats  # 1 in full view; 0 from behind, when hidden, for oneself and at an unknown position


class TargetGeometry:
    """Holds the room's targets as arrays, and works out the sightlines to them."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self._centers_m = np.array([t.center_m for t in targets]).reshape(-1, 3)
        half_sides_m = np.array([t.half_sides_m for t in targets]).reshape(-1, 2, 3)
        self._halves_m = np.linalg.norm(half_sides_m, axis=2)[:, None] + 1e-9
        self._axes = half_sides_m / self._halves_m.swapaxes(1, 2)
        self._fronts = np.cross(self._axes[:, 0], self._axes[:, 1])[..., None]

    def in_front(self, position_m: Floats) -> Bools:
        """Whether each head is on the side from which each target is seen, shape (people, targets)."""
        from_centers_m = (
            np.where(np.isnan(position_m), USUAL_HEAD_HEIGHT_M, position_m) - self._centers_m[:, None]
        )
        return np.asarray((from_centers_m @ self._fronts)[..., 0].T >= 0)

    def _nodes_m(self, from_centers_m: Floats) -> Floats:
        """Points that stand for the part of each target that each head is likely to look at.

        Of a long table or wall, that is the near part. Heads are (targets, people, 3) from each centre;
        the result is (nodes, targets, people, 3) from each head.
        """
        nearest_m = np.minimum(
            np.maximum(from_centers_m @ self._axes.swapaxes(1, 2), -self._halves_m), self._halves_m
        )
        reach_m = NEAR_PART * np.sqrt(
            np.square(nearest_m @ self._axes - from_centers_m).sum(axis=2, keepdims=True)
        )
        low_m = np.maximum(nearest_m - reach_m, -self._halves_m)
        high_m = np.minimum(nearest_m + reach_m, self._halves_m)
        return np.asarray((low_m + _NODES[:, None, None] * (high_m - low_m)) @ self._axes - from_centers_m)

    def seen_from(self, position_m: Floats) -> Sightlines:
        """The sightlines from heads at `position_m`, shape (people, 3)."""
        targets = len(self._centers_m)
        unknown = np.isnan(position_m)
        placed, no_height = ~(unknown[:, 0] | unknown[:, 1]), unknown[:, 2]
        heads_m = np.where(unknown, USUAL_HEAD_HEIGHT_M, position_m)

        x, y, z = np.concatenate([self._centers_m, heads_m]).T[:, None] - heads_m.T[..., None]
        distance_m = np.maximum(np.hypot(x, y), MIN_DISTANCE_M)
        yaw, pitch = np.arctan2(y, x), np.arctan2(z, distance_m)
        sigmas = np.arctan2(FACE_SIGMA_M, np.array([distance_m, distance_m]))
        others = placed & ~np.eye(len(heads_m), dtype=bool)
        in_view = others
        if targets:
            # A target's nodes, in a frame that looks along the floor at its centre.
            node_x, node_y, node_z = self._nodes_m(heads_m - self._centers_m[:, None]).transpose(3, 0, 2, 1)
            node_xy = (node_x + 1j * node_y) * np.exp(-1j * yaw[:, :targets])
            nodes = np.arctan2((node_xy.imag, node_z), (node_xy.real, np.abs(node_xy)))
            means = nodes.sum(axis=1) / len(_NODES)
            variances = np.square(nodes - means[:, None]).sum(axis=1) / len(_NODES)
            yaw[:, :targets] += means[0]
            pitch[:, :targets] = means[1]
            sigmas[..., :targets] = np.sqrt(sigmas[..., :targets] ** 2 + variances)
            in_view = np.concatenate([self.in_front(heads_m), others], axis=1)

        pitch[no_height] = np.nan
        pitch[:, targets:][:, no_height] = np.nan
        hidden = _hidden(yaw, CORE_SIGMAS * sigmas[0], pitch, distance_m, z[:, targets:], others)
        visible = (1 - hidden) * (in_view & placed[:, None])
        yaw_sigma_deg, pitch_sigma_deg = np.degrees(sigmas)
        return Sightlines(
            np.degrees(yaw), yaw_sigma_deg, np.degrees(pitch), pitch_sigma_deg, distance_m, visible
        )


class SightlineCache:
    """Gives the same sightlines until they are stale."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self._geometry = TargetGeometry(targets)
        self._group: object = None
        self._places_m: list[list[float]] = []
        self._age_s = 0.0
        self._lines: Sightlines

    def step(self, elapsed_s: float, people: People) -> Sightlines:
        self._age_s += elapsed_s
        unknown = np.isnan(people.position_m)
        group = people.ids.tolist(), unknown.tobytes()
        if group != self._group or self._age_s >= FRESH_S:
            places_m = np.where(unknown, 0.0, people.position_m).tolist()
            moved_m = max(map(math.dist, places_m, self._places_m), default=0.0)
            if group != self._group or moved_m * self._age_s >= STALE_M_S:
                self._group, self._places_m, self._age_s = group, places_m, 0.0
                self._lines = self._geometry.seen_from(people.position_m)
        return self._lines


def _hidden(
    yaw: Floats, core: Floats, pitch: Floats, distance_m: Floats, rise_m: Floats, others: Bools
) -> Floats:
    """How much of each candidate's core is behind someone, from 0 to 1. Angles are in radians.

    `rise_m`, shape (people, people), is how much higher each other head is than one's own.
    """
    bodies = slice(yaw.shape[1] - len(yaw), None)
    body_yaw, body_m = yaw[:, bodies].T[..., None], distance_m[:, bodies].T[..., None]
    apart = np.pi - np.abs(np.pi - np.abs(yaw - body_yaw))  # (bodies, people, candidates)
    between = (apart < core + OUTLINE_HALF_WIDTH_M[0] / body_m) & (body_m < distance_m - BODY_DEPTH_M)
    body, row, column = np.nonzero(between & others.T[..., None])

    body_m, core = body_m[body, row, 0], core[row, column]
    height_m = body_m * np.tan(pitch[row, column]) - rise_m[row, body]
    height_m[np.isnan(height_m)] = -np.inf
    half_width = np.interp(height_m, OUTLINE_HEIGHT_M, OUTLINE_HALF_WIDTH_M) / body_m
    overlap = np.minimum(half_width + core - apart[body, row, column], 2 * np.minimum(half_width, core))
    hidden = np.zeros_like(yaw)
    np.maximum.at(hidden, (row, column), overlap / (2 * core))
    return hidden
