import subprocess
import sys


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, roomgaze_tools.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"typer", "numpy", "cv2", "pydantic", "torch"} & set(loaded.split()) == {"typer"}
