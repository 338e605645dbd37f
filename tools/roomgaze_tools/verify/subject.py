"""What is verified: a network in each of its three forms, and the data to try them on."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.core.arrays import Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.camera import Camera
from roomgaze.perception.vision.models import Contract, Manifest, read_model
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools.conversion.export import FloatNetwork, infer, to_float
from roomgaze_tools.conversion.source import Source
from roomgaze_tools.conversion.upsampling import for_any_size
from roomgaze_tools.crops import LABELS, Crop, crops_of_view, read_crops
from roomgaze_tools.networks import CONTRACTS, answer

HELD_OUT = Path(__file__).parent / "held_out"
MAX_MOMENTS = 100  # of a recording, for its crops and for the detector
BATCH = 128


@dataclass(frozen=True)
class Subject:
    source: Source
    float_model: FloatNetwork
    int8: Network

    @classmethod
    def load(cls, folder: Path, name: str, factories: Sequence[str]) -> Self:
        """A manifest may name a factory, but only one that the engineer has named too is ever imported."""
        entry = Manifest.read(folder).networks[name]
        factory, path = entry.recipe.get("network"), folder / entry.checkpoint
        if factory and factory not in factories:
            raise InputError(
                f"{folder}: its {name} is built by {factory}. To run that code, add --network {factory}"
            )
        source, content = Source.load(path, factory), read_model(folder, entry)
        if hashlib.sha256(path.read_bytes()).hexdigest() != entry.checkpoint_sha256:
            raise InputError(
                f"{path}: another checkpoint than the one that {entry.file} was made from, by its SHA-256. "
                "Convert it again."
            )
        example = np.zeros(CONTRACTS[source.contract].input_shape, np.float32)
        return cls(source, FloatNetwork(for_any_size(to_float(source.network, example))), Network(content))

    @property
    def contract(self) -> Contract:
        return self.source.contract

    @property
    def forms(self) -> dict[str, Callable[[Floats], Floats]]:
        return {
            "torch": partial(answer, self.source.network),
            "float": partial(infer, self.float_model),
            "int8": partial(infer, self.int8),
        }


class View(NamedTuple):
    picture: Image
    camera: Camera
    heads_m: Floats
    angles_deg: Floats  # (heads, 2): room yaw and pitch
    people: Sequence[tuple[dict[str, str], str]]  # as `crops_of_view` takes them


@dataclass(frozen=True)
class Data:
    """Labelled crops, and a recording with its truth. What `folder` does not give is the bundled one."""

    folder: Path | None

    def __post_init__(self) -> None:
        if self.folder and not any((self.folder / name).is_file() for name in (LABELS, "truth.csv")):
            raise InputError(f"{self.folder}: no {LABELS} or truth.csv. Give --data crops or a recording.")

    @property
    def recording(self) -> Path:
        return self.folder if self.folder and (self.folder / "truth.csv").is_file() else bundled.DEMO

    @cached_property
    def crops(self) -> list[Crop]:
        if self.folder is None or (self.folder / LABELS).is_file():
            return read_crops(self.folder or HELD_OUT)
        crops = [crop for view in self.views() for crop in crops_of_view(*view)]
        if not crops:
            raise InputError(
                f"{self.folder}: truth.csv has no head in view with a yaw. Use another recording."
            )
        return crops

    def views(self) -> Iterator[View]:
        recording, truth = Recording(self.recording), read_tracks(self.recording / "truth.csv")
        listed = dict(truth.frames())
        stride, angles_deg = len(listed) // MAX_MOMENTS + 1, np.column_stack([truth.yaw_deg, truth.pitch_deg])
        moments = ((listed[frame], frames) for frame, _, frames in recording.ticks() if frame in listed)
        for number, (rows, frames) in enumerate(moments):
            for frame in frames if number % stride == 0 else ():
                yield View(
                    frame.image,
                    recording.cameras[frame.camera],
                    truth.position_m[rows],
                    angles_deg[rows],
                    [({}, name) for name in truth.names[rows]],
                )


def in_batches(network: Callable[[Floats], Floats], inputs: Floats) -> Floats:
    return np.concatenate([network(inputs[start : start + BATCH]) for start in range(0, len(inputs), BATCH)])
