"""The shipped networks on rendered test avatars, through unusual rigs."""

from dataclasses import replace
from itertools import islice, takewhile

import cv2
import numpy as np
import pytest

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.core.frame import Frame
from roomgaze.core.people import POSTURES
from roomgaze.geometry.angles import direction, wrap
from roomgaze.perception import Perception
from roomgaze.perception.reader import LIVELY_VIEWS
from roomgaze.perception.search import SLICE_PX
from roomgaze.perception.vision.detector import Detector
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import CropNetwork
from roomgaze_tools.evaluate.inputs import load_trial
from roomgaze_tools.simulate import furniture
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.body import Body, Posture
from roomgaze_tools.simulate.homes import plan_nap
from roomgaze_tools.simulate.lounge import Lounge
from roomgaze_tools.simulate.optics import aimed_camera
from roomgaze_tools.simulate.recording import write_recording
from roomgaze_tools.simulate.renderer import Canvas, Lighting

LIGHTING = Lighting.random(np.random.default_rng(0), 0.2)
ROOM = [furniture.Spot().put((0, 0, 1.6), (9, 9, 3.2), (0.8, 0.85, 0.85))]


def ring(count, spacing_deg=None, focal_px=420, rolls=(0,), **lens):
    places = 3.6 * direction(45 + np.arange(count) * (spacing_deg or 360 / count)) + (0, 0, 2.5)
    return [
        aimed_camera(
            f"cam{i}", place, np.array([0, 0, 1.3]), focal_px, roll_deg=rolls[i % len(rolls)], **lens
        )
        for i, place in enumerate(places)
    ]


def crowd(data, count):
    rng, avatars = np.random.default_rng(count), load_avatars(data, "test")
    places = (
        np.array([(0.7, 0.1), (-0.5, 0.6), (-0.2, -0.7)])
        if count == 3
        else np.mgrid[-1.3:1.4:0.85, -0.9:1:0.9].reshape(2, -1).T
    )
    yaws = rng.uniform(0, 360, count)
    return [
        Body(avatars[i], Posture(tuple(place), yaw + 20, yaw))
        for i, place, yaw in zip(rng.permutation(len(avatars)), places, yaws, strict=False)
    ]


def picture(canvas, camera, bodies):
    pieces = [piece for body in bodies for piece in body.pieces()]
    for posture in (body.posture for body in bodies if body.posture.seated):
        pieces += furniture.chair(furniture.Spot(*posture.place_m, posture.body_yaw_deg), (0.3, 0.3, 0.5))
    return canvas.render(pieces, LIGHTING, camera, ROOM)[..., :3].copy()


def assert_seen(people, bodies, within_m=0.08):
    assert len(people) == len(bodies)
    apart = np.linalg.norm(people.position_m[:, None] - [body.head_m for body in bodies], axis=2)
    assert apart.min(axis=0).max() < within_m
    assert (
        np.abs(wrap(people.yaw_deg[apart.argmin(axis=0)] - [body.posture.yaw_deg for body in bodies])).mean()
        < 10
    )


@pytest.mark.parametrize(
    ("cameras", "count", "zoom"),
    [
        (ring(2, spacing_deg=250), 3, 1),  # with two, one must see each face: see the model card
        (ring(8), 12, 1),
        (ring(4, rolls=(90, 180, 270, 35), barrel=0.25), 3, 1),
        (ring(4, focal_px=380, model="fisheye"), 3, 1),
        (ring(3, focal_px=1200, size_px=(1920, 1080)), 3, 1),
        (ring(3), 3, 2),
    ],
    ids=["two cameras", "eight cameras, twelve people", "rolled", "fisheye", "1080p", "rescaled stream"],
)
def test_everyone_is_found_and_oriented(data, cameras, count, zoom):
    bodies, perception = crowd(data, count), Perception(cameras, Models.load())
    images = [
        cv2.resize(picture(Canvas(camera), camera, bodies), None, fx=zoom, fy=zoom) for camera in cameras
    ]
    for time_s in np.arange(30) / 15:
        people = perception.step(time_s, [Frame(i, image, time_s) for i, image in enumerate(images)])
    assert_seen(people, bodies)

    perception.forget()
    assert len(perception.step(4.0, [])) == 0


@pytest.mark.parametrize("squeeze", [1.0, 0.5], ids=["square pixels", "half width"])
def test_one_camera_counts_places_and_orients_people_and_knows_their_postures(data, squeeze):
    avatars, camera = load_avatars(data, "test"), ring(1)[0]
    bodies = [
        Body(avatars[1], Posture((0.9, -0.4), 60, 80)),
        Body(avatars[7], Posture((-0.4, 0.9), 20, 10, seated=1.0)),
    ]
    image = cv2.resize(
        picture(Canvas(camera), camera, bodies), None, fx=squeeze, fy=1, interpolation=cv2.INTER_AREA
    )
    perception = Perception([camera.resized(*image.shape[1::-1])], Models.load())
    for time_s in np.arange(30) / 15:
        people = perception.step(time_s, [Frame(0, image, time_s)])
    assert_seen(people, bodies, within_m=0.35)
    tallest_first = np.argsort(-people.position_m[:, 2])
    assert [POSTURES[each] for each in people.posture[tallest_first]] == ["standing", "sitting"]
    trunks_deg = [body.trunk_yaw_deg for body in bodies]
    assert np.abs(wrap(people.trunk_yaw_deg[tallest_first] - trunks_deg)).max() < 30


