"""Matching each start with its end."""


def unmatched(events):
    """The starts that never ended and the ends that never started. A repeated message counts once."""
    going_on, strays = {}, []
    for event in {(event["run"], event["seq"]): event for event in events}.values():
        kind = event["event_type"].split("_")[0]
        about = event.get("zone" if kind == "zone" else "target")
        episode = event["run"], kind, event.get("person"), str(event.get("people")), about
        start = going_on.pop(episode, None)
        if "reason" not in event:
            going_on[episode] = event
            strays += [start] if start else []
        elif start is None:
            strays.append(event)
    return strays + list(going_on.values())
