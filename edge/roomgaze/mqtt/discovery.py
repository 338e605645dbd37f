"""Home Assistant's discovery messages: one for each entity, the form that openHAB reads too.

The templates are constants. Names go only into `name`, which neither program treats as a template.
"""

from collections.abc import Iterator
from importlib.metadata import version
from typing import TypeAlias, get_args

from roomgaze.config import RoomFile, topic_id
from roomgaze.core.state import EventType, Sensing
from roomgaze.messages import JsonObject, encode
from roomgaze.mqtt.topics import OFFLINE, ONLINE, Topics

Entity: TypeAlias = tuple[str, str, str, str, JsonObject]  # component, key, name, state topic, other settings

ANYONE = {"value_template": "{{ 'ON' if value | int(0) > 0 else 'OFF' }}"}
MEASURED = {"state_class": "measurement"}
DIAGNOSTIC = {"entity_category": "diagnostic"}
WHILE_OK = "{{ 'online' if value == 'ok' else 'offline' }}"
UNLESS_LATE = "{{ '{}' if value_json.late is defined else value }}"  # an empty object is no event


def discovery(room: RoomFile, topics: Topics) -> dict[str, str]:
    """The retained payload of each config topic."""
    software = {"sw_version": version("roomgaze")}
    device = {"identifiers": [topics.root], "name": room.room.name, "model": "roomgaze", **software}
    online = [{"topic": topics.status}]
    seeing = [*online, {"topic": topics.sensing, "value_template": WHILE_OK}]
    return {
        topics.config(component, key): encode(
            {
                "name": name,
                "unique_id": f"{topics.root}/{key}",
                "default_entity_id": f"{component}.{topics.node}_{key}".replace("-", "_").lower(),
                "state_topic": state_topic,
                **settings,
                "availability": availability,
                "availability_mode": "all",
                "device": device,
                "origin": {"name": "roomgaze", **software},
            }
        )
        for entities, availability in ((_of_the_room(room, topics), seeing), (_of_the_hub(topics), online))
        for component, key, name, state_topic, settings in entities
    }


def _of_the_room(room: RoomFile, topics: Topics) -> Iterator[Entity]:
    yield "binary_sensor", "occupancy", "Occupancy", topics.people, {"device_class": "occupancy", **ANYONE}
    yield "sensor", "people", "People", topics.people, {"icon": "mdi:account-multiple", **MEASURED}
    events = {"event_types": get_args(EventType), "value_template": UNLESS_LATE}
    yield "event", "attention", "Attention", topics.event, events
    for target in room.targets:
        id_, viewers, eye = topic_id(target), topics.viewers[target.name], {"icon": "mdi:eye"}
        yield "binary_sensor", f"{id_}_watched", f"{target.name} watched", viewers, eye | ANYONE
        yield "sensor", f"{id_}_viewers", f"{target.name} viewers", viewers, eye | MEASURED


def _of_the_hub(topics: Topics) -> Iterator[Entity]:
    switch = {"command_topic": topics.privacy_set, "qos": 1, "icon": "mdi:eye-off"}
    yield "switch", "privacy", "Privacy", topics.privacy, switch
    words = {"device_class": "enum", "options": get_args(Sensing)}
    yield "sensor", "sensing", "Sensing", topics.sensing, words | DIAGNOSTIC
    figures = [("frame_rate", "Frame rate", "fps", "fps"), ("tick_time", "Tick time", "tick_median_ms", "ms")]
    for key, name, field, unit in figures:
        figure = {"value_template": "{{ value_json." + field + " }}", "unit_of_measurement": unit}
        yield "sensor", key, name, topics.health, figure | MEASURED | DIAGNOSTIC
    problem = {
        "device_class": "problem",
        "value_template": "{{ 'ON' if value_json.problems else 'OFF' }}",
        "json_attributes_topic": topics.health,
        "json_attributes_template": "{{ {'problems': value_json.problems} | tojson }}",
    }
    yield "binary_sensor", "problem", "Problem", topics.health, problem | DIAGNOSTIC
    link = {"device_class": "connectivity", "payload_on": ONLINE, "payload_off": OFFLINE}
    for (name, id_), status in zip(topics.camera_ids.items(), topics.camera_status, strict=True):
        yield "binary_sensor", f"camera_{id_}", f"Camera {name}", status, link | DIAGNOSTIC
