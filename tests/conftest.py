import os
from pathlib import Path

import pytest

from roomgaze.hub import daemon
from testbed.servers import Broker, RtspServer, Subscriber

DATA = Path(os.environ.get("ROOMGAZE_DATA") or Path(__file__).parents[2] / "shared" / "data")
NO_DATA = f"there is no test data in {DATA}. Set ROOMGAZE_DATA to its folder."
FULL_TIMEOUT_S = 4 * 3600  # such a test may first build a Debian tree, or render minutes of video


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("full"):
            item.add_marker(pytest.mark.timeout(FULL_TIMEOUT_S))


def pytest_terminal_summary(terminalreporter):
    if left_out := [
        each for each in terminalreporter.stats.get("skipped", []) if NO_DATA in each.longrepr[2]
    ]:
        terminalreporter.write_line(f"Left out {len(left_out)} tests, since {NO_DATA}", yellow=True)


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, photos and avatars, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA.resolve()


@pytest.fixture(autouse=True)
def state_folder(tmp_path_factory, monkeypatch):
    """Where a hub that a test starts keeps its state, instead of the user's home."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("STATE_DIRECTORY", str(folder))
    return folder


@pytest.fixture
def brisk(monkeypatch):
    """Shorter waits for a daemon that runs in the test's own process."""
    monkeypatch.setattr(daemon, "SETTLE_S", 2.0)
    monkeypatch.setattr(daemon, "HEALTH_PERIOD_S", 0.3)


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as server:
        yield server


@pytest.fixture
def subscriber(broker):
    """Hears the room "lounge" on `broker`."""
    with Subscriber(broker.port) as client:
        yield client


@pytest.fixture
def rtsp(tmp_path):
    with RtspServer(tmp_path) as server:
        yield server
