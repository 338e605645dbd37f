from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze.calibration.pointing import PLACE_SIGMA_M, YAW_SIGMA_DEG, Pose, by_looking, by_standing
from roomgaze.core.errors import InputError
from roomgaze.core.people import People
from roomgaze.geometry.angles import bearing, direction, wrap

TV_M, LEFT_M, RIGHT_M = np.array([[0.0, 2.0, 1.1], [1.0, 1.0, 1.6], [1.0, 3.0, 1.6]])


def people(*heads):
    """Each is a place, a yaw and a pitch."""
    table = np.array([[*place_m, *angles] for place_m, *angles in heads], float).reshape(-1, 5)
    return People.of_heads(np.arange(len(table)), table[:, :3], table[:, 3], 0 * table[:, 3], table[:, 4])


def looking(place_m, at_m=TV_M, off_deg=0.0):
    line_m = at_m - place_m
    return Pose(np.array(place_m), bearing(line_m) + off_deg)


def test_two_looks_place_the_tv_under_the_camera():
    spot = by_looking([looking(LEFT_M), looking(RIGHT_M)])
    assert spot.position_m == pytest.approx(TV_M * (1, 1, 0), abs=0.06)
    assert abs(wrap(spot.facing_deg)) < 3
    assert by_looking([looking(each) for each in (LEFT_M, RIGHT_M, (0.1, 0.8, 1.6))]).error_m < spot.error_m


def test_someone_with_their_back_to_the_door_places_it_and_a_lone_camera_is_less_sure():
    samples = [people(((2.5, 2, 1.6), yaw_deg % 360, 0)) for yaw_deg in range(-5, 6)] + [people()]
    sure, vague = (by_standing(Pose.of(samples, corner_cameras(count))) for count in (4, 1))
    assert sure.position_m == pytest.approx((2.25, 2, 0))
    assert abs(wrap(sure.facing_deg)) < 0.1
    assert sure.error_m < 0.35 < 0.5 < vague.error_m


def test_a_lone_camera_costs_a_target_under_it_nothing_and_a_far_one_much():
    def error_m(camera_m):
        return by_looking(
            [replace(looking(each), lone_camera_m=camera_m) for each in (LEFT_M, RIGHT_M)]
        ).error_m

    assert error_m(TV_M) == pytest.approx(error_m(None))
    assert error_m(np.array([6, 0, 2.4])) > 1.5 * error_m(None)


def test_the_stated_error_covers_the_true_one():
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        places_m = TV_M + rng.uniform(0.8, 2, (2, 1)) * direction(rng.uniform(25, 65, 2) * (1, -1))
        poses = [
            looking(each, TV_M + rng.normal(0, PLACE_SIGMA_M, 3), rng.normal(0, YAW_SIGMA_DEG))
            for each in places_m
        ]
        with suppress(InputError):
            spot = by_looking(poses)
            covered.append(np.linalg.norm((spot.position_m - TV_M)[:2]) <= spot.error_m)
    assert len(covered) >= 65
    assert 0.9 <= np.mean(covered) < 1


@pytest.mark.parametrize(
    ("poses", "words"),
    [
        ([], "two places"),
        ([looking(LEFT_M), looking(LEFT_M + 0.2)], "a metre or more apart"),
        ([looking(LEFT_M, off_deg=90), looking(RIGHT_M, off_deg=-90)], "do not meet"),
        ([looking(LEFT_M), looking(RIGHT_M), looking((1.5, 2, 1.6), off_deg=80)], "do not meet"),
        ([looking((4, 1.5, 1.6)), looking((4, 2.5, 1.6))], "only to within"),
        ([looking(LEFT_M), looking(RIGHT_M, off_deg=np.nan)], "could not be read"),
    ],
)
def test_looks_that_place_nothing_are_refused(poses, words):
    with pytest.raises(InputError, match=words):
        by_looking(poses)


@pytest.mark.parametrize(
    ("samples", "words"),
    [
        ([], "No camera sees you"),
        ([people()] * 9, "No camera sees you"),
        ([people((LEFT_M, 0, 0), (RIGHT_M, 0, 0))] * 9, "Do this alone"),
        ([people((LEFT_M + step * np.array([0.15, 0, 0]), 0, 0)) for step in range(9)], "were moving"),
        ([people((LEFT_M, 15 * step, 0)) for step in range(9)], "Keep it still"),
        ([people((LEFT_M, np.nan, np.nan))] * 9, "could not be read"),
    ],
)
def test_a_pose_needs_one_person_who_keeps_still(samples, words):
    with pytest.raises(InputError, match=words):
        by_standing(Pose.of(samples, corner_cameras()))
