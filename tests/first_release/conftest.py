"""What users have from release 0.1.0.

That release's own code wrote the files in `stored/`, and its examples are copied there. Never edit them.
"""

import subprocess
from pathlib import Path

import pytest

COMMIT = "893d8ab"


@pytest.fixture(scope="session")
def stored():
    return Path(__file__).with_name("stored")


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Its folders `models` and `edge/roomgaze/bundled/demo`, which are too large to store twice."""
    command = ["git", "archive", COMMIT, "models", "edge/roomgaze/bundled/demo"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"the checkout's history lacks commit {COMMIT}. Run: git fetch --unshallow")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder
