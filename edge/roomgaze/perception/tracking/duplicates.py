"""Tracks that show someone who has a better track already."""

import numpy as np

from roomgaze.core.arrays import Bools, Floats
from roomgaze.geometry.triangulation import misfit
from roomgaze.perception.tracking.comparison import MAX_LAG_S
from roomgaze.perception.tracking.existence import PLAIN
from roomgaze.perception.tracking.tracks import BODY, CROP, HEAD, LiveTracks

ECHO_S = 0.7 * MAX_LAG_S  # as a sigma, with room for a pace that is read too low
USUAL_PACE_M_S = 1.0  # indoors
SAME_PERSON_M = 0.2  # the sigma between two tracks of one person, beyond their own


def doubled(tracks: LiveTracks, overlapping: Bools) -> Bools:
    """Tracks that a better one explains: they are on one head, or near and no camera tells them apart."""
    rank, on_one_head = tracks.rank, np.linalg.norm(_apart_m(tracks), axis=2) < SAME_PERSON_M
    told_apart = (tracks.detected[:, None] & tracks.detected).any(axis=2)
    same = (_near(tracks, SAME_PERSON_M) & ~told_apart & (tracks.log_odds > 0)) | on_one_head
    # One that was not detected, and whose only crop is where a likelier track was, is reading that head.
    reading = (tracks.votes > 0) & (tracks.views == 1)[:, None] & ~tracks.detected
    shared = overlapping & tracks.detected & reading[:, None]
    borrowed = shared.any(axis=2) & (tracks.log_odds > tracks.log_odds[:, None])
    borrowed &= (tracks.person > 0) >= (tracks.person > 0)[:, None]  # or a sitter would yield to nobody
    outranked = (same & (rank < rank[:, None])).any(axis=1)
    return np.asarray(outranked | (borrowed & ~outranked).any(axis=1))


def echoes(tracks: LiveTracks, overlapping: Bools) -> Bools:
    """Tracks that may be a walker again, as a camera that is out of step shows them, or their raised hand.

    Only one picture can prove that two are two. So some camera must show the track with a head of its own,
    together with the head of everyone within a short walk. It must also plainly detect those who walk, and
    those whom another camera holds.
    """
    lost = tracks.walking & (tracks.log_odds < 0)  # such a track has fallen behind, and its pace with it
    pace_m_s = np.maximum(tracks.pace_m_s[:, None], np.maximum(tracks.pace_m_s, USUAL_PACE_M_S * lost))
    read, found = tracks.votes > 0, tracks.cues[..., BODY : HEAD + 1].max(axis=2) > PLAIN
    views = (read | found).sum(axis=1, keepdims=True)
    held = ((views > (read | found)) | (views == 0)) & (read.shape[1] > 1)  # by another camera, or by none
    near = _near(tracks, ECHO_S * pace_m_s) & (tracks.person > 0) & held.any(axis=1)
    shown = tracks.detected & read & (tracks.cues[..., CROP] > PLAIN)
    confused = near[..., None] & (~shown | ((held | tracks.walking[:, None]) & ~found) | overlapping)
    return np.asarray(near.any(axis=1) & ~(shown & ~confused.any(axis=1)).any(axis=1))


def _near(tracks: LiveTracks, sigma_m: Floats | float) -> Bools:
    """(tracks, others): those within two sigmas, of this and their own."""
    own, slack = tracks.covariance[:, :3, :3], np.square(sigma_m)[..., None, None] * np.eye(3)
    return np.asarray(misfit(_apart_m(tracks), np.linalg.inv(own[:, None] + own + slack)) < 2**2)


def _apart_m(tracks: LiveTracks) -> Floats:
    return np.asarray(tracks.position_m[:, None] - tracks.position_m)
