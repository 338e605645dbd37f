import numpy as np
import pytest

from roomgaze.geometry.angles import wrap
from roomgaze.geometry.floor import Floor
from roomgaze.perception.tracking import MAX_PEOPLE
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.occlusion import hidden_by
from roomgaze.perception.tracking.tracker import Tracker

CAMERAS = np.array([[-3, -3, 2.4], [3, -3, 2.4], [3, 3, 2.4], [-3, 3, 2.4]])
CAPTURE_M = 0.13  # how far from its middle a crop still finds a head


class Room:
    """A tracker with ideal networks: a view reports whichever head is near its line of sight."""

    def __init__(self, fps=15):
        self.tracker, self.time_s, self.tick_s = Tracker(CAMERAS, Bounds()), 0.0, 1 / fps
        self.rng = np.random.default_rng(0)

    def play(
        self, seconds, heads, cameras=(1, 1, 1, 1), false_alarms=(), yaws_deg=(30, 30, 30, 30), sigma_deg=12
    ):
        """`heads` lists places, or does so for the time since the call. Returns each tick's people."""
        history = []
        facing = np.exp(-0.5 * (wrap(np.arange(360) - np.array(yaws_deg)[:, None]) / sigma_deg) ** 2)
        for tick in range(round(seconds / self.tick_s)):
            now = np.array(heads(tick * self.tick_s) if callable(heads) else heads, float).reshape(-1, 3)
            self.time_s += self.tick_s
            self.tracker.predict(self.tick_s)
            if tick % 6 == 0 and sum(cameras) >= 2:
                found = np.concatenate([now, np.reshape(false_alarms, (-1, 3))])
                known = np.linalg.norm(found[:, None] - self.tracker.held.position_m, axis=2) < 0.2
                self.tracker.add(found[~known.any(axis=1)])
            looked = self.tracker.unhidden()
            is_head, seen = self.answers(now)
            self.tracker.update(
                self.time_s,
                np.zeros(4),
                looked,
                is_head * looked * cameras,
                seen - self.tracker.tracks.position_m[:, None],
                np.tile(facing, (len(looked), 1, 1)),
            )
            self.tracker.prune(self.time_s, self.tick_s)
            tracks = self.tracker.tracks
            history.append(
                {int(i): at.copy() for i, at in zip(tracks.person, tracks.position_m, strict=True) if i}
            )
        return history

    def answers(self, heads):
        guessed = self.tracker.tracks.position_m
        is_head, seen = np.zeros((len(guessed), 4)), np.repeat(guessed[:, None], 4, axis=1)
        for track, camera in np.ndindex(is_head.shape if len(heads) else (0, 0)):
            rays = (heads - CAMERAS[camera]) / np.linalg.norm(heads - CAMERAS[camera], axis=1, keepdims=True)
            points = CAMERAS[camera] + rays * np.linalg.norm(guessed[track] - CAMERAS[camera])
            off = np.linalg.norm(points - guessed[track], axis=1)
            if off.min() < CAPTURE_M:
                is_head[track, camera] = 0.98
                seen[track, camera] = points[off.argmin()] + self.rng.normal(0, 0.01, 3)
        return is_head, seen


SITTER = [(0.5, 0.2, 1.2)]


def test_someone_who_sits_still_is_found_at_once_and_never_lost():
    history = Room().play(30, SITTER)
    assert all(list(people) == [1] for people in history[8:])
    assert history[-1][1] == pytest.approx(SITTER[0], abs=0.03)


def test_someone_who_vanishes_is_gone_in_two_seconds_and_returns_as_a_stranger():
    room = Room()
    room.play(2, SITTER)
    assert room.play(2, [])[-1] == {}
    assert list(room.play(1, SITTER)[-1]) == [2]


def test_a_second_out_of_all_sight_keeps_the_id():
    room = Room()
    room.play(2, SITTER)
    room.play(0.8, [])
    assert list(room.play(1, [(1.3, 0.2, 1.2)])[-1]) == [1]


def test_one_camera_holds_a_person_for_a_while_but_not_for_ever():
    room = Room()
    room.play(2, SITTER)
    assert list(room.play(6, SITTER, cameras=(1, 0, 0, 0))[-1]) == [1]
    assert room.play(10, SITTER, cameras=(1, 0, 0, 0))[-1] == {}


