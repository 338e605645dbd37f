import numpy as np
import pytest

from ideal import CAMERAS_M, IdealRoom
from roomgaze.geometry.floor import Floor
from roomgaze.perception.tracking import MAX_PEOPLE
from roomgaze.perception.tracking.bounds import Bounds
from roomgaze.perception.tracking.duplicates import doubled
from roomgaze.perception.tracking.occlusion import Sights, hidden_by
from roomgaze.perception.tracking.tracks import LiveTracks

SITTER = [(0.5, 0.2, 1.2)]
SQUARE = np.array([[-2.0, -2], [2, -2], [2, 2], [-2, 2]])
SCREEN = np.array([[1, -0.6, 1.0], [1, 0.6, 1.0], [1, 0.6, 1.7], [1, -0.6, 1.7]])
any_rig = pytest.mark.parametrize("cameras", [1, 2, 4])


@any_rig
def test_someone_who_sat_still_before_the_hub_started_is_found_at_once_and_never_lost(cameras):
    history = IdealRoom(cameras).play(60, SITTER, changed=0.0)
    assert all(list(people) == [1] for people in history[15:])


@pytest.mark.parametrize("head", [*SITTER, (1.5, 1.0, 1.65)])
def test_a_still_person_does_not_slide_along_one_camera_s_ray(head):
    history = IdealRoom(cameras=1).play(30, [head])
    assert max(np.linalg.norm(people[1] - head) for people in history[15:]) < 0.35


@any_rig
def test_someone_who_vanishes_is_gone_in_two_seconds_and_returns_as_a_stranger(cameras):
    room = IdealRoom(cameras)
    room.play(60, SITTER)
    assert room.play(2, [])[-1] == {}
    assert list(room.play(1, SITTER)[-1]) == [2]


@any_rig
def test_a_moment_unseen_keeps_the_id(cameras):
    room = IdealRoom(cameras)
    room.play(2, SITTER)
    room.play(0.4, [])
    assert list(room.play(1, [(0.7, 0.2, 1.2)])[-1]) == [1]


def test_one_camera_holds_a_person_whom_furniture_hides_from_the_others():
    room = IdealRoom()
    room.play(2, SITTER)
    assert all(list(people) == [1] for people in room.play(60, SITTER, blind=(1, 2, 3)))


@pytest.mark.parametrize("blind", [(), (1, 2, 3)], ids=["four views", "one view"])
@pytest.mark.parametrize("step", [(0.8, 0), (0, -0.8), (-0.75, 0.28)])
def test_a_newcomer_beside_someone_does_not_take_their_id(blind, step):
    room, newcomer = IdealRoom(), np.add(SITTER[0], (*step, 0))
    room.play(6, SITTER, blind=blind)
    people = room.play(3, [*SITTER, newcomer], blind=blind)[-1]
    assert list(people) == [1, 2]
    assert people[1] == pytest.approx(SITTER[0], abs=0.3)


@any_rig
def test_someone_seated_beside_a_standing_person_is_reported(cameras):
    room, standing = IdealRoom(cameras), [(0.0, 0.0, 1.7)]
    room.play(3, standing)
    assert len(room.play(3, [*standing, (0.3, -0.3, 1.15)])[-1]) == 2


@any_rig
def test_someone_who_lies_down_with_their_face_hidden_keeps_their_id(cameras):
    room = IdealRoom(cameras)
    room.play(2, [(0, 0, 1.6)])
    history = room.play(30, lambda t: [(min(t, 0.8), 0, max(1.6 - 1.2 * t, 0.3))], faceless=True, logit=0.5)
    assert all(list(people) == [1] for people in history)


def test_a_still_sitter_stays_while_the_detector_overlooks_them():
    room = IdealRoom(cameras=1)
    room.play(2, SITTER)
    assert all(list(people) == [1] for people in room.play(60, SITTER, overlooked=True))


