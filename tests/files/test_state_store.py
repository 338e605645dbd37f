import resource
import signal
from contextlib import contextmanager
from pathlib import Path

from roomgaze.files.state_store import StateStore, state_folder


@contextmanager
def full_disk():
    """For this process, no file can grow beyond a few bytes."""
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_keeps_privacy_and_the_old_notes_and_is_tried_again(tmp_path):
    store = StateStore(tmp_path)
    store.notes.announced = ["old"]
    store.save()
    store.private, store.notes.announced = True, ["new"]
    with full_disk():
        store.save()
    assert store.problem.code == "disk"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["memory.json", "privacy"]
    assert (StateStore(tmp_path).private, StateStore(tmp_path).notes.announced) == (True, ["old"])
    store.save()
    assert (store.problem, StateStore(tmp_path).notes.announced) == (None, ["new"])


def test_damaged_notes_do_not_lift_privacy(tmp_path):
    (tmp_path / "privacy").touch()
    (tmp_path / "memory.json").write_bytes(b"\0\xff")
    assert StateStore(tmp_path).private


def test_without_systemd_each_room_file_has_a_folder_in_the_users_state(tmp_path, monkeypatch):
    monkeypatch.delenv("STATE_DIRECTORY")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    one, other = state_folder(Path("a/room.toml")), state_folder(Path("b/room.toml"))
    assert one != other
    assert one.parent == other.parent == tmp_path / "roomgaze"
