"""The labelled pictures on which networks are tried."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.core.frame import Frame
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.camera import Camera
from roomgaze_tools.crops import LABELS, USUAL, Crop, Framing, crops_of_view, read_crops
from roomgaze_tools.evaluate.inputs import room_of

HELD_OUT, HELD_OUT_TURNS = Path(__file__).parent / "held_out", Path(__file__).parent / "held_out_turns"
# Of a recording, for its crops and for the detector. Fewer will not do: on every other one, the shipped
# detector's loss of recall reads from 0.4 to 1.0 points, and the limit is 1.
MAX_MOMENTS = 100

Tick: TypeAlias = tuple[int, float, list[Frame]]


class View(NamedTuple):
    picture: Image
    camera: Camera
    heads_m: Floats
    angles_deg: Floats  # (heads, 2): room yaw and pitch
    people: Sequence[tuple[dict[str, str], str]]  # as `crops_of_view` takes them


@dataclass(frozen=True, eq=False)
class Data:
    """Labelled crops, and a recording with its truth. What `folder` does not give is the bundled one."""

    folder: Path | None
    _crops: dict[Framing, list[Crop]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.folder and not any((self.folder / name).is_file() for name in (LABELS, "truth.csv")):
            raise InputError(f"{self.folder}: no {LABELS} or truth.csv. Give --data crops or a recording.")

    @property
    def recording(self) -> Path:
        return self.folder if self.folder and (self.folder / "truth.csv").is_file() else bundled.DEMO

    def open_recording(self) -> Recording:
        return Recording(self.recording, room_of(self.recording, None).calibrated_cameras())

    def crops(self, framing: Framing = USUAL) -> list[Crop]:
        """The same heads in the same order, whatever the framing."""
        if framing not in self._crops:
            if self.folder is None or (self.folder / LABELS).is_file():
                self._crops[framing] = read_crops(self.folder or HELD_OUT, framing)
            else:
                self._crops[framing] = [
                    crop for view in self.views() for crop in crops_of_view(*view, framing)
                ]
        if not self._crops[framing]:
            raise InputError(
                f"{self.folder}: truth.csv has no head in view with a yaw. Use another recording."
            )
        return self._crops[framing]

    def views(self, ticks: Iterable[Tick] | None = None) -> Iterator[View]:
        """From the recording's `ticks`, if someone else decodes them."""
        recording, truth = self.open_recording(), read_tracks(self.recording / "truth.csv")
        listed = dict(truth.frames())
        stride, angles_deg = len(listed) // MAX_MOMENTS + 1, np.column_stack([truth.yaw_deg, truth.pitch_deg])
        moments = (
            (listed[frame], frames) for frame, _, frames in ticks or recording.ticks() if frame in listed
        )
        number = None
        for number, (rows, frames) in enumerate(moments):
            for frame in frames if number % stride == 0 else ():
                yield View(
                    frame.image,
                    recording.cameras[frame.camera],
                    truth.position_m[rows],
                    angles_deg[rows],
                    [({}, name) for name in truth.names[rows]],
                )
        if number is None:
            raise InputError(
                f"{self.recording}: truth.csv lists no frame that is replayed. Check its frame column."
            )
