"""Events as the difference between what was going on and what is. So each start gets exactly one end."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from roomgaze.attention.looks import Look
from roomgaze.attention.targets import person_target
from roomgaze.core.state import EndReason, Event


class Episodes:
    """The visits, looks, mutual gazes and joint attentions that have started and not ended."""

    def __init__(self) -> None:
        self._starts: dict[Hashable, Event] = {}

    def update(
        self, time_s: float, people: Iterable[int], looks: Sequence[Look], reason: EndReason
    ) -> list[Event]:
        """Make `people` and their open `looks`, oldest first, all that goes on. Ends come before starts."""
        before, now = self._starts, dict[Hashable, Event]()
        for person in people:
            now[person] = before.get(person) or Event("person_entered", time_s, person=person)

        viewers = defaultdict[str, dict[int, Look]](dict)
        for look in looks:
            viewers[look.target][look.person] = look
            key: Hashable = ("focus", look.person, look.target)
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

        self._starts = now
        ends = [start.ended(time_s, reason) for key, start in reversed(before.items()) if key not in now]
        return ends + [start for key, start in now.items() if key not in before]
