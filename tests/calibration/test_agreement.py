import numpy as np
import pytest

from roomgaze.calibration.agreement import Guesses, agreements
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze_tools.simulate.optics import aimed_camera

CAMERAS = [
    aimed_camera("cam", np.array([x, y, 1.9]), np.array([0, 0, 1.4]), 420)
    for x, y in [(-3, -3), (3, -3), (3, 3), (-3, 3)]
]


def agreed_heads(seen):
    return np.array([head_m for head_m, _ in agreements(seen)])


def guesses(heads, cameras=range(4), size=1.0):
    heads, views = np.array(heads, float), []
    for index in cameras:
        camera = CAMERAS[index]
        size_px = size * 420 * HEAD_SIZE_M / np.linalg.norm(heads - camera.position_m, axis=1)
        views.append(Guesses.of_view(index, camera, camera.project(heads), size_px, np.full(len(heads), 0.9)))
    return Guesses.join(views)


@pytest.mark.parametrize("seed", range(20))
def test_a_crowd_at_the_cameras_height_gives_each_head_once_and_no_ghost(seed):
    rng = np.random.default_rng(seed)
    places = rng.permutation(np.mgrid[-1.2:1.3:0.8, -1.2:1.3:0.8].reshape(2, -1).T)[:8]
    heads = np.column_stack([places, np.full(8, 1.7)]) + rng.normal(0, 0.07, (8, 3))
    found = agreed_heads(guesses(heads))
    assert len(found) == 8
    assert np.linalg.norm(found[:, None] - heads, axis=2).min(axis=0).max() < 0.1


@pytest.mark.parametrize(
    ("seen", "count"),
    [
        (guesses([(0.5, 0, 1.2)], [0, 1]), 1),
        (guesses([(0.5, 0, 1.2)], [0]), 0),
        (guesses([(0.5, 0, 1.2)], size=0.4), 0),
        (guesses([(0.5, 0, 1.2)], size=2.2), 0),
        (guesses([(0.5, 0, 0.05)]), 0),
        (guesses(np.empty((0, 3))), 0),
    ],
    ids=["two views", "one view", "a doll", "a poster", "on the floor", "nothing"],
)
def test_what_counts_as_a_head(seen, count):
    assert len(agreed_heads(seen)) == count
