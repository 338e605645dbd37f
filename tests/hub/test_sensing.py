import itertools
from dataclasses import replace

import numpy as np
import pytest

from rigs import corner_cameras
from roomgaze.attention import Attention
from roomgaze.config import RoomFile
from roomgaze.core.frame import Frame
from roomgaze.core.people import People
from roomgaze.core.verdicts import Verdicts
from roomgaze.hub.assembly import Installation
from roomgaze.hub.sensing import SensingMonitor
from roomgaze.pipeline import Pipeline
from scripted import LOUNGE, PICTURE, SeesOneViewer, lounge_pipeline, viewer

WALLS_M = [[0, 0], [5, 0], [5, 4], [0, 4]]
UNDER_CAM1_M = [[0, 0], [1.2, 0], [1.2, 1.2], [0, 1.2]]  # which only the other cameras see
HALL_M = [[-20, -20], [20, -20], [20, 20], [-20, 20]]


def outlined(outline_m):
    return RoomFile.model_validate(
        {"room": {"name": "Lounge", "outline_m": outline_m}, "target": LOUNGE.targets}
    )


def play(*scenes, count=3, outline_m=None):
    """Scenes are (seconds, cameras that deliver). Returns when sensing changed to what, and the events."""
    installation = Installation(outlined(outline_m), corner_cameras(count), lounge_pipeline())
    monitor = SensingMonitor(installation, patience_s=10.0, settle_s=3.0)
    ticks = itertools.chain.from_iterable([cameras] * (seconds * 8) for seconds, cameras in scenes)
    changes, events = [], []
    for tick, cameras in enumerate(ticks):
        state = monitor.step(tick / 8, [Frame(camera, PICTURE, tick / 8) for camera in cameras])
        events += [(event.event_type, event.person, event.reason) for event in state.events]
        if not changes or changes[-1][1] != monitor.sensing:
            changes.append((round(tick / 8), monitor.sensing))
    return changes, events


def test_counts_are_vouched_for_only_after_people_have_had_time_to_be_found():
    changes, _ = play((2, []), (10, [0, 1, 2]))
    assert changes == [(0, "starting"), (5, "ok")]


@pytest.mark.parametrize(
    ("count", "usable", "outline_m", "sensing"),
    [
        (1, [0], None, "ok"),
        (1, [0], WALLS_M, "ok"),
        (1, [0], UNDER_CAM1_M, "blind"),
        (3, [0], None, "ok"),
        (3, [0], UNDER_CAM1_M, "blind"),
        (3, [2], UNDER_CAM1_M, "ok"),
        (3, [0], HALL_M, "blind"),
        (3, [0, 1, 2], HALL_M, "ok"),
    ],
)
def test_the_usable_cameras_must_see_most_of_the_room(count, usable, outline_m, sensing):
    changes, events = play((20, usable), count=count, outline_m=outline_m)
    assert changes == [(0, "starting"), (3, "ok") if sensing == "ok" else (10, "blind")]
    assert bool(events) == (sensing == "ok")


def test_a_new_outline_is_judged_at_once():
    monitor = SensingMonitor(Installation(LOUNGE, corner_cameras(1), lounge_pipeline()))
    monitor.step(0.0, [Frame(0, PICTURE, 0.0)])
    assert monitor.sensing == "ok"
    monitor.rearrange(0.1, outlined(UNDER_CAM1_M))
    monitor.step(0.2, [Frame(0, PICTURE, 0.2)])
    assert monitor.sensing == "blind"


def test_a_lost_camera_and_a_hiccup_change_nothing():
    changes, events = play((5, [0, 1, 2]), (5, [0, 2]), (1, []), (5, [0, 2]))
    assert changes == [(0, "starting"), (3, "ok")]
    assert events == [("person_entered", 1, None), ("focus_started", 1, None)]


def test_losing_sight_ends_what_is_open_and_sight_returns_with_new_ids():
    changes, events = play((5, [0, 2]), (5, [0]), (5, [0, 2]), outline_m=UNDER_CAM1_M)
    assert changes == [(0, "starting"), (3, "ok"), (7, "blind"), (10, "starting"), (13, "ok")]
    assert events[2:5] == [
        ("focus_ended", 1, "blind"),
        ("person_left", 1, "blind"),
        ("person_entered", 2, None),
    ]


def test_a_hole_in_a_recording_is_no_long_look():
    monitor = SensingMonitor(Installation(LOUNGE, corner_cameras(1), lounge_pipeline()))
    times_s = [*(tick / 8 for tick in range(24)), 600.0, 600.1]
    states = [(monitor.step(each, [Frame(0, PICTURE, each)]), monitor.sensing) for each in times_s]
    assert [sensing for _, sensing in states[-3:]] == ["ok", "blind", "ok"]
    assert [(end.reason, end.duration_s < 5) for end in states[-2][0].events] == [("blind", True)] * 2


def test_frozen_cameras_make_the_hub_blind_and_nobody_leaves():
    changes, events = play((30, [0, 1, 2]))
    assert changes == [(0, "starting"), (3, "ok"), (26, "blind")]
    assert events[-1] == ("person_left", 1, "blind")


def test_the_share_of_the_floor_follows_the_usable_cameras():
    monitor = SensingMonitor(Installation(outlined(WALLS_M), corner_cameras(3), lounge_pipeline()))
    shares = []
    for time_s, lit in [(0.0, 3), (3.0, 1), (6.0, 0)]:
        monitor.step(time_s, [Frame(index, PICTURE * (index < lit), time_s) for index in range(3)])
        shares.append(monitor.floor_share)
    assert shares[0] > 0.95 > shares[1] > 0.5 > shares[2] == 0


def test_people_whom_a_wrong_camera_has_placed_end_as_blind_and_are_found_anew():
    perception = SeesOneViewer()
    installation = Installation(LOUNGE, corner_cameras(3), Pipeline(perception, Attention([])))
    monitor, events = SensingMonitor(installation), []
    for time_s in range(6):
        perception.verdicts = Verdicts({2: "disagrees"} if time_s > 2 else {})
        events += monitor.step(time_s, [Frame(index, PICTURE, time_s) for index in range(3)]).events
    assert [(event.person, event.reason) for event in events] == [(1, None), (1, "blind"), (2, None)]
    assert ([problem.camera for problem in monitor.problems()], monitor.usable) == (["cam3"], {0, 1})


@pytest.mark.parametrize(("covered", "reason"), [(0, "left"), (2, "blind")])
def test_nobody_has_left_on_the_word_of_a_covered_camera(covered, reason):
    class UnderCam1(SeesOneViewer):
        def step(self, time_s, frames):
            return (
                replace(viewer(), position_m=np.array([[0.2, 0.2, 1.2]])) if time_s < 6 else People.nobody()
            )

    cameras = corner_cameras(3)
    cameras[1] = replace(cameras[0], name="cam2")  # so only cam3 sees that corner
    monitor = SensingMonitor(Installation(LOUNGE, cameras, Pipeline(UnderCam1(), Attention([]))))
    events = []
    for time_s in np.arange(0, 10, 0.25):
        frames = [Frame(index, PICTURE * bool(index != covered or time_s < 2), time_s) for index in range(3)]
        events += monitor.step(time_s, frames).events
    assert (monitor.sensing, [event.reason for event in events]) == ("ok", [None, reason])
