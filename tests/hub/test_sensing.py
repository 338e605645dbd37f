import itertools

import cv2
import numpy as np

from roomgaze.core.frame import Frame
from roomgaze.hub.sensing import Watch, is_black
from scripted import PICTURE, lounge_pipeline


def play(*scenes):
    """Scenes are (seconds, cameras that deliver). Returns when sensing changed to what, and the events."""
    watch = Watch(lounge_pipeline(), cameras=3, patience_s=10.0, settle_s=3.0)
    ticks = itertools.chain.from_iterable([cameras] * (seconds * 8) for seconds, cameras in scenes)
    changes, events = [], []
    for tick, cameras in enumerate(ticks):
        state = watch.step(tick / 8, [Frame(camera, PICTURE, tick / 8) for camera in cameras])
        events += [(event.event_type, event.person, event.reason) for event in state.events]
        if not changes or changes[-1][1] != watch.sensing:
            changes.append((round(tick / 8), watch.sensing))
    return changes, events


def test_counts_are_vouched_for_only_after_people_have_had_time_to_be_found():
    changes, _ = play((2, []), (10, [0, 1, 2]))
    assert changes == [(0, "starting"), (5, "ok")]


def test_one_camera_from_the_start_is_blind_and_finds_nobody():
    assert play((20, [1])) == ([(0, "starting"), (10, "blind")], [])


def test_a_lost_camera_and_a_hiccup_change_nothing():
    changes, events = play((5, [0, 1, 2]), (5, [0, 2]), (1, []), (5, [0, 2]))
    assert changes == [(0, "starting"), (3, "ok")]
    assert events == [("person_entered", 1, None), ("focus_started", 1, None)]


def test_losing_sight_ends_what_is_open_and_sight_returns_with_new_ids():
    changes, events = play((5, [0, 1]), (5, [0]), (5, [0, 1]))
    assert changes == [(0, "starting"), (3, "ok"), (7, "blind"), (10, "starting"), (13, "ok")]
    assert events[2:5] == [
        ("focus_ended", 1, "blind"),
        ("person_left", 1, "blind"),
        ("person_entered", 2, None),
    ]


def test_a_dark_sensors_noise_and_clock_are_black_but_a_dim_room_is_not():
    night = np.random.default_rng(0).integers(0, 18, (480, 640, 3), np.uint8)
    cv2.putText(
        night, "2026-01-01 23:59:59  Lounge", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2
    )
    assert is_black(night)
    night[200:400, 200:400] += 25  # the light of a TV on the sofa
    assert not is_black(night)
