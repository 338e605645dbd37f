"""The `roomgaze` command."""

import signal
import sys


def main() -> None:
    if sys.argv[1:2] == ["run"]:  # the imports take seconds; a reload waits until the daemon listens for it
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    from roomgaze.cli import app

    app.main()