def test_a_person_stays_while_someone_stands_in_the_only_camera_s_way():
    room = IdealRoom(cameras=1)
    room.play(2, SITTER)
    in_front = CAMERAS_M[0] + 0.75 * (SITTER[0] - CAMERAS_M[0])
    history = room.play(5, lambda t: [*SITTER, in_front + np.array([1, -1, 0]) * max(1.4 - 0.7 * t, 0)])
    assert 1 in history[-1]


@any_rig
@pytest.mark.parametrize("fps", [15, 7.5])
def test_people_who_pass_each_other_keep_their_ids(cameras, fps):
    history = IdealRoom(cameras, fps).play(5, lambda t: [(-2 + 0.8 * t, 0.3, 1.6), (2 - 0.8 * t, -0.3, 1.6)])
    assert all(sorted(people) == [1, 2] for people in history[round(1.5 * fps) :])
    assert np.sign(history[-1][1][0]) == -np.sign(history[round(1.5 * fps)][1][0])


@any_rig
def test_faint_clutter_that_never_changes_does_not_become_a_person_however_long_it_is_watched(cameras):
    assert not any(IdealRoom(cameras).play(60, SITTER, logit=-1.0, changed=0.0, faceless=True))


def test_a_thing_that_faces_every_camera_scores_lower_than_a_head():
    scores = []
    for yaws_deg in (30, (225, 315, 45, 135)):
        (room := IdealRoom()).play(3, SITTER, yaws_deg=yaws_deg)
        scores.append(room.tracker.tracks.log_odds[0])
    assert scores[0] > scores[1] + 0.5


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("cameras", [2, 4])
def test_a_group_of_one_height_gives_each_person_once_and_no_ghost_where_their_rays_cross(cameras, seed):
    rng = np.random.default_rng(seed)
    places = rng.permutation(np.mgrid[-1.2:1.3:0.8, -1.2:1.3:0.8].reshape(2, -1).T)[:5]
    heads = np.column_stack([places, np.full(5, 1.62)]) + rng.normal(0, (0.08, 0.08, 0.03), (5, 3))
    visible = heads[(~hidden_by(heads, CAMERAS_M[:cameras]).any(axis=1)).any(axis=1)]
    found = np.array(list(IdealRoom(cameras).play(3, heads)[-1].values()))
    assert len(found) == len(visible)
    assert np.linalg.norm(found[:, None] - visible, axis=2).min(axis=0).max() < 0.35


def test_no_more_people_than_the_limit():
    crowd = [(x, y, 1.5) for x in np.linspace(-2, 2, 5) for y in np.linspace(-1.7, 1.5, 4)]
    assert max(map(len, IdealRoom().play(3, crowd))) == MAX_PEOPLE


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


@pytest.mark.parametrize(
    ("bounds", "x", "count"),
    [
        (Bounds(Floor(SQUARE)), 1.95, 1),
        (Bounds(Floor(SQUARE / 2)), 1.3, 0),
        (Bounds(Floor(ignored_m=(SQUARE,))), 0.8, 0),
        (Bounds(screens_m=[SCREEN]), 1.0, 0),
        (Bounds(screens_m=[SCREEN]), 0.7, 1),
    ],
    ids=["against the wall", "in a mirror", "ignored", "on the screen", "before the screen"],
)
def test_where_people_count(bounds, x, count):
    assert len(IdealRoom(bounds=bounds).play(3, [(x, 0, 1.5)])[-1]) == count


def test_of_two_people_on_one_head_one_stays():
    tracks = LiveTracks.at(np.array([[0, 0, 1.2], [0.1, 0, 1.2]]), np.tile(np.eye(3) / 100, (2, 1, 1)), 0, 4)
    tracks.person[:], tracks.log_odds[:], tracks.votes[:, 0], tracks.detected[1, 0] = (
        (1, 2),
        (1, 3),
        0.9,
        True,
    )
    assert doubled(tracks, Sights(tracks.position_m, CAMERAS_M).overlapping).tolist() == [False, True]
