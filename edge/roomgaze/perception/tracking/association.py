"""Which of a scan's detections is which track's."""

import numpy as np

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.geometry import boxes
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.triangulation import misfit
from roomgaze.perception.tracking.occlusion import OVERLAP_M
from roomgaze.perception.tracking.ranging import Placed
from roomgaze.perception.tracking.tracks import LiveTracks
from roomgaze.perception.vision.maps import Bodies

GATE = 14.2  # chi-squared with three degrees of freedom, at 99.7%
REACH_M = 1.6  # across a view: from a head to where it is after a fall, or to a poor guess at it
SAME_RANGE = 0.4  # as a log ratio
CLUTTER_COST = 8.0
TENTATIVE_COST = 4.0  # where a person and a tentative track both fit, the person gets the detection


def associate(
    tracks: LiveTracks,
    heads_m: Floats,
    boxes_px: Floats,
    bodies: Bodies,
    strength: Floats,
    placed: Placed,
    index: int,
    camera: Camera,
) -> tuple[Ints, Ints, Bools]:
    """Pairs of a track and a detection, and whether each is within the gate.

    `heads_m` and `boxes_px` are the tracks in that picture, and `strength` is each detection's logit.
    A pair beyond the gate is the same body with its head elsewhere: one of the two has lost the head, as
    happens when someone bends or falls.
    """
    offsets_m = placed.point_m - heads_m[:, None]
    covariance = tracks.covariance[:, None, :3, :3] + placed.covariance
    distance = misfit(offsets_m, np.linalg.inv(covariance))
    vagueness = np.log(np.linalg.det(covariance) / np.linalg.det(placed.covariance))

    sights_m, found_m = heads_m - camera.position_m, placed.point_m - camera.position_m
    range_m, found_range_m = np.linalg.norm(sights_m, axis=1)[:, None], np.linalg.norm(found_m, axis=1)
    across_m = np.linalg.norm(sights_m[:, None] - found_m * (range_m / found_range_m)[..., None], axis=2)
    same_body = boxes.inside(camera.project(heads_m), bodies.box_px, bodies.head_size_px / 2)
    same_body |= tracks.adrift[:, None] & (boxes.shared_area(boxes_px, bodies.box_px) > 0)
    alone = tracks.views[:, None] < 2
    same_head = alone & (tracks.votes[:, index, None] > 0) & (across_m < OVERLAP_M)  # but at another range
    same_body &= (across_m < REACH_M) & (np.abs(np.log(range_m / found_range_m)) < SAME_RANGE)

    # Twice the negative log-likelihood ratio against clutter: a faint, unchanged thing must fit very well.
    cost = distance + vagueness - 2 * strength
    gated, person = (distance < GATE) & (cost < CLUTTER_COST), tracks.person[:, None] > 0
    same_body = (same_body & person | same_head) & (strength > 0)
    cost = np.where(gated, cost, np.where(same_body, CLUTTER_COST + GATE * across_m - 2 * strength, np.inf))
    cost += TENTATIVE_COST * ~person
    track, body = _cheapest_first(cost)
    return track, body, gated[track, body]


def _cheapest_first(cost: Floats) -> tuple[Ints, Ints]:
    """Greedy, which unlike the least total never displaces a clear pair to make room for a doubtful one."""
    pairs: dict[int, int] = {}
    order = np.argsort(cost, axis=None)[: np.isfinite(cost).sum()]
    for row, column in zip(*(each.tolist() for each in np.divmod(order, max(cost.shape[1], 1))), strict=True):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return np.array(list(pairs), int), np.array(list(pairs.values()), int)
