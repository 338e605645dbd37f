"""Pictures of what the pipeline found, for `roomgaze replay --video`."""

from roomgaze.commands.overlay.video import Overlay, filmed

__all__ = ["Overlay", "filmed"]
