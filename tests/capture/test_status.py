"""Each camera's judgement, on the demo's pictures and with time as an argument."""

import functools
import subprocess

import cv2
import numpy as np
import pytest

from rigs import pattern
from roomgaze import bundled
from roomgaze.capture.fingerprint import fingerprint_of
from roomgaze.capture.status import CameraStatus
from roomgaze.capture.view_watch import ViewWatch
from roomgaze.core.frame import Frame
from roomgaze.core.thumbnail import thumbnail
from testbed.running import transcode
from testbed.servers import program

NOISE = np.random.default_rng(0).normal(size=(7, 480, 640, 1)).astype(np.float32)


@functools.cache
def view(camera=0):
    return cv2.VideoCapture(str(bundled.DEMO / f"cam{camera + 1}.mp4")).read()[1]


def sensed(light, sigma=2.0):
    """A picture for each of the patterns of noise."""
    return [(light + sigma * noise).clip(0, 255).astype(np.uint8) for noise in NOISE]


def written(picture, text, place, size):
    return cv2.putText(picture.copy(), text, place, cv2.FONT_HERSHEY_SIMPLEX, size, (255, 255, 255), 2)


def card(colour):
    return np.full((480, 640, 3), colour, np.uint8)


def knocked(picture, right_px=0, down_px=0, roll_deg=0):
    affine = cv2.getRotationMatrix2D((320, 240), roll_deg, 1) + np.array([[0, 0, right_px], [0, 0, down_px]])
    return cv2.warpAffine(picture, affine, (640, 480), borderMode=cv2.BORDER_REFLECT)


def by_night(picture):
    """In infrared, from one side."""
    grey = picture @ (0.1, 0.1, 0.8) * 0.4 * np.linspace(0.2, 1, 640)
    return np.dstack([grey] * 3)


def rearranged(picture):
    picture = picture.copy()
    picture[200:440, 140:500] = np.roll(picture, 40, axis=1)[200:440, 140:500]
    return picture


class Watched:
    """The first of three cameras, at 2 fps."""

    def __init__(self, known=True):
        self.views = ViewWatch({i: fingerprint_of(thumbnail(view(i))) for i in range(3 * known)})
        self.status, self.time_s = CameraStatus(["cam1", "cam2", "cam3"], self.views), 0.0

    def play(self, seconds, pictures, fps=2):
        """Loop them. Returns for how long they were believed, and the problems at the end."""
        believed = 0
        for number in range(round(seconds * fps)):
            self.time_s += 1 / fps
            frame = Frame(0, pictures[number % len(pictures)], self.time_s)
            believed += len(self.status.admit(self.time_s, [frame]))
        return believed / fps, [problem.code for problem in self.status.problems()]


BLANKS = {
    "black, with a clock": lambda: sensed(written(card(8), "2026-01-01 23:59:59  Lounge", (10, 30), 1)),
    "a dark sensor's noise": lambda: sensed(card(10), 7),
    "noise at full gain": lambda: sensed(card(60), 20),
    "a grey card": lambda: [card(48)],
    "a blue card with words": lambda: [written(card((255, 0, 0)), "NO SIGNAL", (150, 250), 2)],
    "a cloth over the lens": lambda: sensed(cv2.resize(cv2.blur(view()[::8, ::8], (41, 41)), (640, 480))),
}


@pytest.mark.parametrize("blank", BLANKS)
def test_a_picture_that_shows_nothing_is_withheld_and_named(blank):
    camera = Watched(known=False)
    assert camera.play(3, BLANKS[blank]()) == (0, ["camera_black"])
    assert camera.status.usable == set()
    assert camera.play(1, sensed(view())) == (1, [])


@pytest.mark.parametrize("blank", BLANKS)
def test_so_is_the_very_first_one_at_15_fps(blank):
    camera = Watched()
    assert camera.play(0.2, sensed(view()), fps=15) == (0.2, [])
    assert camera.play(0.2, BLANKS[blank](), fps=15) == (0, [])
    assert camera.play(0.2, sensed(view()), fps=15) == (0.2, [])


def test_a_dim_room_counts_even_if_only_a_tv_lights_the_sofa():
    assert Watched().play(3, sensed(view() / 7 + 4, 3)) == (3, [])
    night = card(9)
    night[200:400, 200:400] += 25
    assert Watched(known=False).play(3, sensed(night, 5)) == (3, [])


def test_a_repeated_picture_is_named_within_30_s_even_under_a_ticking_clock():
    camera, held = Watched(), [written(view(), f"12:00:{second:02}", (10, 30), 1) for second in range(10)]
    assert camera.play(30, held) == (pytest.approx(25, abs=1), ["camera_frozen"])
    assert camera.play(7, sensed(view()))[1] == []


