import numpy as np
import pytest

from roomgaze.core.rate import Throttle


@pytest.mark.parametrize(("input_hz", "admitted"), [(6, 60), (15, 150), (25, 150), (29.97, 150), (60, 150)])
def test_rounded_time_stamps_are_thinned_to_15_a_second(input_hz, admitted):
    throttle = Throttle()
    times_s = [round(1000.02 + frame / input_hz, 2) for frame in range(int(10 * input_hz))]
    assert sum(map(throttle.admits, times_s)) == admitted


def test_a_jittery_input_just_under_the_rate_loses_next_to_nothing():
    times_s = np.arange(900) / 14.9 + np.random.default_rng(0).uniform(-0.01, 0.01, 900)
    assert sum(map(Throttle().admits, times_s)) >= 898
