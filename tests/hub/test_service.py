"""`roomgaze run` as systemd sees it, through a notification socket of the test's own."""

import logging
import os
import signal
import socket
import subprocess
import sys

import pytest
from systemd import journal

from rigs import unplugged_room
from roomgaze.core.problems import Problem, ProblemLog
from roomgaze.hub import service
from testbed.running import started
from testbed.servers import PATIENCE_S, free_port


@pytest.fixture
def notices(monkeypatch):
    """What the hub tells systemd, line by line."""
    name = f"roomgaze-test-{os.getpid()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{name}")
        listener.settimeout(PATIENCE_S)
        yield (
            line for notice in iter(lambda: listener.recv(4096), b"") for line in notice.decode().split("\n")
        )


def until(notices, last):
    return list(iter(notices.__next__, last))


def test_a_hub_with_no_camera_and_no_broker_is_ready_reloads_and_stops(tmp_path, notices):
    with started("run", unplugged_room(tmp_path, free_port())) as hub:
        assert until(notices, "READY=1") == []
        assert until(notices, "WATCHDOG=1") == ["STATUS=sensing: starting, with 0 of 2 cameras; broker away"]
        hub.send_signal(signal.SIGHUP)
        until(notices, "RELOADING=1")
        assert [line.split("=")[0] for line in until(notices, "READY=1")] == ["MONOTONIC_USEC"]
        hub.terminate()
        until(notices, "STOPPING=1")
        assert hub.wait(PATIENCE_S) == 0


def test_the_watchdog_is_fed_in_privacy(tmp_path, state_folder, notices):
    (state_folder / "privacy").touch()
    with started("run", unplugged_room(tmp_path, free_port())):
        assert "sensing: privacy" in until(notices, "WATCHDOG=1")[-1]
        assert until(notices, "WATCHDOG=1") == []


@pytest.mark.parametrize("under_the_journal", [True, False])
def test_entries_have_fields_only_where_stderr_is_the_journal(monkeypatch, under_the_journal):
    entries = []
    stream = os.fstat(sys.stderr.fileno())
    monkeypatch.setenv("JOURNAL_STREAM", f"{stream.st_dev}:{stream.st_ino + (not under_the_journal)}")
    monkeypatch.setattr(journal, "sendv", lambda *fields: entries.append(set(fields)))
    monkeypatch.setattr(logging.root, "handlers", [])
    service.log_to_journal("lounge")
    ProblemLog().update([Problem("camera_login", "refused", "cam1")])
    fields = {"MESSAGE=refused", "PRIORITY=4", "ROOMGAZE_ROOM=lounge", "ROOMGAZE_CAMERA=cam1"}
    assert [entry >= fields for entry in entries] == [True] * under_the_journal


RECONNECTING = """
import numpy as np, psutil
from roomgaze.hub.service import lock_memory
lock_memory()
np.ones(1 << 22, np.uint8)  # by default, malloc puts all that is smaller than this in the heap from now on
before = psutil.Process().memory_info().rss
pictures, lasting = zip(*[(np.ones((480, 640, 3), np.uint8), np.ones(50_000, np.uint8)) for _ in range(40)])
del pictures
print(psutil.Process().memory_info().rss - before)
"""


def test_pictures_that_are_dropped_leave_no_holes_in_locked_memory():
    grown = subprocess.run([sys.executable, "-c", RECONNECTING], capture_output=True, check=True).stdout
    assert int(grown) < 6e6  # the pictures took 37 MB