@pytest.mark.parametrize("every", [1, 3], ids=["all", "as few as a quiet room gets"])
def test_so_is_one_that_a_restreamer_encodes_again_and_again(tmp_path, every):
    cv2.imwrite(str(tmp_path / "held.png"), cv2.resize(view(), (320, 240)))
    encode = "-v error -loop 1 -framerate 10 -i held.png -t 40 -c:v libx264 -preset veryfast -g 20 held.mp4"
    subprocess.run([program("ffmpeg"), *encode.split()], cwd=tmp_path, check=True)
    video = cv2.VideoCapture(str(tmp_path / "held.mp4"))
    assert Watched().play(40, [video.read()[1] for _ in range(400)][::every], fps=10 / every)[1] == [
        "camera_frozen"
    ]


def test_so_is_one_whose_encoder_starts_afresh_every_10_s(tmp_path):
    hold = "trim=end_frame=1,tpad=stop_mode=clone:stop_duration=10"
    held = transcode(bundled.DEMO / "cam1.mp4", tmp_path / "held.mp4", "-t", "10", "-vf", hold)
    video = cv2.VideoCapture(str(held))
    assert Watched().play(32, [video.read()[1] for _ in range(150)], fps=15)[1] == ["camera_frozen"]


def test_a_still_room_whose_pictures_differ_only_in_each_key_frame_is_not_frozen():
    key_frames = sensed(view(), 1.0)
    assert Watched().play(80, [picture for picture in key_frames for _ in range(40)]) == (80, [])


CHANGES = {
    "swapped": (lambda: view(1), "camera_swapped"),
    "swapped with the opposite corner, which looks alike": (lambda: view(2), "camera_swapped"),
    "in another room": (lambda: 100 + 4 * pattern((640, 480)), "camera_moved"),
    "upside down": (lambda: view()[::-1, ::-1], "camera_moved"),
    "mirrored": (lambda: view()[:, ::-1], "camera_moved"),
    "panned by 1.5°": (lambda: knocked(view(), 12), "camera_moved"),
    "tilted by night": (lambda: by_night(knocked(view(), 0, 30)), "camera_moved"),
    "rolled": (lambda: knocked(view(), roll_deg=4), "camera_moved"),
    "cropped and stretched": (lambda: cv2.resize(view()[60:420], (640, 480)), "camera_shape"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_another_view_is_withheld_at_once_named_in_10_s_and_used_again_once_it_is_back(change):
    (picture, code), camera = CHANGES[change], Watched()
    assert camera.play(1, sensed(view())) == (1, [])
    assert camera.play(10, sensed(picture())) == (0, [code])
    assert camera.play(1, sensed(view())) == (1, [])


@pytest.mark.parametrize(
    "change",
    [
        by_night,
        rearranged,
        lambda picture: by_night(rearranged(picture)),
        lambda picture: knocked(picture, 3),
    ],
)
def test_night_moved_furniture_and_a_tremor_raise_no_alarm(change):
    assert Watched().play(12, sensed(change(view()))) == (12, [])


@pytest.mark.parametrize("size", [(320, 480), (704, 576), (1280, 960)])
def test_the_same_view_at_another_size_is_the_same_view(size):
    assert Watched().play(2, [cv2.resize(view(), size)]) == (2, [])


def test_a_camera_with_no_fingerprint_is_held_to_its_first_steady_view():
    camera = Watched(known=False)
    assert camera.play(1, sensed(view(1))) == (1, [])  # as it starts up
    assert camera.play(7, sensed(view())) == (7, [])
    assert camera.play(10, sensed(knocked(view(), 30))) == (0, ["camera_moved"])
    assert camera.views.confirmed == {}
    camera.views.confirm([0, 1])
    assert camera.views.confirmed.keys() == {0}


def test_a_first_view_that_people_contradict_is_not_held_against_the_right_one():
    camera = Watched(known=False)
    camera.play(7, sensed(knocked(view(), 30)))
    camera.views.doubt([0])
    assert camera.play(2, sensed(view())) == (2, [])


def test_a_picture_a_second_is_too_few_once_anything_moves():
    camera = Watched()
    assert camera.play(5, sensed(view()), fps=1) == (5, [])
    moving = sensed(view())[:1] + sensed(rearranged(view()))
    assert camera.play(8, moving, fps=1) == (1, ["camera_rate"])
    assert camera.play(4, moving, fps=2) == (4, [])
