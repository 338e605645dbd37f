import cv2
import numpy as np

from roomgaze import bundled
from roomgaze.capture.pictures import PicturePool


def test_memory_is_used_again_but_only_once_no_part_of_its_picture_is_held():
    video, pool = cv2.VideoCapture(str(bundled.DEMO / "cam1.mp4")), PicturePool()

    def picture():
        assert video.grab()
        return pool.retrieve(video)

    part = picture()[100:][:, 100:]
    part[:] = 7
    later = [(image := picture()).ctypes.data for _ in range(20)]
    assert np.all(part == 7)
    assert image.std() > 5
    assert len(set(later)) == 2