@pytest.mark.parametrize("fps", [15, 7.5])
def test_people_who_pass_each_other_keep_their_ids(fps):
    history = Room(fps).play(5, lambda t: [(-2 + 0.8 * t, 0.2, 1.7), (2 - 0.8 * t, -0.2, 1.7)])
    assert all(sorted(people) == [1, 2] for people in history[round(1.5 * fps) :])
    assert history[-1][1][1] == pytest.approx(0.2, abs=0.08)


def test_a_false_alarm_never_becomes_a_person():
    assert not any(Room().play(5, [], false_alarms=[(1, 1, 1.5)]))


@pytest.mark.parametrize(
    ("views", "people"),
    [
        ({"yaws_deg": (225, 315, 45, 135)}, 0),
        ({"yaws_deg": (225, 270, 0, 0), "cameras": (1, 1, 0, 0)}, 0),
        ({"sigma_deg": 70}, 0),
        ({"yaws_deg": (30, 40, 25, 210)}, 1),
        ({"yaws_deg": (225, 0, 270, 0), "cameras": (1, 0, 1, 0)}, 1),
    ],
    ids=[
        "faces every camera",
        "a poster",
        "faces no way",
        "one view is flipped",
        "a face and a misread back",
    ],
)
def test_a_head_must_face_one_way_to_be_a_person(views, people):
    assert len(Room().play(10, SITTER, **views)[-1]) == people


def test_a_fluke_is_soon_disproven_but_a_person_in_a_hard_pose_is_not():
    for seconds, people in [(0.6, 0), (5, 1)]:
        room = Room()
        assert list(room.play(seconds, SITTER)[-1]) == [1]
        assert len(room.play(60, SITTER, sigma_deg=70)[-1]) == people


@pytest.mark.parametrize(("sigma_deg", "people"), [(12, 2), (24, 1)])
def test_what_is_in_a_lap_must_be_clearly_a_head(sigma_deg, people):
    room = Room()
    room.play(3, SITTER)
    assert len(room.play(5, [*SITTER, (0.85, 0.2, 0.85)], sigma_deg=sigma_deg)[-1]) == people


def test_a_ghost_where_the_lines_to_two_people_cross_never_becomes_a_person():
    ghost = np.array([0.0, -1.0, 1.8])
    heads = [CAMERAS[i] + 1.4 * (ghost - CAMERAS[i]) for i in (0, 1)]
    history = Room().play(5, heads, false_alarms=[ghost])
    assert max(map(len, history)) == len(history[-1]) == 2


def test_no_more_people_than_the_limit():
    crowd = [(x, y, 1.5) for x in np.linspace(-2, 2, 5) for y in np.linspace(-1.7, 1.5, 4)]
    assert max(map(len, Room().play(2, crowd))) == MAX_PEOPLE


@pytest.mark.parametrize(
    ("other", "hides"),
    [
        ((-1, 0, 1.5), True),
        ((-1, 0, 2.0), True),
        ((-1, 0, 1.1), False),
        ((-1, 0.4, 1.5), False),
        ((1, 0, 1.1), False),
    ],
    ids=["head in front", "trunk in front", "below the line", "beside the line", "behind"],
)
def test_who_hides_a_head(other, hides):
    assert hidden_by(np.array([(0, 0, 1.2), other]), np.array([[-4, 0, 2.4]]))[0, 1, 0] == hides


def test_nobody_comes_into_being_on_a_wall_but_someone_may_lean_on_it():
    room, wall = Room(), [(1.95, 0.0, 1.6)]
    room.tracker.bounds = Bounds(Floor(np.array([[-2, -2], [2, -2], [2, 2], [-2, 2]])))
    assert not any(room.play(3, wall))
    room.play(3, [])
    assert list(room.play(6, lambda time_s: [(min(0.5 * time_s, 1.95), 0.0, 1.6)])[-1]) == [1]


@pytest.mark.parametrize(("cameras", "people"), [((0, 1, 1, 0), 0), ((1, 1, 1, 0), 1)])
def test_a_head_before_a_screen_needs_a_view_with_no_screen_behind_it(cameras, people):
    room = Room()
    room.tracker.bounds = Bounds(screens_m=[np.array([[-2, -1, 1], [-2, 1, 1], [-2, 1, 2], [-2, -1, 2]])])
    assert len(room.play(4, [(-1.4, 0.0, 1.6)], cameras)[-1]) == people
