"""What capture hands to the pipeline."""

from dataclasses import dataclass
from functools import cached_property

from roomgaze.core.arrays import Image
from roomgaze.core.thumbnail import thumbnail


@dataclass(frozen=True)
class Frame:
    """One picture, at any size that has the shape of its camera's calibration."""

    camera: int  # index into the pipeline's cameras
    image: Image
    time_s: float  # when it arrived, on the pipeline's clock; the pipeline allows for `delay_s`
    after_dropped: bool = False  # the one before it was never taken: a gap is the hub's, not the camera's

    @cached_property
    def thumbnail(self) -> Image:
        """Made at its first use. A copy by `replace` makes its own."""
        return thumbnail(self.image)
