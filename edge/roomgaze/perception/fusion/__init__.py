"""Each view's distribution over yaw, fused into one orientation in the room."""

from roomgaze.perception.fusion.orientation import FusionSettings, Orientation

__all__ = ["FusionSettings", "Orientation"]
