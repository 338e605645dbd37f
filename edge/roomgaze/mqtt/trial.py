"""Trying a broker out from beside the hub, with empty messages that nobody acts on."""

import queue
import secrets
import time
from contextlib import closing, suppress
from typing import NamedTuple

from paho.mqtt.client import MQTTMessage

from roomgaze.config import Mqtt
from roomgaze.mqtt.session import ANSWER_S, Session
from roomgaze.mqtt.topics import ON, PROBE, Topics


class Trial(NamedTuple):
    """What the broker has shown."""

    denied: list[str]  # the topics, as an ACL would list them, that the hub may not both write and read
    private: bool  # by the retained `privacy`


def try_broker(settings: Mqtt, topics: Topics) -> Trial:
    """Log in, and wait for the messages to come back: a broker drops forbidden ones in silence.

    Raises BrokerError.
    """
    unheard = {f"{topics.root}/check": f"{topics.root}/#", topics.privacy_set: topics.privacy_set}
    if settings.discovery:
        unheard[topics.config("sensor", "check")] = f"{settings.discovery_prefix}/+/{topics.node}/#"
    heard, private = queue.SimpleQueue[MQTTMessage](), False
    session = Session(settings, f"roomgaze-{secrets.token_hex(4)}", [topics.privacy, *unheard], heard.put)
    with closing(session), suppress(queue.Empty):
        for topic in unheard:
            session.publish(topic, PROBE)
        deadline_s = time.monotonic() + ANSWER_S
        while unheard:
            message = heard.get(timeout=max(0.0, deadline_s - time.monotonic()))
            unheard.pop(message.topic, None)
            private |= (message.topic, message.payload) == (topics.privacy, ON.encode())
    return Trial(list(unheard.values()), private)
