"""A link to the broker that outlasts its absence."""

import logging
import random
import threading
from collections.abc import Callable

from roomgaze.mqtt.session import BrokerError, Session

RECONNECT_S = (1.0, 5.0)  # drawn between these, so that the hubs of a building do not all return at once

log = logging.getLogger(__name__)


class Connection:
    """A thread that opens a new session whenever there is none, and logs each cause of failure once."""

    def __init__(self, place: str, open_session: Callable[[], Session]) -> None:
        self.session: Session | None = None
        self._place = place
        self._open_session = open_session
        self.problem: str | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, wait_s: float) -> None:
        self._stop.set()
        if session := self.session:
            session.ended.set()
            self._thread.join(wait_s)

    def _keep_up(self) -> None:
        while not self._stop.is_set():
            try:
                self._hold(self._open_session())
                self._report("connection lost.")
            except BrokerError as error:
                self._report(str(error))
            self._stop.wait(random.uniform(*RECONNECT_S))

    def _hold(self, session: Session) -> None:
        self.session, self.problem = session, None
        if not self._stop.is_set():
            session.ended.wait()
        self.session = None
        session.close()

    def _report(self, problem: str) -> None:
        if problem != self.problem and not self._stop.is_set():
            log.warning("%s: %s Trying again.", self._place, problem)
        self.problem = problem
