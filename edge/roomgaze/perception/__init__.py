"""Frames in, people out."""

from roomgaze.perception.perception import Lap, Perception, Witness, ignore

__all__ = ["Lap", "Perception", "Witness", "ignore"]
