"""One connection to the broker, from its login to its end."""

import ssl
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from roomgaze.config import Mqtt
from roomgaze.core.errors import InputError
from roomgaze.mqtt.topics import OFFLINE

KEEPALIVE_S = 10  # the broker sends the will after one and a half times this much silence
ANSWER_S = 5.0


class BrokerError(Exception):
    """The broker cannot be used. The message gives the cause and the cure."""


class Session:
    """One connection, with its own client: a paho client that reconnects repeats whatever it had queued."""

    def __init__(
        self,
        settings: Mqtt,
        client_id: str,
        subscriptions: Sequence[str],
        receive: Callable[[MQTTMessage], None],
        will_topic: str | None = None,
    ) -> None:
        """Blocks until the broker has let it in, or raises BrokerError."""
        self.ended = threading.Event()
        self._answered = threading.Event()
        self._answer: ReasonCode | None = None
        self._last: MQTTMessageInfo | None = None

        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.max_inflight_messages = 0  # no limit: callers wait for `idle`
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_message = lambda _client, _data, message: receive(message)
        if will_topic:
            client.will_set(will_topic, OFFLINE, qos=1, retain=True)
        if settings.username:
            client.username_pw_set(settings.username, settings.password_text)
        self._connect(settings)
        client.loop_start()
        self._answered.wait(ANSWER_S)
        if self._answer is None or self._answer.is_failure:
            self.close()
            if self._answer is None:
                raise BrokerError("it took the connection, but no login. Check port, tls and cert_file.")
            raise BrokerError(f"refused ({self._answer}). Check the username and password, or cert_file.")
        self._subscribed: set[str] = set()
        self.subscribe(subscriptions)

    def subscribe(self, topics: Iterable[str]) -> None:
        """To those of these topics that are new."""
        if new := [topic for topic in topics if topic not in self._subscribed]:
            self._subscribed.update(new)
            self._client.subscribe([(topic, 0) for topic in new])

    @property
    def idle(self) -> bool:
        """Whether the broker has confirmed all that was published. It confirms in order."""
        return self._last is None or (not self._last.rc and self._last.is_published())

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        self._last = self._client.publish(topic, payload, qos=1, retain=retain)

    def send(self, topic: str, payload: str) -> None:
        """Publish at QoS 0, with no confirmation."""
        self._client.publish(topic, payload)

    def close(self) -> None:
        """Disconnect cleanly, which cancels the will."""
        self._client.disconnect()
        self._client.loop_stop()
        # paho closes its sockets only when it is collected, which these references would put off.
        self._client.on_connect = self._client.on_disconnect = None

    def _connect(self, settings: Mqtt) -> None:
        try:
            if settings.tls:
                self._client.tls_set_context(settings.tls_context())  # read anew, as certificates are renewed
            self._client.connect(settings.host, settings.port, KEEPALIVE_S)
        except InputError as error:
            raise BrokerError(str(error)) from None
        except ssl.SSLCertVerificationError as error:
            raise BrokerError(
                f"its certificate is not trusted: {error.verify_message.rstrip('.')}. "
                "Check ca_file, the hub's clock, and that host is a name in the certificate."
            ) from None
        except (ssl.SSLError, ConnectionResetError):
            raise BrokerError("TLS failed. Check that port is its TLS port, and cert_file.") from None
        except OSError:
            raise BrokerError("no answer. Check its host and port.") from None

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        self._answer = reason
        self._answered.set()

    def _on_disconnect(self, *_: Any) -> None:
        self._answered.set()
        self.ended.set()
