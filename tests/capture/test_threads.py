import threading

import pytest

from roomgaze.capture.threads import Capture
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from testbed.servers import wait_for


def test_a_slow_reader_gets_each_cameras_newest_frame_once():
    opened, drained = threading.Event(), threading.Event()

    def feed(stop):
        opened.wait()
        for time_s in range(100):
            yield [Frame(1 - time_s % 2, None, time_s)]
        drained.set()
        stop.wait()

    with Capture([feed]) as capture:
        capture.take()
        opened.set()
        wait_for(drained.is_set)
        assert capture.take() == [
            Frame(0, None, 99, after_dropped=True),
            Frame(1, None, 98, after_dropped=True),
        ]
        assert capture.take() == []


def test_a_feeds_error_reaches_the_reader():
    def feed(stop):
        raise InputError("a different shape")

    with Capture([feed]) as capture, pytest.raises(InputError, match="a different shape"):
        wait_for(capture.take)
