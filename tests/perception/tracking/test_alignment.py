import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rigs import corner_cameras
from roomgaze.perception.tracking.alignment import Alignment

HEADS_M = np.array([(1.5, 2.6, 1.2), (2.5, 1.2, 1.2), (3.6, 2.4, 1.7)])


def watch(alignment, seconds, found_m, heads_m=HEADS_M, start_s=0):
    """The first camera finds heads there. Returns whether it then counts as moved."""
    rng = np.random.default_rng(0)
    for time_s in start_s + np.arange(0, seconds, 0.5):
        alignment.compare(time_s, 0, found_m + rng.normal(0, 0.02, found_m.shape), heads_m)
    return alignment.moved[0]


def knocked(degrees, axis=(0, 0, 1)):
    place_m = corner_cameras()[0].position_m
    return place_m + Rotation.from_rotvec(np.radians(degrees) * np.array(axis)).apply(HEADS_M - place_m)


@pytest.mark.parametrize("axis", [(0, 0, 1), (0.6, -0.8, 0)], ids=["sideways", "down"])
def test_a_knocked_camera_is_noticed_and_trusted_again_once_it_is_turned_back(axis):
    alignment = Alignment(corner_cameras())
    assert not watch(alignment, 60, HEADS_M)
    assert watch(alignment, 30, knocked(5, axis), start_s=60)
    assert not watch(alignment, 30, HEADS_M, start_s=90)


def test_a_calibration_that_is_a_little_off_is_no_knock():
    assert not watch(Alignment(corner_cameras()), 60, knocked(1))


def test_a_poster_beside_someone_hidden_is_no_knock():
    assert not watch(Alignment(corner_cameras()), 600, knocked(5)[:1], HEADS_M)


def test_of_two_cameras_neither_is_blamed():
    assert not watch(Alignment(corner_cameras(2)), 60, knocked(5))
