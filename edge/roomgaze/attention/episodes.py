"""Events as the difference between what was going on and what is. So each start gets exactly one end."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from roomgaze.attention.looks import Look
from roomgaze.attention.targets import person_target
from roomgaze.core.state import EndReason, Event


class Episodes:
    """The visits, stays in zones, looks, mutual gazes and joint attentions that are open."""

    def __init__(self) -> None:
        self._starts: dict[Hashable, Event] = {}
        self._zones: Mapping[int, Sequence[str]] = {}
        self._looks: list[tuple[int, str, bool]] = []

    def update(
        self, time_s: float, zones: Mapping[int, Sequence[str]], looks: Sequence[Look], reason: EndReason
    ) -> list[Event]:
        """Make this all that goes on: everyone's `zones`, smallest first, and the open `looks`, oldest first.

        Ends come before starts.
        """
        looking_now = [(look.person, look.target, look.on_target) for look in looks]
        if looking_now == self._looks and zones == self._zones:
            return []
        before, now = self._starts, dict[Hashable, Event]()
        for person, names in zones.items():
            now[person] = before.get(person) or Event("person_entered", time_s, person=person)
            for name in names:
                key: Hashable = ("zone", person, name)
                now[key] = before.get(key) or Event("zone_entered", time_s, person, zone=name)

        viewers = defaultdict[str, dict[int, Look]](dict)
        for look in looks:
            viewers[look.target][look.person] = look
            key = ("focus", look.person, look.target)
            now[key] = before.get(key) or Event("focus_started", time_s, look.person, target=look.target)

        # A look stays open for a while after its owner has turned away. That may keep a shared episode
        # going, but starts none.
        for look in looks:
            for other, back in viewers.get(person_target(look.person), {}).items():
                if look.person < other and look.target == person_target(other):
                    pair = (look.person, other)
                    key = ("mutual", pair)
                    if key in before or (look.on_target and back.on_target):
                        now[key] = before.get(key) or Event("mutual_gaze_started", time_s, people=pair)

        for target, group in viewers.items():
            key = ("joint", target)
            if len(group) < 2:
                continue
            if key in before:
                now[key] = before[key]
            elif len(looking := [person for person, look in group.items() if look.on_target]) >= 2:
                now[key] = Event(
                    "joint_attention_started",
                    time_s,
                    people=tuple(sorted(looking)),
                    target=target,
                    first=looking[0],
                )

        whereabouts = {**self._zones, **zones}  # a leaver's are the last that they had
        self._starts, self._zones, self._looks = now, zones, looking_now
        ends = [start.ended(time_s, reason) for key, start in reversed(before.items()) if key not in now]
        starts = [start for key, start in now.items() if key not in before]
        return [_with_zone(event, whereabouts) for event in ends + starts]


def _with_zone(event: Event, zones: Mapping[int, Sequence[str]]) -> Event:
    """A person's event says where they are at its own time, so an end may differ from its start."""
    if event.person is None or event.event_type in ("zone_entered", "zone_left"):
        return event
    return replace(event, zone=next(iter(zones[event.person]), None))
