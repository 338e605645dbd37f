"""The habit model's mixture: where each focus would put each head, and which of them a head agrees with.

`place` does all that changes slowly, so that `weigh`, which runs more often, has little left to do.
"""

from types import ModuleType
from typing import NamedTuple, Self

from roomgaze.attention.constants import IDLE, KINDS, Array, Constants
from roomgaze.attention.evidence import Foci, Heads, turn
from roomgaze.attention.habits import OFFSETS_DEG, SHARES, TINY, Habit, log_priors
from roomgaze.attention.head_motion import Motion

SHARED_DEG = 90.0  # the eyes take their part of a turn up to this, and none beyond
STRAIN_DEG = 45.0
TAILS = 7  # a head's miss has Student's t distribution with these degrees of freedom: real ones stray
AHEAD, PERSON = KINDS.index("ahead"), KINDS.index("person")


class Traits(NamedTuple):
    """What follows from the kind of each focus, and so holds until someone comes or goes."""

    appeal: Array
    walking: Array
    stay: Array
    is_gaze: Array  # 0 for an idle head
    is_thing: Array  # 0 for a person too
    heeded: Array  # the share of the time for which the eyes are on it, while the head is
    pitch_deg: Array
    yaw_variance: Array
    pitch_variance: Array
    habit_priors: list[Array]

    @classmethod
    def of(cls, xp: ModuleType, fit: Constants, kind: Array) -> Self:
        idle = kind[:, : len(IDLE)]
        is_gaze = 1 - idle.sum(axis=1)
        return cls(
            fit.appeal @ kind,
            fit.walking * kind[:, AHEAD],
            fit.stay @ kind,
            is_gaze,
            is_gaze - kind[:, PERSON],
            is_gaze - fit.averted * kind[:, PERSON],
            fit.usual_pitch_deg + fit.idle_pitch_deg @ idle,
            fit.spread_deg[0] ** 2 + fit.idle_yaw_spread_deg**2 @ idle,
            fit.spread_deg[1] ** 2 + fit.idle_pitch_spread_deg**2 @ idle,
            log_priors(xp, fit),
        )


class Components(NamedTuple):
    """Arrays are (people, foci). A width is a sigma times the root of `TAILS`."""

    traits: Traits
    habits: Array  # (people, habits, 1), their posterior
    weight: Array
    gaze_deg: Array  # in room yaw
    eyes: Array  # (people, foci, habits), the yaw from the head to the gaze that is expected, in widths
    yaw_width_deg: Array
    pitch_deg: Array  # of the head
    pitch_width_deg: Array
    pitch_peak: Array  # the density there; 0 for a head with no pitch
    stray_pitch: Array  # (people, 1)
    has_pitch: Array
    extent_deg: Array  # in yaw
    strain: Array  # against a square degree between the eyes and the head
    relief: Array  # and how much less at a new look
    visible: Array


class Weighed(NamedTuple):
    """How one tick's heads agree with the components. Arrays are (people, foci)."""

    odds: Array  # (people, 1 + candidates): the probabilities of nothing and of each candidate
    belief: Array
    weight: Array  # all but the yaw's likelihood
    likelihood: Array  # (people, foci, habits), of the yaw
    pitch_miss: Array  # in widths


