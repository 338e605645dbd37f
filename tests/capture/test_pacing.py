import numpy as np
import pytest

from roomgaze.capture.pacing import FramePacer


def test_a_quiet_room_is_given_fewer_pictures_until_something_stirs():
    pacer, last_s, given = FramePacer(), -1.0, []
    for tick, time_s in enumerate(np.arange(90) / 15):
        pacer.note(time_s, quiet=30 <= tick < 60)
        if pacer.wants_one_after(last_s):
            last_s = time_s + 0.03
            given.append(tick // 30)
    assert np.bincount(given).tolist() == [30, pytest.approx(10, abs=1), 30]
