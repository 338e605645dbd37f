"""The default focus model's constants. Their values are in focus.json: see `roomgaze-tools fit focus`."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

# The filter is written once, for an array module `xp`: the hub runs it on numpy and on plain floats, and
# the fitter differentiates it with jax.numpy.
Array: TypeAlias = Any

FITTED = Path(__file__).with_name("focus.json")
# A head that looks at nothing is held ahead, is bent over the hands or in a doze, or is thrown back.
IDLE = ("ahead", "down", "up")
KINDS = (*IDLE, "point", "panel", "screen", "surface", "person")
CUES = ("far_surface", "far_person", "nearer_person", "facing", "joint", "joint_surface", "speaking")
AXES = ("yaw", "pitch")


class Constants(NamedTuple):
    """A comment's first word names the entries of an array. Weights are natural logarithms of odds."""

    # The head's motion.
    smooth_s: Array
    shift_jitters: Array  # a head that is this far from its smoothed direction is probably changing focus
    lead: Array  # the eyes arrive first, so the aim is this many times the head's last movement ahead of it
    max_lead_deg: Array
    rest_s: Array  # a look is new until the head has rested for about this long
    new_look_deg: Array  # a smaller turn is sway
    walk_m: Array  # someone walks who is this far from their smoothed place
    trunk_s: Array  # the trunk is the mean of about this long
    leash_deg: Array  # and is found anew when the seen trunk, or else the head, is this far from it

    # Where a focus puts the head, and how widely.
    share: Array  # AXES: of a turn, the part that a head makes. In yaw it is the peak of the prior.
    share_sigma: Array  # between people, in yaw
    offset_sigma_deg: Array  # between people, in yaw
    trunk_sigma_deg: Array  # the error of a trunk that is seen, and of one that is not
    spread_deg: Array  # AXES
    turn_spread: Array  # AXES: what each degree of the turn adds
    extent_spread: Array  # AXES: and each degree of the target's extent
    sigma_spread: Array  # AXES: and of the pose's sigma
    jitter_spread: Array  # AXES: and of its jitter
    lying_spread_deg: Array  # AXES: and lying, since a head on a cushion is read less well
    idle_yaw_spread_deg: Array  # IDLE
    idle_pitch_spread_deg: Array  # IDLE
    idle_pitch_deg: Array  # IDLE
    usual_pitch_deg: Array  # of a head that looks at the horizon
    stray_pitch: Array  # the likelihood, for each degree, of a pitch that has nothing to do with the focus

    # Learning a person.
    look_rate_hz: Array  # how many independent looks a head that keeps turning shows
    habit_memory_s: Array
    pitch_memory_s: Array
    pitch_gain_deg: Array  # how far a person's level may be pulled from the usual

    # The weights of the foci.
    appeal: Array  # KINDS
    cues: Array  # CUES
    walking: Array  # of a look ahead
    strain: Array  # against eyes that are 45° from the head's direction: at a new look, and at an old one
    unseen_strain: Array  # more against an old look at a thing, where no trunk shows that the head is turned
    stay: Array  # KINDS: for the last focus, while the head rests
    leave: Array  # and against it, at a new look
    stay_s: Array  # for how long the last focus is remembered: at a new look, and at rest
    sharpness: Array  # the power of the posterior that makes its confidence honest
    averted: Array  # how often the eyes have left a face at which the head still points

    @classmethod
    def of(cls, table: Mapping[str, Any], xp: ModuleType = np) -> Self:
        """From a table like focus.json. Pairs stay plain numbers, and longer entries become arrays."""

        def value(entry: Any) -> Array:
            if not isinstance(entry, Mapping):
                return entry
            entries = [entry[name] for name in (*AXES, *KINDS, *CUES) if name in entry]
            return entries if len(entries) == len(AXES) else xp.asarray(entries)

        return cls(**{name: value(entry) for name, entry in table.items()})


@cache
def fitted() -> Constants:
    return Constants.of(json.loads(FITTED.read_bytes()))
