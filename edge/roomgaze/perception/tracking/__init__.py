"""From views to heads in the room, and from heads to people with lasting ids."""

from roomgaze.perception.tracking.tracker import MAX_PEOPLE

__all__ = ["MAX_PEOPLE"]
