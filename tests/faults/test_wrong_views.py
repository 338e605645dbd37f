"""The demo through the real pipeline, with no fingerprints, and with cameras that are swapped or late."""

import gc
import weakref
from collections import deque
from itertools import islice

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.config import read_room
from roomgaze.core.frame import Frame
from roomgaze.hub.assembly import Installation
from roomgaze.hub.sensing import SensingMonitor


def watch(shows, late_ticks):
    """Yields the monitor and the state of each tick. Each camera shows that video, so many ticks late."""
    recording, past = Recording(bundled.DEMO), deque(maxlen=max(late_ticks) + 1)
    room = read_room(bundled.DEMO / "room.toml")
    monitor = SensingMonitor(Installation.build(room, recording.cameras[: len(shows)]))
    for _, time_s, frames in recording.ticks():
        past.appendleft(frames)
        pictures = (
            past[min(late, len(past) - 1)][i].image for i, late in zip(shows, late_ticks, strict=True)
        )
        yield monitor, monitor.step(time_s, [Frame(i, picture, time_s) for i, picture in enumerate(pictures)])


def named(monitor):
    return {problem.camera: problem.code for problem in monitor.problems()}


def test_two_swapped_cameras_are_named_and_only_the_others_views_are_learnt():
    ticks = watch([1, 0, 2, 3], [0] * 4)
    next(each for each, _ in ticks if len(named(each)) > 1 and each.confirmed_views())
    monitor, _ = next(islice(ticks, 2, None))  # a verdict ends all that is open, in one blind tick
    assert (named(monitor), monitor.sensing) == ({"cam1": "camera_moved", "cam2": "camera_moved"}, "ok")
    assert (monitor.usable, monitor.verdicts.agreed) == ({2, 3}, {2, 3})


def test_a_camera_that_is_a_second_and_a_half_late_is_named_and_no_fifth_person_is_counted_meanwhile():
    monitors, states = zip(*watch([0, 1], [0, 22]), strict=True)
    assert named(monitors[-1]) == {"cam2": "camera_late"}
    assert abs(monitors[-1].verdicts.delays_s[1] - 1.5) < 0.3
    assert max(len(state.people) for state in states) == 4


def test_four_cameras_that_are_all_out_of_step_never_count_five():
    assert max(len(state.people) for _, state in watch([0, 1, 2, 3], [0, 8, 15, 22])) == 4


def test_privacy_leaves_no_thumbnail_of_any_picture():
    recording, held = Recording(bundled.DEMO), []
    monitor = SensingMonitor(Installation.build(read_room(bundled.DEMO / "room.toml"), recording.cameras))
    for _, time_s, frames in islice(recording.ticks(), 100):
        monitor.step(time_s, frames)
        held += [weakref.ref(each) for frame in frames for each in (frame.image, frame.thumbnail)]
    del frames
    assert any(each() is not None for each in held)
    monitor.step_in_privacy(7.0)
    gc.collect()
    assert all(each() is None for each in held)
