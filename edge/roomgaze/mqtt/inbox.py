"""What the hub hears. A message sets a number or a flag, so that no flood can pile up."""

import json
import logging
import math
import time
from contextlib import suppress

from paho.mqtt.client import MQTTMessage

from roomgaze.mqtt.topics import OFF, ON, ONLINE, PROBE, Topics

LIFT_S = 1.0  # from OFF to the end of privacy, so that a flood of ON and OFF leaves it on
OTHER_HUB_S = 15.0  # another hub is there while its `health` is no older
RECORDER_S = 6.0  # likewise a recorder; longer than the time between two of `health`
COMPLAINT_S = 600.0  # between log lines about commands
LONGEST_WORD = 16

log = logging.getLogger(__name__)


class Inbox:
    """Keeps what the broker has told the hub, such as privacy mode. `receive` runs on paho's thread."""

    def __init__(self, topics: Topics, run: str, private: bool) -> None:
        self.subscriptions = [
            topics.privacy,
            topics.privacy_set,
            topics.health,
            topics.recording,
            topics.birth,
        ]
        self.briefed = False  # the broker has had its say on privacy mode; from then on the hub knows better
        self.resend_wanted = False
        self._topics = topics
        self._run = run
        self._private_until_s = math.inf if private else -math.inf
        self._other_hub_s = self._recorder_s = self._complained_s = -math.inf

    def is_private(self, time_s: float) -> bool:
        return time_s < self._private_until_s

    def hears_other_hub(self, time_s: float) -> bool:
        return time_s - self._other_hub_s < OTHER_HUB_S

    def hears_recorder(self, time_s: float) -> bool:
        return time_s - self._recorder_s < RECORDER_S

    def receive(self, message: MQTTMessage) -> None:
        topics, payload = self._topics, message.payload
        word = payload.decode(errors="replace").strip().upper() if len(payload) <= LONGEST_WORD else None
        if message.topic == topics.privacy_set:
            if payload == PROBE.encode():  # it comes behind any retained `privacy`
                self.briefed = True
            else:
                self._obey(None if message.retain else word)
        elif message.retain:
            # The broker remembers privacy for a hub whose disk could not.
            if message.topic == topics.privacy and not self.briefed:
                if word == ON:
                    self._obey(ON)
                self.briefed = word in (ON, OFF)
        elif message.topic == topics.recording:
            self._recorder_s = time.monotonic()
        elif message.topic == topics.birth:
            self.resend_wanted |= word == ONLINE.upper()
        elif message.topic == topics.health:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                if json.loads(payload)["run"] != self._run:
                    self._other_hub_s = time.monotonic()

    def _obey(self, word: str | None) -> None:
        time_s = time.monotonic()
        if word == ON:
            self._private_until_s = math.inf
        elif word == OFF:
            self._private_until_s = min(self._private_until_s, time_s + LIFT_S)
        elif time_s - self._complained_s > COMPLAINT_S:
            self._complained_s = time_s
            log.warning("%s: ignoring a command. Send ON or OFF, not retained.", self._topics.privacy_set)
