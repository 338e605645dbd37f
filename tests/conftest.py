import os
from pathlib import Path

import pytest

from roomgaze.hub import daemon
from servers import Broker, RtspServer, Subscriber


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, photos and avatars, which is not part of the repository."""
    folder = Path(os.environ.get("ROOMGAZE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"No test data in {folder}. Set ROOMGAZE_DATA to its folder.")
    return folder.resolve()


@pytest.fixture(autouse=True)
def state_folder(tmp_path_factory, monkeypatch):
    """Where a hub that a test starts keeps its memory, instead of the user's home."""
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
