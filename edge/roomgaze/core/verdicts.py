"""What perception tells the hub about the cameras."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from roomgaze.core.problems import CameraFault


@dataclass(frozen=True)
class Verdicts:
    """What comparing the views of people has shown. Cameras are given by index."""

    faults: Mapping[int, CameraFault] = field(default_factory=dict)  # of those that are not used
    agreed: Set[int] = frozenset()  # those that are known to point as they were calibrated
    delays_s: Mapping[int, float] = field(default_factory=dict)  # behind the earliest, beyond the calibration
