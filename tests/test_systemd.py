"""The unit as text, and its back-off. tests/appliance runs both under a real systemd."""

import os
import subprocess
from pathlib import Path

import pytest

from testbed.servers import program

SYSTEMD = Path(__file__).parents[1] / "systemd"


@pytest.fixture
def delay_after(tmp_path):
    """How long the next start waits after a stop. Time passes only by `later_s`."""
    stand_ins = {"sleep": 'echo "$1"', "cut": "echo $UPTIME_S"}
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}", "RUNTIME_DIRECTORY": str(tmp_path), "UPTIME_S": "0"}

    def stop_and_start(result, status="1", later_s=5):
        environment["UPTIME_S"] = str(int(environment["UPTIME_S"]) + later_s)
        outcome = {"SERVICE_RESULT": result, "EXIT_STATUS": status}
        subprocess.run([SYSTEMD / "back-off", "note"], env=environment | outcome, check=True)
        return int(subprocess.check_output([SYSTEMD / "back-off", "wait"], env=environment).split()[-1])

    return stop_and_start


def test_the_units_exposure_is_2_or_lower():
    options = ["security", "--offline=true", "--threshold=20", SYSTEMD / "roomgaze.service"]
    result = subprocess.run([program("systemd-analyze"), *options], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_failures_in_a_row_wait_ever_longer_up_to_a_minute(delay_after):
    assert [delay_after("watchdog") for _ in range(8)] == [0, 2, 4, 8, 16, 32, 60, 60]


@pytest.mark.parametrize(
    "stop",
    [("success", "0"), ("exit-code", "78"), ("signal", "KILL", 3600)],
    ids=["stopped by hand", "a mistake in the room file", "a failure after a good hour"],
)
def test_earlier_failures_are_forgotten(delay_after, stop):
    assert [delay_after("exit-code") for _ in range(3)] == [0, 2, 4]
    assert delay_after(*stop) == 0
