"""The real daemon on the bundled recording, with a subscriber that prints what the broker passes on."""

import asyncio
import json
import logging
import signal
import socket
import threading
import time
from collections.abc import AsyncIterator
from concurrent import futures
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.config import ConsoleSettings, Mqtt, read_room
from roomgaze.console.gate import Gate
from roomgaze.console.live import LiveRoutes
from roomgaze.console.server import serving
from roomgaze.core.errors import InputError
from roomgaze.files.state_store import StateStore
from roomgaze.hub.assembly import Installation
from roomgaze.hub.daemon import Daemon
from roomgaze.hub.service import signalled
from roomgaze.mqtt.topics import OFFLINE, Topics

LOOPBACK = "127.0.0.1"
ECHO_S = 2.0  # for the daemon's last messages to come back
BROKER_SHUTDOWN_S = 2.0  # it takes a few milliseconds, unless it hangs
DISCONNECT, LEAVING_S = b"\xe0", 0.1  # the first byte of that packet, which amqtt reads alone
ENVELOPE = ("schema", "room", "run", "seq", "time_s")  # the same in every event, or of no interest here

log = logging.getLogger(__name__)


async def run_demo(named_broker: Mqtt | None, seconds: float | None) -> None:
    room = read_room(bundled.DEMO / "room.toml")
    recording = Recording(bundled.DEMO)
    installation = Installation.build(room, recording.cameras)
    stop = signalled(signal.SIGTERM, signal.SIGINT)
    if seconds is not None:
        asyncio.get_running_loop().call_later(seconds, stop.set)

    if named_broker:
        log.info("broker %s:%d: connecting", named_broker.host, named_broker.port)
    async with nullcontext(named_broker) if named_broker else embedded_broker() as broker:
        installation = replace(installation, room=room.model_copy(update={"mqtt": broker}))
        daemon, gate = Daemon(installation, StateStore(), stand_ins=[recording.loop]), Gate()
        topics = Topics(broker, room, installation.camera_names)
        async with serving(
            ConsoleSettings(port=0), gate, LiveRoutes(lambda: daemon.snapshot).routes
        ) as address:
            _print_directions(broker, topics, gate.link(address))
            async with subscription(broker, topics, stop) as messages:
                printer = asyncio.create_task(print_until_offline(messages, topics))
                printer.add_done_callback(lambda _: stop.set())  # as when stdout is closed
                await daemon.run(stop)
                with suppress(TimeoutError):
                    await asyncio.wait_for(printer, ECHO_S)


def _print_directions(broker: Mqtt, topics: Topics, link: str) -> None:
    print("Playing a rendered recording in a loop; Ctrl-C stops it. To listen from another terminal:")
    print(f"  mosquitto_sub -h {broker.host} -p {broker.port} -v -t '{topics.root}/#'")
    print(f"To watch it in a browser, open this link, which works once: {link}")
    print("From the broker, leaving out the topics state, health, camera, looked_at and totals:", flush=True)


class _SlowToLeave:
    """Holds a client's DISCONNECT back. amqtt drops what is published just before it, as by mosquitto_pub."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.read, self.feed_eof = reader, reader.read, reader.feed_eof

    async def readexactly(self, count: int) -> bytes:
        if (data := await self._reader.readexactly(count)) == DISCONNECT:
            await asyncio.sleep(LEAVING_S)
        return data


@asynccontextmanager
async def embedded_broker() -> AsyncIterator[Mqtt]:
    """Run a broker on a free port of loopback.

    It has a thread and a loop of its own, which end with the process: amqtt's shutdown waits for
    ever if a client's packet arrives just as its reader is cancelled.
    """
    try:
        from amqtt.broker import Broker
    except ImportError:
        raise InputError(
            'demo: no embedded broker. Install the extra "roomgaze[demo]", or use --broker HOST:PORT.'
        ) from None
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)  # it warns of every anonymous client
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    clients: set[asyncio.StreamWriter] = set()

    class PatientBroker(Broker):  # type: ignore[misc]
        async def stream_connected(
            self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
        ) -> None:
            clients.add(writer)
            await super().stream_connected(_SlowToLeave(reader), writer, listener_name)
            clients.discard(writer)
            writer.close()

        async def shutdown(self) -> None:
            for writer in clients:  # amqtt leaves them connected
                writer.close()
            await super().shutdown()

    async def start() -> Broker:
        await (broker := PatientBroker(config)).start()
        return broker

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    broker = await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(start(), loop))
    try:
        yield Mqtt(host=LOOPBACK, port=port)
    finally:
        shutdown = asyncio.run_coroutine_threadsafe(broker.shutdown(), loop)
        await asyncio.to_thread(futures.wait, [shutdown], BROKER_SHUTDOWN_S)


@asynccontextmanager
async def subscription(
    broker: Mqtt, topics: Topics, stop: asyncio.Event
) -> AsyncIterator[asyncio.Queue[MQTTMessage]]:
    """The room's messages, once the broker has granted them, so that the first event is not missed."""
    loop = asyncio.get_running_loop()
    messages: asyncio.Queue[MQTTMessage] = asyncio.Queue()
    granted = asyncio.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe(f"{topics.root}/#", qos=1)  # type: ignore[assignment]
    client.on_subscribe = lambda *_: loop.call_soon_threadsafe(granted.set)  # type: ignore[assignment]
    client.on_message = lambda *given: loop.call_soon_threadsafe(messages.put_nowait, given[-1])  # type: ignore[assignment]
    client.reconnect_delay_set(1, 1)
    client.connect_async(broker.host, broker.port)
    client.loop_start()
    try:
        either = [asyncio.create_task(event.wait()) for event in (granted, stop)]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not granted.is_set():
            raise InputError(
                f"demo: the broker {broker.host}:{broker.port} did not answer, or wants a login. "
                "Name one that is open, or leave out --broker."
            )
        yield messages
    finally:
        client.disconnect()
        await asyncio.to_thread(client.loop_stop)


async def print_until_offline(messages: asyncio.Queue[MQTTMessage], topics: Topics) -> None:
    start_s = time.monotonic()
    chatty = {topics.state, topics.health, *topics.camera_status, topics.looked_at, *topics.totals.values()}
    while True:
        message = await messages.get()
        if message.retain or message.topic in chatty:
            continue  # a message that is marked as retained is from an earlier run
        label, text = message.topic.removeprefix(f"{topics.root}/"), message.payload.decode()
        if message.topic in (topics.event, topics.center) and text:
            fields = {key: value for key, value in json.loads(text).items() if key not in ENVELOPE}
            label = fields.pop("event_type", label)
            text = " ".join(f"{key}={value}" for key, value in fields.items() if value) or "nobody"
        print(f"{time.monotonic() - start_s:6.1f} s  {label:<26} {text}", flush=True)
        if (message.topic, text) == (topics.status, OFFLINE):
            return