def place(
    xp: ModuleType, fit: Constants, traits: Traits, habit: Habit, motion: Motion, heads: Heads, foci: Foci
) -> Components:
    """The head's equation: of a turn from the trunk, or from the horizon, it makes only its share."""
    yaw_deg = turn(motion.trunk_deg, foci.yaw_deg) * traits.is_gaze
    shared_deg = xp.minimum(xp.maximum(yaw_deg, -SHARED_DEG), SHARED_DEG)
    pitch_deg = fit.share[1] * foci.pitch_deg + traits.pitch_deg + habit.level_deg

    def variance(axis: int, least: Array, turn_deg: Array, extent_deg: Array, jitter_deg: Array) -> Array:
        pose = (fit.sigma_spread[axis] * heads.sigma_deg) ** 2 + (fit.jitter_spread[axis] * jitter_deg) ** 2
        pose = pose + fit.lying_spread_deg[axis] ** 2 * heads.lying
        return (
            least
            + (fit.turn_spread[axis] * turn_deg) ** 2
            + (fit.extent_spread[axis] * extent_deg) ** 2
            + pose
        )

    yaw_variance = variance(0, traits.yaw_variance, yaw_deg, foci.yaw_extent_deg, motion.yaw_jitter_deg)
    pitch_variance = variance(
        1, traits.pitch_variance, foci.pitch_deg, foci.pitch_extent_deg, motion.pitch_jitter_deg
    )
    # A focus of unknown height gets the pitch of a look ahead.
    pitch_deg = xp.where(foci.has_pitch, pitch_deg, pitch_deg[:, :1])
    pitch_variance = xp.where(foci.has_pitch, pitch_variance, pitch_variance[:, :1])
    yaw_width_deg, pitch_width_deg = xp.sqrt(TAILS * yaw_variance), xp.sqrt(TAILS * pitch_variance)

    scores = habit.log_likelihood + xp.where(heads.has_trunk, *traits.habit_priors)
    habits = xp.exp(scores - scores.max(axis=1, keepdims=True))
    unseen_strain = traits.is_thing * ((1 - heads.has_trunk) * (fit.unseen_strain / STRAIN_DEG**2))
    return Components(
        traits,
        (habits / habits.sum(axis=1, keepdims=True))[..., None],
        foci.visible * xp.exp(traits.appeal + fit.cues @ foci.cues) * TAILS**0.5 / yaw_width_deg,
        motion.trunk_deg + yaw_deg,
        (shared_deg[..., None] * (1 - SHARES) - OFFSETS_DEG) / yaw_width_deg[..., None],
        yaw_width_deg,
        pitch_deg,
        pitch_width_deg,
        heads.has_pitch * TAILS**0.5 / pitch_width_deg,
        1 + (fit.stray_pitch - 1) * heads.has_pitch,
        foci.has_pitch * heads.has_pitch,
        foci.yaw_extent_deg,
        traits.is_gaze * (fit.strain[1] / STRAIN_DEG**2) + unseen_strain,
        traits.is_gaze * ((fit.strain[1] - fit.strain[0]) / STRAIN_DEG**2) + unseen_strain,
        xp.sign(foci.visible),
    )


def weigh(xp: ModuleType, fit: Constants, placed: Components, motion: Motion, recent: Array) -> Weighed:
    """The belief in each focus. `recent` is the belief of the last second or two."""
    traits, new_look = placed.traits, motion.new_look
    eyes_deg = turn(motion.yaw_deg, placed.gaze_deg)
    likelihood = 1 / _falloff(placed.eyes - (eyes_deg / placed.yaw_width_deg)[..., None])
    pitch_miss = (motion.pitch_deg - placed.pitch_deg) / placed.pitch_width_deg
    pitch = placed.pitch_peak / _falloff(pitch_miss) + placed.stray_pitch

    # Walkers look ahead, and nobody keeps their eyes far to one side for long.
    aside_deg = xp.maximum(abs(eyes_deg) - placed.extent_deg, 0.0)
    strain = (placed.strain - placed.relief * new_look) * aside_deg * aside_deg
    weight = placed.weight * pitch * xp.exp(traits.walking * motion.walking - strain)
    now = weight * (likelihood @ placed.habits)[..., 0]

    # While the head rests, the focus is likely to be what it lately was.
    staying = recent * (traits.stay - (traits.stay + fit.leave) * new_look)
    belief = xp.exp(fit.sharpness * xp.log(now + TINY) + staying)
    belief = belief / belief.sum(axis=1, keepdims=True) * placed.visible

    looking = (belief * traits.heeded)[:, len(IDLE) :]
    nothing = xp.maximum(1 - looking.sum(axis=1, keepdims=True), 0.0)
    return Weighed(xp.concatenate([nothing, looking], axis=1), belief, weight, likelihood, pitch_miss)


def remember(xp: ModuleType, recent: Array, belief: Array, motion: Motion, elapsed_s: Array) -> Array:
    """The recent belief, after `belief` has held for a time."""
    return belief + (recent - belief) * xp.exp(-elapsed_s * motion.forgetting_hz)


def lessons(placed: Components, seen: Weighed) -> tuple[Array, Array]:
    """What `learn` needs: how well each habit foretold each head, and the slope for each level."""
    miss = seen.pitch_miss
    slopes = seen.belief * placed.has_pitch * miss / ((1 + miss * miss) * placed.pitch_width_deg)
    return (seen.weight[:, None] @ seen.likelihood)[:, 0], TAILS * slopes.sum(axis=1, keepdims=True)


def _falloff(miss: Array) -> Array:
    """By what factor the t density has fallen at a miss in widths. Its power, (TAILS + 1) / 2, is 4."""
    root = 1 + miss * miss
    square = root * root
    return square * square
