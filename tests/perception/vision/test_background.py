import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze.core.thumbnail import thumbnail
from roomgaze.perception.search import STIR_SHARE
from roomgaze.perception.vision.background import Background

BOX, NOBODY = np.array([100.0, 60, 160, 200]), np.empty((0, 4))
NONE = pytest.approx((0, 0), abs=0.01)  # noise passes 2.5 deviations now and then
ROOM = np.random.default_rng(0).integers(60, 200, (12, 16, 1)).repeat(20, 0).repeat(20, 1).repeat(3, 2)


def with_someone(room=ROOM, level=15):
    picture = room.copy()
    picture[60:200, 100:160] = level
    return picture


class Watcher:
    def __init__(self):
        self.background, self.time_s, self.rng = (
            Background(corner_cameras(1)[0]),
            0.0,
            np.random.default_rng(0),
        )

    def watch(self, seconds, picture, people=NOBODY):
        """Returns the shares of the box that are foreground, and that have moved."""
        for _ in range(round(5 * seconds)):
            self.time_s += 0.2
            shown = picture(self.time_s) if callable(picture) else picture
            noisy = (
                (shown + self.rng.integers(-6, 7, shown.shape[:2])[..., None]).clip(0, 255).astype(np.uint8)
            )
            self.background.update(self.time_s, thumbnail(noisy), people)
        return self.change(BOX)

    def change(self, box, *in_front):
        return tuple(
            self.background.change(np.array([box, *in_front]), ~np.eye(1 + len(in_front), dtype=bool))[0]
        )


@pytest.fixture
def watcher():
    (watcher := Watcher()).watch(2, ROOM)
    return watcher


def test_noise_and_a_change_of_gain_are_no_change(watcher):
    assert watcher.watch(1, ROOM) == NONE
    assert watcher.background.stir < STIR_SHARE
    assert watcher.watch(0.2, 0.8 * ROOM) == NONE


def test_someone_who_comes_and_sits_still_stays_foreground_until_they_go(watcher):
    assert min(watcher.watch(0.2, with_someone())) > 0.9
    assert watcher.watch(120, with_someone(), BOX[None]) == pytest.approx((1, 0), abs=0.1)
    assert watcher.watch(1, ROOM) == NONE


def test_what_is_left_lying_about_becomes_background(watcher):
    assert watcher.watch(20, with_someone())[0] < 0.05


def test_a_sleeper_stays_foreground_when_the_camera_changes_to_infrared(watcher):
    watcher.watch(5, with_someone(), BOX[None])
    assert watcher.watch(5, with_someone(260 - ROOM, 90), BOX[None])[0] > 0.9
    assert watcher.change([200.0, 0, 320, 240]) == NONE


def test_a_playing_screen_soon_stirs_nothing(watcher):
    def film(time_s):
        return with_someone(level=(20, 230, 90)[int(time_s) % 3])

    watcher.watch(30, film)
    assert max(max(watcher.watch(0.2, film)) for _ in range(15)) < 0.01


def test_change_in_someone_else_s_box_is_theirs(watcher):
    watcher.watch(0.2, with_someone())
    assert watcher.change(BOX + np.array([-40, 0, 40, 0]), BOX) == NONE
