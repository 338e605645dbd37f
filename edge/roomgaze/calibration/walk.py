"""Calibration by walking: one person is the object, and their height gives the floor and the scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from roomgaze.calibration.lens import LOG_ASPECT, LOG_FOCAL, as_opencv, pixel_aspects, places_of
from roomgaze.calibration.result import Calibration
from roomgaze.calibration.trail import Trail
from roomgaze.calibration.walk_doubt import check_agreement, check_path, notes
from roomgaze.calibration.walk_fit import FIXED, Prior, fit_alone, framed, overlaid, with_pixel_shapes
from roomgaze.calibration.walk_log import WalkRecord
from roomgaze.calibration.walk_model import DELAY, LENS, PLACE, Evidence, WalkFit, X, Z, rotations
from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.geometry.camera import Camera

WALKER_HEIGHTS_M, DISTANCES_M = (1.0, 2.3), (0.5, 30.0)
MIN_SHARED_S, MIN_LINK_S = 10.0, 4.0  # with any other camera, and with one
# The prior of an unknown lens, as means and standard deviations: about 50° to 130° wide.
USUAL_LENS = np.array([(np.log(0.55), 0.4), (-0.12, 0.18), (0, 0.03), (0, 0.2), (0, 0.01), (0, 0.01)]).T
TAPE_SIGMA_M = 0.015
# Against the walker's own scale: if that is well known, and if it is not. In rendered walks with two cameras,
# the feet have put that scale up to 0.134 out.
TAPE_TOLERANCES = (0.15, 0.22)


class Tape(NamedTuple):
    """The walker's height; and, if it was measured, the distance between two cameras."""

    height_m: float
    one: str = ""
    other: str = ""
    distance_m: float = 0.0

    def check(self, names: Sequence[str]) -> None:
        if not WALKER_HEIGHTS_M[0] <= self.height_m <= WALKER_HEIGHTS_M[1]:
            raise InputError(f"a height of {self.height_m:g} m is nobody's. Give it in metres, such as 1.75.")
        if self == Tape(self.height_m):
            return
        if len(names) == 1:
            raise InputError("one camera has no distance to another. Give the height alone.")
        if not DISTANCES_M[0] <= self.distance_m <= DISTANCES_M[1]:
            raise InputError(f"a distance of {self.distance_m:g} m does not fit a room. Give it in metres.")
        if self.one == self.other or not {self.one, self.other} <= set(names):
            raise InputError(f"the distance must be between two of the cameras: {', '.join(names)}.")


def solve_walk(records: Sequence[WalkRecord], tape: Tape, lenses: Mapping[str, Camera]) -> Calibration:
    """The origin is under the tape's first camera, with +x towards its second.

    With no distance, those are the first camera and the one furthest from it. One camera alone faces +x.
    """
    names = [record.camera.name for record in records]
    tape.check(names)
    _check_enough(names, [Trail.of(record.sightings) for record in records])
    known = [_known_lens(record.camera, lenses.get(record.camera.name)) for record in records]
    evidence = list(map(_evidence, records, known))
    fit = overlaid([fit_alone(each, tape.height_m) for each in evidence])
    one, other = 0, int(np.linalg.norm(fit.cameras[:, X:Z], axis=1).argmax())
    if tape.distance_m:
        one, other = names.index(tape.one), names.index(tape.other)
    prior = Prior.of(evidence, tape.height_m, one, other)
    fit = prior.adjusted(framed(fit, one, other))
    check_agreement(names, fit)
    check_path(fit)
    if tape.distance_m:
        prior = _with_distance(prior, fit, tape, one, other)
    for _ in range(2):  # one camera's pixels help to tell another's
        fit = (prior := with_pixel_shapes(fit, prior)).adjusted(fit, (1.0,))
    delays_s = fit.cameras[:, DELAY] - fit.cameras[:, DELAY].min()
    cameras = [
        _posed(lens or as_opencv(record.camera, camera[LENS]), camera, delay_s)
        for record, lens, camera, delay_s in zip(records, known, fit.cameras, delays_s, strict=True)
    ]
    return Calibration(cameras, notes(cameras, fit, prior))


