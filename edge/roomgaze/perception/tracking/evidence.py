"""Keeps each track's cues: what every camera has lately said of it."""

import math

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.geometry import boxes
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.tracking import kalman
from roomgaze.perception.tracking import tracks as cue
from roomgaze.perception.tracking.comparison import MAX_LAG_S
from roomgaze.perception.tracking.spine import head_frames, spines_m
from roomgaze.perception.tracking.tracks import LiveTracks, Readings, Scan
from roomgaze.perception.vision.background import MEMORY_S
from roomgaze.perception.vision.maps import UNSEEN_LOGIT, Bodies

# Time constants: of a view's word on a head, with new crops and with none; and of all that a view has said,
# once it is blocked or silent.
CROP_LAG_S, STALE_S, FADE_S = 0.15, 0.7, 5.0
SCAN_SHARE = 0.6  # of the newest scan in a view's cues
SPINE_SHARE = 0.3
WORST_MISFIT = 6.0


def note_scan(
    tracks: LiveTracks, scan: Scan, camera: Camera, found: Ints, bodies: Bodies, misfit: Floats, clear: Bools
) -> None:
    """The scan has `found` these tracks as those bodies. `clear` are the tracks that nobody blocks in it."""
    index, whole = scan.camera, bodies.body_logit > UNSEEN_LOGIT
    heads_px = camera.project(kalman.earlier(tracks.state[found], scan.age_s))
    tracks.extent_px[found[whole], index] = (bodies.box_px - heads_px[:, [0, 1, 0, 1]])[whole]
    tracks.postures[found[whole]] += SCAN_SHARE * (bodies.posture - tracks.postures[found])[whole]
    tracks.hits[found] += 1
    if (lying := tracks.lying)[found].any():
        spine_m = spines_m(tracks.position_m[found], bodies.box_px, camera) - tracks.spine_m[found]
        tracks.spine_m[found] += SPINE_SHARE * spine_m * (whole & lying[found])[:, None]
    tracks.frame = head_frames(tracks.spine_m, lying)
    tracks.detected[:, index] = detected = np.bincount(found, minlength=len(tracks)) > 0

    boxes_px, rank = np.nan_to_num(tracks.boxes_px(index, camera), nan=-1.0), tracks.rank
    chance = np.nan_to_num(0.5 + 0.5 * np.tanh(tracks.log_odds / 2))
    better = (rank < rank[:, None]) * detected * chance  # (tracks, others)
    covered_px = (boxes.shared_area(boxes_px, boxes_px) * better).max(axis=1, initial=0)
    foreground, moved = scan.cues(boxes_px, better > 0.5)
    # Where the head shows, and is still its background, the movement is that of a fan or a passer-by.
    new_head, _ = scan.cues(boxes.around(heads_px, HEAD_SIZE_M / 2 * tracks.px_per_m(camera)[found]))
    pictured = camera.sees(tracks.position_m)
    moved = np.sqrt(np.minimum(moved[found], np.where(pictured[found], new_head, 1)))
    tracks.stirred[found] += SCAN_SHARE**2 * (moved - tracks.stirred[found]).clip(0)

    said, before = np.zeros((len(tracks), cue.CUES)), tracks.cues[:, index]
    said[found, cue.BODY] = cue.level(bodies.body_logit)
    said[found, cue.HEAD] = cue.level(bodies.head_logit)
    said[found, cue.MISFIT] = np.minimum(misfit / WORST_MISFIT, 1)
    said[:, cue.COVERED] = covered_px / boxes.area(boxes_px).clip(1)
    said[:, cue.IN_VIEW] = in_view = detected | pictured
    said[:, cue.FOREGROUND], said[:, cue.CROP] = foreground * in_view, before[:, cue.CROP]
    share = 1 - (1 - SCAN_SHARE) * before[:, cue.IN_VIEW]  # a view's first word counts in full
    share *= detected | clear  # a view that someone blocks denies nothing
    tracks.cues[:, index] += share[:, None] * (said - before)


def note_crops(
    tracks: LiveTracks, readings: Readings, is_head: Floats, clear: Bools, elapsed_s: float
) -> None:
    """Arrays are (tracks, cameras). A view with no crop slowly forgets its last one, unless it is blocked."""
    crop, looked, forgotten = tracks.cues[..., cue.CROP], readings.looked, -math.expm1(-elapsed_s / STALE_S)
    rate = np.where(looked, -math.expm1(-elapsed_s / CROP_LAG_S), forgotten * clear)
    rate[np.isnan(tracks.log_odds)] = 1
    crop += rate * (cue.level(np.log(is_head / (1 - is_head))) - crop)
    tracks.facing += forgotten * (tracks.facing.mean(axis=2, keepdims=True) - tracks.facing)
    tracks.facing[looked] = readings.facing[looked]


def fade(tracks: LiveTracks, clear: Bools, elapsed_s: float) -> None:
    """Forget movements, and the word of views that are not `clear`."""
    tracks.cues[~clear] *= math.exp(-elapsed_s / FADE_S)
    background = 1 - tracks.cues[..., cue.FOREGROUND].max(axis=1)  # there, a movement is soon forgotten
    tracks.stirred *= np.exp(-elapsed_s * (1 / MEMORY_S + background / FADE_S))
    kept_m_s = tracks.pace_m_s * math.exp(-elapsed_s / (2 * MAX_LAG_S))
    tracks.pace_m_s = np.maximum(np.hypot(*tracks.state[:, 3:5].T), kept_m_s)
