import math
from itertools import islice

import cv2
import numpy as np
import pytest

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.core.frame import Frame
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.camera import rolled
from roomgaze.perception.vision.detector import Detector
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.rescan import SWEEP_S, Rescanner


@pytest.fixture(scope="module")
def pictures():
    """The demo's first camera, a second apart, as the fourth person walks in."""
    return [frames[0].image for _, _, frames in islice(Recording(bundled.DEMO).ticks(), 0, 91, 15)]


@pytest.fixture
def camera():
    return Recording(bundled.DEMO).cameras[0]


def scan(scanner, image, time_s=0.0, most_px=math.inf):
    windows = scanner.start(Frame(0, image, time_s), most_px)
    for window in windows:
        scanner.run(window)
    return scanner.finish(), [window.area_px for window in windows]


@pytest.mark.parametrize("most_px", [math.inf, 40_000])
@pytest.mark.parametrize("upside_down", [False, True])
def test_windows_find_whom_a_whole_scan_finds_and_leave_nobody_behind(pictures, camera, most_px, upside_down):
    camera, network = rolled(camera, 180 * upside_down), Models.load().detect
    scanner, work_px = Rescanner(network, camera), []
    truth = read_tracks(bundled.DEMO / "truth.csv")
    for time_s, image in enumerate(pictures):
        image = cv2.rotate(image, cv2.ROTATE_180) if upside_down else image
        kept, areas_px = scan(scanner, image, time_s, most_px if time_s else math.inf)
        whole = Detector(network, camera).people(image)
        true_px = camera.project(truth.position_m[truth.frame == 15 * time_s])
        expected, found = (np.linalg.norm(each.head_px[:, None] - true_px, axis=2) for each in (whole, kept))
        assert (found.min(axis=0) < 8)[expected.min(axis=0) < 4].all()
        assert found[kept.body_logit > 1].min(axis=1).max() < 40  # a body's length is over 100 px
        assert not time_s or max(areas_px, default=0) < 1.5 * most_px
        work_px.append(sum(areas_px))
    assert np.mean(work_px[1:]) < 0.6 * work_px[0]


def test_someone_who_comes_into_a_hazy_picture_is_found(pictures, camera):
    before, after = ((0.12 * image + 106).astype(np.uint8) for image in (pictures[0], pictures[4]))
    scanner = Rescanner(Models.load().detect, camera)
    truth = read_tracks(bundled.DEMO / "truth.csv")
    true_px = camera.project(truth.position_m[truth.frame == 60])
    misses_px = [
        np.linalg.norm(scan(scanner, image)[0].head_px[:, None] - true_px, axis=2).min(axis=0).max()
        for image in (before, after)
    ]
    assert misses_px[0] > 20 > 8 > misses_px[1]


def test_noise_and_gain_cost_nothing_until_the_sweep(pictures, camera):
    scanner, rng = Rescanner(Models.load().detect, camera), np.random.default_rng(0)
    first, whole_px = scan(scanner, pictures[0])
    dimmer = (0.9 * pictures[0] + rng.normal(0, 4, pictures[0].shape)).clip(0, 255).astype(np.uint8)
    again, areas_px = scan(scanner, dimmer, 1.0)
    assert areas_px == []
    assert np.array_equal(again.head_px, first.head_px)
    assert 0 < sum(scan(scanner, dimmer, SWEEP_S + 1)[1]) < sum(whole_px)