def shared_seconds(trails: Sequence[Trail]) -> Floats:
    """(cameras, cameras): for how long each pair saw the walker.

    On the diagonal is each camera's time with any other; or, if there is only one, all of its time.
    """
    times_s = np.concatenate([trail.time_s for trail in trails])
    time_s = np.arange(times_s.min(), times_s.max(), 0.1) if len(times_s) else times_s
    seen = np.column_stack([trail.covers(time_s) for trail in trails]).astype(float)
    seen = seen[seen.sum(axis=1) >= min(2, len(trails))]
    return np.asarray(0.1 * seen.T @ seen)


def _check_enough(names: Sequence[str], trails: Sequence[Trail]) -> None:
    seconds = shared_seconds(trails)
    if (least := seconds.diagonal()).min() < MIN_SHARED_S:
        poorest = min(range(len(names)), key=lambda index: (least[index], len(trails[index].time_s)))
        together = " together with another camera" * (len(names) > 1)
        raise InputError(
            f'camera "{names[poorest]}" saw too little: the walker for {least[poorest]:.0f} s{together}, '
            f"and it needs {MIN_SHARED_S:.0f}. Walk alone, for longer, where it can see your body."
        )
    if (groups := connected_components(seconds >= MIN_LINK_S)[1]).any():
        raise InputError(
            f'cameras "{names[0]}" and "{names[groups.argmax()]}" are not linked by what they saw. '
            "Walk where the views of their two groups overlap."
        )


def _known_lens(camera: Camera, lens: Camera | None) -> Camera | None:
    if lens and not lens.fits(camera.width, camera.height):
        raise InputError(
            f'camera "{camera.name}": its lens is for {lens.width}x{lens.height}, another shape than its '
            f"{camera.width}x{camera.height}. Use that stream, or leave the lens out."
        )
    return lens and replace(lens.resized(camera.width, camera.height), name=camera.name, rotation=np.eye(3))


def _evidence(record: WalkRecord, known: Camera | None) -> Evidence:
    """A known lens is taken out of the pixels, which leaves a perfect one."""
    camera, trail = record.camera, Trail.of(record.sightings)
    (lens, sigma), log_aspects = USUAL_LENS.copy(), np.log(pixel_aspects(camera))
    if known:
        lens, sigma, log_aspects = np.zeros(6), np.full(6, FIXED), np.zeros(1)
        lens[LOG_FOCAL] = np.log(np.sqrt(np.linalg.det(known.matrix)) / max(camera.width, camera.height))
    elif len(log_aspects) == 1:
        sigma[LOG_ASPECT] = FIXED
    lens[LOG_ASPECT] = log_aspects[0]

    def places(pixels: Floats) -> Floats:
        if not known:
            return places_of(pixels, camera)
        rays = known.rays(pixels.reshape(-1, 2))
        return np.asarray(np.exp(lens[LOG_FOCAL]) * rays[:, :2] / rays[:, 2:]).reshape(pixels.shape)

    middle, *rims = places(trail.heads[:, :2] + trail.heads[:, 2:] * np.eye(3, 2, -1)[:, None] / 2)
    heads = np.column_stack([middle, np.linalg.norm(np.array(rims) - middle, axis=2).sum(axis=0)])
    roll_deg = float(np.degrees(np.arctan2(camera.rotation[0, 2], -camera.rotation[1, 2])))
    return Evidence(
        Trail(trail.time_s, heads, places(trail.feet)),
        places(record.edges),
        lens,
        sigma,
        log_aspects,
        roll_deg,
    )


def _with_distance(prior: Prior, fit: WalkFit, tape: Tape, one: int, other: int) -> Prior:
    apart_m = fit.cameras[other, PLACE] - fit.cameras[one, PLACE]
    scale = tape.distance_m / np.linalg.norm(apart_m)
    if abs(np.log(scale)) > np.clip(3 * prior.sigmas(fit)[other, X] / apart_m[0], *TAPE_TOLERANCES):
        raise InputError(
            f"{tape.one} and {tape.other} seem about {tape.distance_m / scale:.1f} m apart, not "
            f"{tape.distance_m:g} m. Check which cameras they are, and the walker's height, and measure "
            "from lens to lens."
        )
    return prior.knowing(other, X, scale * apart_m[0], TAPE_SIGMA_M)


def _posed(lens: Camera, camera: Floats, delay_s: float) -> Camera:
    rotation = rotations(camera)
    return replace(
        lens, rotation=rotation, translation_m=-rotation @ camera[PLACE], delay_s=round(float(delay_s), 3)
    )
