"""Room states in, MQTT messages out."""

import asyncio
import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Self

from roomgaze.config import Mqtt, RoomFile
from roomgaze.core.rate import Throttle
from roomgaze.core.state import Event, RoomState, Sensing
from roomgaze.files.state_store import StateStore
from roomgaze.messages import (
    SCHEMA,
    EventFields,
    EventMessage,
    HealthMessage,
    HealthReport,
    StateMessage,
    encode,
)
from roomgaze.mqtt.connection import Connection
from roomgaze.mqtt.discovery import discovery
from roomgaze.mqtt.inbox import Inbox
from roomgaze.mqtt.outbox import Outbox
from roomgaze.mqtt.session import Session
from roomgaze.mqtt.topics import OFF, OFFLINE, ON, ONLINE, Topics

SHUTDOWN_S = 3.0
RESEND_HZ = 0.5  # however often it is asked for
CLEARED = ""  # as a retained payload
NOT_CONNECTED = "not connected yet."


class Publisher:
    """Publishes a room's states, events and health. No call waits for the broker.

    It takes times on the monotonic clock, and publishes them as Unix time. It sends only while the broker
    has confirmed all so far, so nothing ages in a dead connection.
    """

    def __init__(self, room: RoomFile, settings: Mqtt, cameras: Sequence[str], store: StateStore) -> None:
        self._settings, self._cameras, self._store = settings, cameras, store
        self._run = secrets.token_hex(4)
        self.set_room(room)
        self.inbox = Inbox(self._topics, self._run, store.private)
        self._outbox = Outbox()
        self._connection = Connection(f"broker {settings.host}:{settings.port}", self._open_session)
        self._first_subscriptions = [self._topics.privacy]
        self._session: Session | None = None
        self._published: dict[str, str] = {}  # the retained values that this session has published
        self._health: dict[str, str] = {}
        self._state_throttle = Throttle(settings.state_rate_hz) if settings.state_rate_hz else None
        self._resend_throttle = Throttle(RESEND_HZ)

    async def __aenter__(self) -> Self:
        self._connection.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        """A clean disconnect cancels the will, so say `offline` first, behind the last events."""
        deadline_s = time.monotonic() + SHUTDOWN_S
        if session := self._present_session():
            self._deliver(session, time.monotonic(), {self._topics.status: OFFLINE})
            while not (session.idle or session.ended.is_set() or time.monotonic() > deadline_s):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        await asyncio.to_thread(self._connection.stop, SHUTDOWN_S)

    @property
    def broker_problem(self) -> str | None:
        return None if self._connection.session else self._connection.problem or NOT_CONNECTED

    def set_room(self, room: RoomFile) -> None:
        """Announce this room, and clear whatever else was announced, in this run or an earlier one."""
        self._room = room.room.name
        self._topics = Topics(self._settings, room, self._cameras)
        self._configs = discovery(room, self._topics) if self._settings.discovery else {}
        self._wanted = {*self._configs, *self._topics.retained}
        self._obsolete = sorted(set(self._store.notes.announced) - self._wanted)
        self._note_announced()

    def publish(self, state: RoomState, sensing: Sensing, cameras_online: Sequence[bool]) -> None:
        self.publish_events(state.events)
        session = self._present_session()
        if session is None or not session.idle:
            return
        if self._obsolete and all(self._published.get(topic) == CLEARED for topic in self._obsolete):
            self._obsolete = []
            self._note_announced()
        if self.inbox.resend_wanted and self._resend_throttle.admits(state.time_s):
            self.inbox.resend_wanted, self._published = False, {}
        self._deliver(session, state.time_s, self._retained(state, sensing, cameras_online))
        if self._state_throttle and self._state_throttle.admits(state.time_s):
            session.send(self._topics.state, encode(StateMessage.of(self._room, state, sensing, _epoch_s())))

    def publish_events(self, events: Sequence[Event]) -> None:
        """Queue events, to go out with the next state or at shutdown."""
        self._outbox.add(time.monotonic(), events)

    def publish_health(self, report: HealthReport) -> None:
        """Queue a report, to go out with the next state."""
        message = HealthMessage(
            schema=SCHEMA,
            room=self._room,
            time_s=round(time.time(), 3),
            run=self._run,
            recording=self.inbox.hears_recorder(time.monotonic()),
            **dict(report),
        )
        self._health = {self._topics.health: encode(message)}

    def _retained(self, state: RoomState, sensing: Sensing, cameras_online: Sequence[bool]) -> dict[str, str]:
        topics = self._topics
        retained = dict.fromkeys(self._obsolete, CLEARED) | self._configs | self._health
        for topic, online in zip(topics.camera_status, cameras_online, strict=True):
            retained[topic] = ONLINE if online else OFFLINE
        if sensing == "ok":
            retained[topics.people] = str(state.occupancy)
            retained |= {topic: str(state.viewers[name]) for name, topic in topics.viewers.items()}
        retained[topics.privacy] = ON if sensing == "privacy" else OFF
        return retained | {topics.sensing: sensing, topics.status: ONLINE}  # last: they vouch for the rest

    def _deliver(self, session: Session, time_s: float, retained: Mapping[str, str]) -> None:
        for queued in self._outbox.take(time_s):
            fields, late = EventFields.of(queued.event, _epoch_s()), queued.is_stale(time_s)
            message = EventMessage.enveloping(fields, self._room, self._run, queued.seq, late)
            session.publish(self._topics.event, encode(message))
        for topic, payload in retained.items():
            if self._published.get(topic) != payload:
                session.publish(topic, payload, retain=True)
        self._published = dict(retained)

    def _present_session(self) -> Session | None:
        """The open session, if any. Events that an earlier one left unconfirmed are queued again."""
        if self._session and self._session.idle:
            self._outbox.confirm()
        if (session := self._connection.session) is not self._session:
            self._outbox.put_back()
            self._session, self._published = session, {}
        return session

    def _open_session(self) -> Session:
        # A client id of its own: with a shared one, two hubs would throw each other out and never meet.
        subscriptions = self._first_subscriptions + self.inbox.subscriptions
        session = Session(
            self._settings, f"roomgaze-{self._run}", subscriptions, self.inbox.receive, self._topics.status
        )
        self._first_subscriptions = []  # from now on the hub knows better than the broker
        return session

    def _note_announced(self) -> None:
        self._store.notes.announced = sorted({*self._wanted, *self._obsolete})
        self._store.save()


def _epoch_s() -> float:
    """Unix time at zero on the monotonic clock. Never cached: a hub with no battery sets its clock late."""
    return time.time() - time.monotonic()
