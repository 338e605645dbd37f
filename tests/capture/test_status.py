import cv2
import numpy as np

from roomgaze.capture.status import is_black


def test_a_dark_sensors_noise_and_clock_are_black_but_a_dim_room_is_not():
    night = np.random.default_rng(0).integers(0, 18, (480, 640, 3), np.uint8)
    cv2.putText(
        night, "2026-01-01 23:59:59  Lounge", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2
    )
    assert is_black(night)
    night[200:400, 200:400] += 25  # the light of a TV on the sofa
    assert not is_black(night)
