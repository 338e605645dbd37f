"""A network with nothing on it but loopback."""

import ctypes
import os
from contextlib import contextmanager
from pathlib import Path

from appliance.downloads import run
from testbed.servers import program

CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)  # os.unshare and os.setns came with Python 3.12


@contextmanager
def private_network():
    """For this thread, and for the threads and programs that it starts meanwhile. It needs root."""
    with Path("/proc/thread-self/ns/net").open() as outside:
        assert LIBC.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            run(program("ip"), "link", "set", "lo", "up")
            yield
        finally:
            assert LIBC.setns(outside.fileno(), CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
