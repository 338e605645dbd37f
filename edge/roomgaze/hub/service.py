"""The daemon as a service: signals, systemd's notifications, the watchdog and the journal."""

import asyncio
import ctypes
import faulthandler
import logging
import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from roomgaze.core.rate import Throttle

try:
    from systemd.daemon import notify as sd_notify
    from systemd.journal import JournalHandler
except ImportError:  # the extra "systemd" is optional
    sd_notify = JournalHandler = None

STUCK_S = 10.0  # with no finished tick; a slow one takes a fraction of a second
MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT = 1, 2, 4  # from mman.h; the last spares pages that are never used
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
LARGE_BYTES = 1 << 19  # with 2 MB, the heap crept up by 2 MB in 25 reconnections

log = logging.getLogger(__name__)


def signalled(*numbers: signal.Signals) -> asyncio.Event:
    """An event of the running loop that these signals set."""
    event = asyncio.Event()
    for number in numbers:
        asyncio.get_running_loop().add_signal_handler(number, event.set)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)
    return event


def lock_memory() -> None:
    """Keep pictures and passwords out of core dumps and swap, also where no memory cgroup sees to that.

    Under a finite limit, locking would make later allocations fail. So it takes none, or CAP_IPC_LOCK.
    """
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    limit = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (limit if limit == resource.RLIM_INFINITY else 0, limit))
    libc = ctypes.CDLL(None)
    if sys.platform == "linux":
        # A locked heap never gives its holes back. So all threads share one, and large blocks stay out of it.
        libc.mallopt(M_ARENA_MAX, 1)
        libc.mallopt(M_MMAP_THRESHOLD, LARGE_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, 4 * LARGE_BYTES)
    if sys.platform != "linux" or libc.mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT):
        log.info("memory: not locked, so pictures may reach swap. Lift the limit: ulimit -l unlimited")


def notify(*lines: str) -> None:
    """Tell systemd, if it listens."""
    if sd_notify:
        sd_notify("\n".join(lines))


@contextmanager
def reloading() -> Iterator[None]:
    notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
    yield
    notify("READY=1")


class Watchdog:
    """Feeds systemd's watchdog, and ends a stuck process even where there is none.

    The MQTT client has its own thread, which would otherwise keep old counts `online` for ever.
    """

    def __init__(self) -> None:
        self._throttle = Throttle(1.0)

    def feed(self) -> None:
        if self._throttle.admits(time.monotonic()):
            notify("WATCHDOG=1")
            faulthandler.dump_traceback_later(STUCK_S, exit=True)  # shows lines, never values


def log_to_journal(room_id: str) -> None:
    """Swap plain lines for entries with fields, if stderr leads to the journal anyway."""
    stream = os.fstat(sys.stderr.fileno())
    if JournalHandler and os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}":
        handler = JournalHandler(SYSLOG_IDENTIFIER="roomgaze", ROOMGAZE_ROOM=room_id)
        logging.basicConfig(handlers=[handler], format="%(message)s", force=True)