@pytest.mark.parametrize("side_deg", [80, -80])
def test_someone_who_lies_on_their_side_is_read_as_facing_that_way(data, side_deg):
    posture = Posture((0.2, 0.0), 20, 20, lift_m=0.4).laid_down(1.0, side_deg)
    bodies, cameras = [Body(load_avatars(data, "test")[2], posture)], ring(4)
    images, perception = (
        [picture(Canvas(each), each, bodies) for each in cameras],
        Perception(cameras, Models.load()),
    )
    for time_s in np.arange(30) / 10:
        people = perception.step(time_s, [Frame(i, image, time_s) for i, image in enumerate(images)])
    (yaw_deg,), (pitch_deg,) = people.yaw_deg, people.pitch_deg
    assert direction(yaw_deg, pitch_deg) @ direction(posture.yaw_deg, posture.pitch_deg) > np.cos(
        np.radians(25)
    )


@pytest.mark.parametrize("start_s", [8, 16, 24])
def test_those_who_are_seated_when_sight_returns_are_counted_before_the_hub_says_ok(start_s):
    recording = Recording(bundled.DEMO)
    perception = Perception(recording.cameras, Models.load())
    for _, time_s, frames in takewhile(lambda tick: tick[1] < start_s + 2.5, recording.ticks()):
        people = perception.step(time_s, frames if time_s > start_s else [])
    assert len(people) == 4


def test_a_sleeper_is_counted_through_a_change_to_infrared_and_is_gone_once_they_walk_out(data, tmp_path):
    plan = plan_nap(data, load_avatars(data, "test"), seconds=40, seed=1)
    plan.room.cameras = plan.room.cameras[1:3]
    write_recording(plan, tmp_path, 1, "nap")
    truth, seen = plan.truth(), load_trial(tmp_path).tracks
    there = truth.frame[truth.time_s > truth.time_s[0] + 2]
    counts = np.bincount(seen.frame, minlength=plan.frames)[there]
    assert counts.min() == 1
    assert np.mean(counts == 1) > 0.98  # they may count twice for a moment as they get up
    assert seen.time_s.max() < truth.time_s.max() + 3
    assert np.mean(seen.posture[(seen.time_s > 15) & (seen.time_s < 40)] == POSTURES.index("lying")) > 0.95


def test_a_walker_is_followed_through_a_late_camera_and_a_slow_one(data):
    cameras = ring(3)
    cameras[0] = replace(cameras[0], delay_s=0.3)
    canvases, perception = [Canvas(camera) for camera in cameras], Perception(cameras, Models.load())

    def walker(time_s, avatar=load_avatars(data, "test")[0]):  # noqa: B008
        return [Body(avatar, Posture((time_s - 1.5, 0.2), stride=np.sin(5 * time_s)))]

    for tick, time_s in enumerate(np.arange(45) / 15):
        frames = [
            Frame(i, picture(canvases[i], camera, walker(time_s - camera.delay_s)), time_s)
            for i, camera in enumerate(cameras)
            if i != 1 or tick % 3 == 0
        ]
        people = perception.step(time_s, frames)
        if time_s > 2:
            assert people.ids.tolist() == [1]
            assert_seen(people, walker(time_s), within_m=0.12)


def test_a_slow_camera_follows_a_walker_while_another_gives_the_ticks_between(data):
    (camera,), avatar, misses_px = ring(1), load_avatars(data, "test")[0], []
    away = aimed_camera("away", camera.position_m, 2 * camera.position_m, 420)
    canvas, wall, perception = (
        Canvas(camera),
        np.full((480, 640, 3), 100, np.uint8),
        Perception([camera, away], Models.load()),
    )
    for tick, time_s in enumerate(np.arange(55) / 15):
        step_m = 0.2 * max(time_s - 1.5, 0) ** 2
        body = Body(avatar, Posture((step_m - 0.5, 0.5 - step_m), 0, 0))
        frames = [Frame(0, picture(canvas, camera, [body]), time_s)] if tick % 3 == 0 else []
        people = perception.step(time_s, [*frames, Frame(1, wall, time_s)])
        if frames and time_s > 1.5:
            misses_px.append(
                np.linalg.norm(camera.project(people.position_m[0]) - camera.project(body.head_m))
            )
    assert np.mean(misses_px) < 2


