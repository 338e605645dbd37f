"""Both commands log their own lines, and none of their libraries'."""

import subprocess
import sys

from rigs import write_recording
from roomgaze import bundled
from testbed.running import ROOMGAZE, roomgaze


def test_the_hub_logs_only_its_own_lines(tmp_path):
    result = roomgaze("replay", write_recording(tmp_path))
    assert (result.returncode, result.stderr) == (0, "INFO Networks run on LiteRT\n")


def test_the_converter_logs_only_its_own_lines(tmp_path):
    command = [
        ROOMGAZE.with_name("roomgaze-tools"),
        "convert",
        bundled.MODELS / "voit2006.pt",
        "--out",
        tmp_path,
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert [line for line in result.stderr.splitlines() if not line.startswith("INFO ")] == []


def test_the_list_of_commands_needs_none_of_their_libraries():
    code = (
        "import sys, roomgaze.cli.app; print(*{'numpy', 'cv2', 'pydantic', 'asyncio'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
