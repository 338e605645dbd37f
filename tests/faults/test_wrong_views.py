"""The demo through the real pipeline, with no fingerprints, and with cameras that are swapped or late."""

from collections import deque

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.config import read_room
from roomgaze.core.frame import Frame
from roomgaze.hub.assembly import Installation
from roomgaze.hub.sensing import SensingMonitor


def watch(shows, late_ticks):
    """Yields the monitor after each tick. Each camera shows that video, so many ticks late."""
    recording, past = Recording(bundled.DEMO), deque(maxlen=max(late_ticks) + 1)
    room = read_room(bundled.DEMO / "room.toml")
    monitor = SensingMonitor(Installation.build(room, recording.cameras[: len(shows)]))
    for _, time_s, frames in recording.ticks():
        past.appendleft(frames)
        pictures = (
            past[min(late, len(past) - 1)][i].image for i, late in zip(shows, late_ticks, strict=True)
        )
        monitor.step(time_s, [Frame(index, picture, time_s) for index, picture in enumerate(pictures)])
        yield monitor


def named(monitor):
    return {problem.camera: problem.code for problem in monitor.problems()}


def test_two_swapped_cameras_are_named_and_only_the_others_views_are_learnt():
    monitor = next(
        each for each in watch([1, 0, 2, 3], [0] * 4) if len(named(each)) > 1 and each.confirmed_views()
    )
    assert (named(monitor), monitor.sensing) == ({"cam1": "camera_moved", "cam2": "camera_moved"}, "ok")
    assert (monitor.usable, monitor.verdicts.agreed) == ({2, 3}, {2, 3})


def test_a_camera_that_is_a_second_and_a_half_late_is_named():
    monitor = next(each for each in watch([0, 1], [0, 22]) if named(each))
    assert named(monitor) == {"cam2": "camera_late"}
    assert abs(monitor.verdicts.delays_s[1] - 1.5) < 0.3
