"""Repairing the poses of a calibration, from whoever happens to be in view."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from roomgaze.calibration.agreement import Guesses, agreements
from roomgaze.calibration.bundle import NOISE_M, Rig, misses, without_strays
from roomgaze.calibration.result import Calibration
from roomgaze.calibration.sightings import Spotter
from roomgaze.capture.recording import Recording
from roomgaze.core.arrays import Bools, Floats
from roomgaze.core.errors import InputError
from roomgaze.geometry.camera import Camera
from roomgaze.perception.vision.detector import Detections
from roomgaze.perception.vision.models import Models

MOMENT_GAP_S, MAX_MOMENTS = 0.6, 300
SLACKS_M = (0.14, 0.09, 0.05, 0.04)  # for matching heads between views, round by round
PLACE_M = 0.2  # of the heads in one cube of this size, only one counts
MIN_PLACES, MIN_SPREAD_M = 12, 0.3
# Most cameras are where they were to within this; that alone fixes the room's frame. A few may be anywhere.
USUAL_STEP = np.repeat([np.radians(0.3), 0.03], 3)
MAX_MEDIAN_MISS_M, MIN_MATCHED = 0.03, 0.4

Moment = Sequence[Detections]


def refine(cameras: Sequence[Camera], recordings: Sequence[Recording], models: Models) -> Calibration:
    """Adjust the cameras' extrinsics to the heads in the recordings. Lenses and delays stay as they are."""
    if len(cameras) < 2:
        raise InputError(
            "refining compares views, so it needs two or more cameras. For one, use: roomgaze calibrate walk"
        )
    spotters, share = [Spotter(camera, models) for camera in cameras], MAX_MOMENTS // len(recordings) + 1
    return refine_from(
        cameras, [each for recording in recordings for each in _moments(recording, spotters, share)]
    )


def refine_from(given: Sequence[Camera], moments: Sequence[Moment]) -> Calibration:
    first = Rig(np.array([each.rotation for each in given]), np.array([each.position_m for each in given]))
    cameras = list(given)
    steps: Floats = np.zeros((len(given), 6))
    for slack_m in SLACKS_M:
        rays, seen = _matched(cameras, moments, slack_m)
        steps, misses_m = _adjusted(first, steps, rays, seen)
        seen = without_strays(seen, misses_m, slack_m)
        rays, seen = rays[seen.any(axis=1)], seen[seen.any(axis=1)]
        _check_places(given, first.nudged(steps).meet(rays, seen + 1e-9)[0], seen)
        steps, misses_m = _adjusted(first, steps, rays, seen)
        poses = zip(given, *first.nudged(steps), strict=True)
        cameras = [replace(each, rotation=turn, translation_m=-turn @ place) for each, turn, place in poses]

    notes, points_m = [], first.nudged(steps).meet(rays, seen + 1e-9)[0]
    for camera, step, own, own_m in zip(cameras, steps, seen.T, misses_m.T, strict=True):
        error_m = np.median(own_m[own])
        if error_m > MAX_MEDIAN_MISS_M or own.sum() < MIN_MATCHED * camera.sees(points_m).sum():
            raise InputError(
                f'camera "{camera.name}" still disagrees with the others. It has moved too far, or its lens '
                "has changed. Use: roomgaze calibrate walk"
            )
        change = f"{np.degrees(np.linalg.norm(step[:3])):.1f}° and {100 * np.linalg.norm(step[3:]):.0f} cm"
        notes.append(f"moved by {change}; error {100 * error_m:.1f} cm on {own.sum()} heads")
    return Calibration(cameras, notes)


def _moments(recording: Recording, spotters: Sequence[Spotter], count: int) -> Iterator[Moment]:
    """Each camera's picture is the one that shows that moment, allowing for its delay."""
    every_s, found = max(MOMENT_GAP_S, recording.length_s / count), {}
    due_s = every_s / 2
    for _, _, frames in recording.ticks():
        for frame in frames:
            if frame.camera not in found and frame.time_s - recording.cameras[frame.camera].delay_s >= due_s:
                found[frame.camera] = spotters[frame.camera](frame.image)
        if len(found) == len(spotters):
            yield [found.pop(camera) for camera in range(len(spotters))]
            due_s += every_s


def _matched(cameras: Sequence[Camera], moments: Sequence[Moment], slack_m: float) -> tuple[Floats, Bools]:
    """Rays (heads, cameras, 3) in each camera's own frame, and which of them are real."""
    places: dict[tuple[float, ...], tuple[Floats, Bools]] = {}
    for moment in moments:
        views = zip(range(len(cameras)), cameras, moment, strict=True)
        guesses = Guesses.join(
            [Guesses.of_view(i, c, d.center_px, d.size_px, d.score, slack_m) for i, c, d in views]
        )
        for head_m, used in agreements(guesses):
            rays, seen = np.tile([0.0, 0, 1], (len(cameras), 1)), np.zeros(len(cameras), bool)
            for index, point_m in zip(guesses.camera[used], guesses.point_m[used], strict=True):
                sight_m = cameras[index].rotation @ (point_m - cameras[index].position_m)
                rays[index], seen[index] = sight_m / np.linalg.norm(sight_m), True
            place = tuple(np.rint(head_m / PLACE_M))
            if place not in places or seen.sum() > places[place][1].sum():
                places[place] = rays, seen
    if len(places) < MIN_PLACES:
        raise InputError(
            f"views agree on heads in {len(places)} places, and {MIN_PLACES} are needed. Record people who "
            "move about; or, if the cameras are far off, use: roomgaze calibrate walk"
        )
    return np.array([rays for rays, _ in places.values()]), np.array([seen for _, seen in places.values()])


def _adjusted(first: Rig, steps: Floats, rays: Floats, seen: Bools) -> tuple[Floats, Floats]:
    """The steps from the given poses, and each view's miss in metres."""
    distance_m = np.linalg.norm(first.nudged(steps).meet(rays, seen + 1e-9)[1], axis=2, keepdims=True)

    def misses_m(values: Floats) -> Floats:
        sights_m = first.nudged(values.reshape(-1, 6)).meet(rays, seen + 1e-9)[1]
        return np.asarray(misses(sights_m, rays) * distance_m)

    def residuals(values: Floats) -> Floats:
        unusual = values.reshape(-1, 6) / USUAL_STEP
        prior = unusual / (1 + np.square(unusual).sum(axis=1, keepdims=True)) ** 0.35
        return np.append(misses_m(values)[seen] / NOISE_M, prior)

    values = least_squares(residuals, steps.ravel(), loss="soft_l1", x_scale="jac", max_nfev=60, ftol=1e-4).x
    return values.reshape(-1, 6), np.linalg.norm(misses_m(values), axis=2)


def _check_places(cameras: Sequence[Camera], points_m: Floats, seen: Bools) -> None:
    for camera, own in zip(cameras, seen.T, strict=True):
        if own.sum() < MIN_PLACES or np.sqrt(np.linalg.eigvalsh(np.cov(points_m[own].T))[1]) < MIN_SPREAD_M:
            raise InputError(
                f'camera "{camera.name}" shares heads with the others in too few places. Record people who '
                "move all over its view; or, if it is far off, use: roomgaze calibrate walk"
            )
