"""How a head is moving: where it is heading, whether its look is new, and where its trunk faces."""

from math import hypot, inf
from types import ModuleType
from typing import NamedTuple, TypeAlias

from roomgaze.attention.constants import Array, Constants
from roomgaze.attention.evidence import Heads, turn

FIRST_JITTER_DEG, LEAST_JITTER_DEG, JITTER_S = 2.0, 0.446, 5.0
TRAIL_DEG = 10.0  # the smoothed head trails by no more, or the lead would long outlast a sudden turn
PACE_S = 0.7  # smooths the place
UNSETTLE_HZ = 4.0  # how fast a walk, or a turn beyond the leash, loses the trunk and the habit
NOISE_DEG = 1.0  # a head that strays by less has not, however steadily it is read
SETTLE_S = 3.0  # the first sight of a trunk counts as this long

# Of a head's yaw, or of its pitch: the smoothed angle; the jitter, which is the running median of the head's
# distance from there; and where it has lately been aimed. All are in degrees.
Axis: TypeAlias = tuple[Array, Array, Array]
# What is remembered of a head: both axes, the smoothed x and y, the trunk, and for how long that has been
# averaged. These are plain tuples, which are quicker to make than named ones.
Trail: TypeAlias = tuple[Axis, Axis, Array, Array, Array, Array]
NEWCOMER: Trail = (0.0, FIRST_JITTER_DEG, 0.0), (0.0, FIRST_JITTER_DEG, 0.0), 0.0, 0.0, 0.0, 0.0


class Motion(NamedTuple):
    """What a head is doing just now."""

    yaw_deg: Array  # its aim: where it is likely to come to rest
    pitch_deg: Array
    yaw_jitter_deg: Array
    pitch_jitter_deg: Array
    trunk_deg: Array
    shifting: Array  # 0 to 1: whether it is on its way to another focus
    new_look: Array  # 0 to 1: how far it is from where it has lately been
    walking: Array  # 0 to 1
    unsettling_hz: Array  # the rate at which they leave their place or their trunk
    forgetting_hz: Array  # and at which their last focus is forgotten


def follow(xp: ModuleType, fit: Constants, was: Trail, head: Heads, elapsed_s: Array) -> tuple[Trail, Motion]:
    """Elementwise: for one head in floats, or for many in arrays. In no time, nothing is learnt."""
    yaw, pitch, x_m, y_m, trunk_deg, settled_s = was
    followed = settled_s > 0
    turned_deg, raised_deg = turn(yaw[0], head.yaw_deg) * followed, (head.pitch_deg - pitch[0]) * followed
    shifting = _beyond(turned_deg / yaw[1], raised_deg / pitch[1], fit.shift_jitters)
    # A head at rest is read at its smoothed direction, and one that shifts ahead of its own.
    lead = ((1 + fit.lead) * shifting - 1) / fit.max_lead_deg
    smoothing, resting = xp.exp(-elapsed_s / fit.smooth_s), xp.exp(-elapsed_s / fit.rest_s) * followed

    def advance(axis: Axis, angle_deg: Array, moved_deg: Array) -> tuple[Axis, Array, Array]:
        """Also returns the aim, and how far that is from rest, in sways."""
        _, jitter_deg, rest_deg = axis
        moving_deg = xp.clip(moved_deg * smoothing, -TRAIL_DEG, TRAIL_DEG)
        aim_deg = angle_deg + fit.max_lead_deg * xp.tanh(moving_deg * lead)
        away_deg = turn(rest_deg, aim_deg) * resting
        growth = xp.exp(xp.sign(abs(moved_deg) - jitter_deg) * elapsed_s / JITTER_S)
        sways = away_deg / (fit.new_look_deg + jitter_deg)
        jitter_deg = xp.clip(jitter_deg * growth, LEAST_JITTER_DEG, inf)
        return (angle_deg - moving_deg, jitter_deg, aim_deg - away_deg), aim_deg, sways

    yaw, yaw_deg, yaw_sways = advance(yaw, head.yaw_deg, turned_deg)
    pitch, pitch_deg, pitch_sways = advance(pitch, head.pitch_deg, raised_deg)
    new_look = _beyond(yaw_sways, pitch_sways, 1.0)
    forgetting_hz = (new_look / fit.stay_s[0] + (1 - new_look) / fit.stay_s[1]) * head.posed

    pacing = xp.exp(-elapsed_s / PACE_S) * followed
    gone_x_m, gone_y_m = (head.x_m - x_m) * pacing, (head.y_m - y_m) * pacing
    walking = _beyond(gone_x_m, gone_y_m, fit.walk_m)
    twist_deg = turn(trunk_deg, head.trunk_deg) * followed
    unsettling_hz = UNSETTLE_HZ * (walking + (twist_deg / xp.where(head.has_trunk, *fit.leash_deg)) ** 6)
    settled_s = settled_s * xp.exp(-elapsed_s * (unsettling_hz + 1 / fit.trunk_s)) + elapsed_s
    trunk_deg = head.trunk_deg - twist_deg * xp.exp(-elapsed_s * (unsettling_hz + 1 / (settled_s + SETTLE_S)))
    return (yaw, pitch, head.x_m - gone_x_m, head.y_m - gone_y_m, trunk_deg, settled_s), Motion(
        yaw_deg,
        pitch_deg,
        yaw[1],
        pitch[1],
        trunk_deg,
        shifting,
        new_look,
        walking,
        unsettling_hz,
        forgetting_hz,
    )


def strayed(before: Motion, now: Motion) -> float:
    """How far a head's aim has moved, in its jitters."""
    return hypot(
        turn(before.yaw_deg, now.yaw_deg) / (now.yaw_jitter_deg + NOISE_DEG),
        (now.pitch_deg - before.pitch_deg) / (now.pitch_jitter_deg + NOISE_DEG),
    )


def _beyond(x: Array, y: Array, length: Array) -> Array:
    """A smooth step from 0 to 1 in the length of (x, y), which is half way at `length`."""
    square = (x * x + y * y) / (length * length)
    return square * square / (1 + square * square)