def test_a_still_head_gets_one_crop_a_tick_and_its_turn_shows_within_two(data, monkeypatch):
    cameras, avatar, crops = ring(4), load_avatars(data, "test")[0], []
    perception, run = Perception(cameras, Models.load()), CropNetwork.run
    monkeypatch.setattr(CropNetwork, "run", lambda *given: crops.append(len(given[1])) or run(*given))

    def watch(ticks, yaw_deg):
        images = [
            picture(Canvas(each), each, [Body(avatar, Posture((0.2, 0.1), 60, yaw_deg))]) for each in cameras
        ]
        for time_s in np.array(ticks) / 15:
            people = perception.step(time_s, [Frame(i, image, time_s) for i, image in enumerate(images)])
        return people.yaw_deg[0]

    assert watch(range(60), 30) == pytest.approx(30, abs=10)
    assert np.mean(crops[-30:]) < 1.5
    assert watch(range(60, 62), 90) == pytest.approx(90, abs=12)
    assert crops[-1] == LIVELY_VIEWS


def test_a_hub_that_falls_behind_does_not_make_its_ticks_longer(monkeypatch):
    recording, pixels, run = Recording(bundled.DEMO), [], Detector.run
    perception = Perception(recording.cameras, Models.load())

    def counted(detector, picture, table):
        pixels[-1] += picture[..., 0].size
        return run(detector, picture, table)

    monkeypatch.setattr(Detector, "run", counted)
    for _, time_s, frames in islice(recording.ticks(), 150, 330, 5):
        pixels.append(0)
        perception.step(time_s, [replace(frame, after_dropped=True) for frame in frames])
    assert 0 < max(pixels[10:]) < 1.5 * SLICE_PX


def test_an_empty_room_with_a_clock_on_its_pictures_is_quiet():
    cameras, quiet = ring(2), []
    perception, images = (
        Perception(cameras, Models.load()),
        [picture(Canvas(each), each, []) for each in cameras],
    )
    for time_s in np.arange(0, 70, 0.2):
        clock = f"2027-01-02 12:{int(time_s // 60):02}:{int(time_s % 60):02}"
        stamped = [cv2.putText(each.copy(), clock, (10, 30), 0, 0.8, (255, 255, 255), 2) for each in images]
        perception.step(time_s, [Frame(i, image, time_s) for i, image in enumerate(stamped)])
        quiet.append(perception.quiet)
    assert np.mean(quiet[50:]) > 0.9


def test_a_still_lounge_is_quiet_for_all_its_posters(data):
    lounge = Lounge(data, np.random.default_rng(1), mirror=False)
    images = [
        Canvas(each).render([], LIGHTING, each, lounge.pieces(0.0))[..., :3].copy() for each in lounge.cameras
    ]
    perception, quiet = Perception(lounge.cameras, Models.load()), []
    for time_s in np.arange(0, 12, 1 / 15):
        assert not len(perception.step(time_s, [Frame(i, image, time_s) for i, image in enumerate(images)]))
        quiet.append(perception.quiet)
    assert np.mean(quiet[60:]) > 0.5


def test_a_fan_in_front_of_a_coat_stand_does_not_bring_it_to_life():
    cameras, rng = ring(4), np.random.default_rng(2)
    stand, fan = furniture.coat_stand(furniture.Spot(), rng), furniture.Spot(0.45, 0.45, 45)
    turns = [
        [Canvas(each).render(stand + furniture.fan(fan, 40 * turn), LIGHTING, each, ROOM) for each in cameras]
        for turn in range(3)
    ]
    perception = Perception(cameras, Models.load())
    for tick in range(100):
        frames = [Frame(i, image[..., :3].copy(), tick / 10) for i, image in enumerate(turns[tick % 3])]
        assert len(perception.step(tick / 10, frames)) == 0


def test_an_empty_room_is_seldom_searched_and_a_newcomer_is_still_found_at_once(data, monkeypatch):
    cameras, models, looks = ring(4), Models.load(), []
    perception, rng, bodies = Perception(cameras, models), np.random.default_rng(0), crowd(data, 3)[:1]
    detect = Detector.read
    monkeypatch.setattr(Detector, "read", lambda *given: looks.append(1) or detect(*given))

    def watch(times_s, bodies):
        images = [picture(Canvas(camera), camera, bodies) for camera in cameras]
        grain = rng.integers(0, 12, (480, 700, 3), np.uint8)
        for tick, time_s in enumerate(times_s):
            noisy = [cv2.subtract(image, grain[:, tick % 60 :][:, :640]) for image in images]
            people = perception.step(time_s, [Frame(i, image, time_s) for i, image in enumerate(noisy)])
        return people

    assert len(watch(np.arange(0, 12, 1 / 15), [])) == 0
    assert len(looks) <= 3 * len(cameras)
    assert perception.quiet
    assert_seen(watch(np.arange(12, 13, 1 / 15), bodies), bodies)
    assert not perception.quiet
