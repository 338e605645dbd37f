"""Frames in, people out."""

from roomgaze.perception.perception import Lap, Perception, Trace, ignore

__all__ = ["Lap", "Perception", "Trace", "ignore"]
