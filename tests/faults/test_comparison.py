"""Agreement and delays between cameras, from scripted heads with a single view's errors."""

import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze.perception.tracking.comparison import LAGS_S, Comparer, Comparison
from roomgaze.perception.tracking.consensus import Consensus
from roomgaze.perception.tracking.delays import Delays

SEATS_M = np.array([(1.5, 2.6, 1.2), (2.5, 1.2, 1.1), (3.6, 2.4, 1.3)])


def walker(time_s):
    return np.array([[2.5 + 1.3 * np.sin(0.7 * time_s), 2 + np.sin(0.5 * time_s + 1), 1.6]])


def watch(count, seconds, heads_m):
    """`heads_m(camera, time_s)` is where that camera puts heads. They are scanned in turn."""
    cameras, rng = corner_cameras(count), np.random.default_rng(0)
    comparer, consensus, delays = Comparer(cameras), Consensus(count), Delays(count)

    def seen(index, time_s):
        sights_m = heads_m(index, time_s) - cameras[index].position_m
        ranged_m = sights_m * rng.normal(1, 0.06, (len(sights_m), 1))
        return cameras[index].position_m + ranged_m + rng.normal(0, 0.02, sights_m.shape)

    for scan, time_s in enumerate(np.arange(0, seconds, 0.2)):
        index = scan % count
        for comparison in comparer.add_scan(index, time_s, seen(index, time_s), only_walkers=False):
            consensus.add(comparison)
            delays.add(comparison)
            consensus.judge()
            delays.judge()
    return consensus, delays


def through(shown, calibrated, heads_m):
    """Where heads seem to be, if one camera's picture is taken for another's."""
    shown, calibrated = corner_cameras()[shown], corner_cameras()[calibrated]
    return (heads_m @ shown.rotation.T + shown.translation_m - calibrated.translation_m) @ calibrated.rotation


@pytest.mark.parametrize(
    ("shows", "agreed", "contradicted"),
    [
        ([0, 1], [0, 1], []),
        ([0, 1, 2, 3], [0, 1, 2, 3], []),
        ([1, 0], [], [0, 1]),
        ([1, 0, 2, 3], [2, 3], [0, 1]),
        ([0, 1, 3], [0, 1], [2]),
    ],
)
def test_cameras_with_anothers_picture_are_outvoted_and_the_rest_agree(shows, agreed, contradicted):
    consensus, _ = watch(len(shows), 20, lambda index, _: through(shows[index], index, SEATS_M))
    assert np.flatnonzero(consensus.agreed).tolist() == agreed
    assert np.flatnonzero(consensus.contradicted).tolist() == contradicted


def test_two_cameras_that_are_put_right_are_trusted_again():
    consensus, _ = watch(2, 100, lambda index, time_s: through(index ^ (time_s < 20), index, SEATS_M))
    assert (consensus.agreed.all(), consensus.contradicted.any()) == (True, False)


def test_two_people_whom_furniture_hides_from_one_camera_each_prove_nothing():
    consensus, _ = watch(2, 60, lambda index, _: SEATS_M[[index]])
    assert not (consensus.agreed | consensus.contradicted).any()


@pytest.mark.parametrize(
    ("late_s", "usable"),
    [
        ([0, 0, 0, 0], [0, 1, 2, 3]),
        ([0, 0.3, 0, 0], [0, 1, 2, 3]),
        ([0, 1.5], [0]),
        ([0, 1.5, 0, 0], [0, 2, 3]),
        ([1, 0, 1, 1], [0, 2, 3]),
        ([0, 1.2, 0, 1.2], [0, 2]),
        ([0, 0.7, 1.5], [0]),
    ],
)
def test_a_walker_shows_each_delay_and_the_largest_group_in_step_is_used(late_s, usable):
    consensus, delays = watch(len(late_s), 30, lambda index, time_s: walker(time_s - late_s[index]))
    assert delays.delay_s == pytest.approx(late_s, abs=0.11)
    assert np.flatnonzero(delays.usable).tolist() == usable
    assert delays.correction_s[usable] == pytest.approx(np.take(late_s, usable) - late_s[usable[0]], abs=0.11)
    assert not consensus.contradicted.any()


def test_clocks_that_are_further_apart_than_any_lag_give_nothing_to_compare():
    comparer = Comparer(corner_cameras(2))
    for time_s in np.arange(0, 20, 0.2):
        comparer.add_scan(0, time_s + 2, SEATS_M, only_walkers=False)
        assert comparer.add_scan(1, time_s - 4, SEATS_M, only_walkers=True) == []


@pytest.mark.parametrize(("together_m", "late"), [(0, True), (6, False)])
def test_walkers_who_follow_each_other_do_not_make_a_camera_late_whose_crops_hold_them(together_m, late):
    delays, walkers = Delays(3), np.where(np.isclose(LAGS_S, 1.5), 3.0, 0)
    delays.add_in_step(np.full((3, 3), float(together_m)))
    for other in (1, 2):
        delays.add(Comparison((0, other), walkers, walkers, walkers, np.empty((0, 3))))
    delays.judge()
    assert delays.usable.tolist() == [not late, True, True]
