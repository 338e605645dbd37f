"""The log-odds that a track is a person: a logistic model of what all views have lately said.

Frames of one still thing are not independent, so a track's score tends to this and never adds it up.
`roomgaze-tools fit existence` makes the weights.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.geometry.angles import bearing
from roomgaze.perception.tracking import tracks as cue
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.tracks import LiveTracks
from roomgaze.perception.tracking.yaw_agreement import yaw_agreement

WEIGHTS = Path(__file__).with_name("existence.json")
# Each feature, and the way that it may count. All but the agreements lie between 0 and 1.
FEATURES = {
    "prior": 0,
    "body": 1,  # the detector's, in the best view
    "second_body": 1,  # and in the next best
    "head": 1,
    "second_head": 1,
    "crop": 1,  # the pose network's word that there is a head
    "second_crop": 1,
    "foreground": 1,
    "moving": 1,  # it has moved of late, and looks like a person: shadows and curtains move too
    "lying": 1,  # foreground where someone was last seen to lie
    "settled": -1,  # it has long been part of the background
    "misfit": -1,  # of its size against the floor
    "shared": -1,  # a second camera has the place in view, so one view's word is not all there is
    "denied": -1,  # the share of the cameras that should see it, and do not
    "yaws_agree": 1,
    "views_agree": 1,  # and do so in a second and a third view that are sure of a head
    "yaws_differ": -1,
    "covered": -1,  # the share of its box that is in that of a better track, in its clearest view
    "on_wall": -1,  # the chance that it is on the outline or beyond
}
WALL_M = 0.1
EVEN, PLAIN = cue.level(0.0), cue.level(2.0)  # the cues of a network that cannot tell, and is fairly sure


@cache
def fitted_weights(output: str) -> Floats:
    """For a detector whose last output is "body", or "head"."""
    weights = json.loads(WEIGHTS.read_bytes())[output]
    return np.array([weights[name] for name in FEATURES])


def features(tracks: LiveTracks, cameras_m: Floats, bounds: Bounds, maturity: float) -> Floats:
    """(tracks, FEATURES). `maturity`, from 0 to 1, is how far the backgrounds can be trusted."""
    cues, count = tracks.cues, len(tracks)
    ranked = np.sort(np.concatenate([np.zeros((count, 1, cue.CUES)), cues], axis=1), axis=1)
    best, second = ranked[:, -1], ranked[:, -2]
    support = cues[..., cue.BODY : cue.CROP + 1].max(axis=2)
    weights = support / support.sum(axis=1, keepdims=True).clip(1e-6)
    usual = np.einsum("tc,tck->tk", weights, cues)  # over the views that speak for it
    in_view = cues[..., cue.IN_VIEW]
    bearing_deg = bearing((cameras_m - tracks.position_m[:, None]) @ tracks.frame.swapaxes(1, 2))
    agreement = yaw_agreement(tracks.facing, bearing_deg, cues[..., cue.CROP] > EVEN)
    foreground = best[:, cue.FOREGROUND]
    sure = ((ranked[:, -3:-1, cue.CROP] - PLAIN) / (1 - PLAIN)).clip(0)
    detection = (2 * best[:, cue.BODY] + best[:, cue.HEAD]) / 3
    columns = {
        "prior": np.ones(count),
        "body": best[:, cue.BODY],
        "second_body": second[:, cue.BODY],
        "head": best[:, cue.HEAD],
        "second_head": second[:, cue.HEAD],
        "crop": best[:, cue.CROP],
        "second_crop": second[:, cue.CROP],
        "foreground": foreground,
        "moving": tracks.stirred * support.max(axis=1) * np.minimum(detection / PLAIN, 1),
        "lying": foreground * tracks.lying,
        "settled": maturity * (1 - foreground) * (1 - tracks.stirred),
        "misfit": usual[:, cue.MISFIT],
        "shared": second[:, cue.IN_VIEW],
        "denied": (in_view * (1 - support / EVEN).clip(0)).sum(axis=1) / in_view.sum(axis=1).clip(1),
        "yaws_agree": agreement.clip(0) * detection,
        "views_agree": agreement.clip(0) * sure.sum(axis=1),
        "yaws_differ": (-agreement).clip(0),
        "covered": cues[..., cue.COVERED]
        .min(axis=1, where=tracks.detected, initial=1)
        .clip(0, usual[:, cue.COVERED]),
        "on_wall": 0.5
        - 0.5 * np.tanh((bounds.floor.clearance_m(tracks.position_m) - WALL_M) / tracks.sigma_m),
    }
    return np.array([columns[name] for name in FEATURES]).T
