"""What is verified: a network in each of its three forms."""

import hashlib
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Entry, Manifest, read_model
from roomgaze.perception.vision.pose import CropNetwork
from roomgaze_tools.conversion.calibration import at_any_height
from roomgaze_tools.conversion.export import to_float
from roomgaze_tools.conversion.rewrites import for_any_size
from roomgaze_tools.conversion.source import Source, infer
from roomgaze_tools.conversion.twin import answers_as_torch, float_twin
from roomgaze_tools.crops import read_crops
from roomgaze_tools.label.turns import nearest_turn
from roomgaze_tools.verify.angles import crop_scores, owners_of
from roomgaze_tools.verify.data import HELD_OUT_TURNS, Data, Tick
from roomgaze_tools.verify.rooms import detection_scores
from roomgaze_tools.verify.scores import Items, Scores

SAMPLED_CROPS, SAMPLED_PICTURES, PICTURE_PX = 128, 4, (448, 352)


@dataclass(frozen=True)
class Subject:
    source: Source
    float_model: CropNetwork  # what was quantized: after a remedy, its weights are not the checkpoint's
    int8: CropNetwork

    @classmethod
    def of(cls, source: Source, float_model: bytes, int8: bytes) -> Self:
        return cls(source, source.open(for_any_size(float_model)), source.open(int8))

    @classmethod
    def load(cls, folder: Path, name: str, factories: Sequence[str]) -> Self:
        """A manifest may name a factory, but only one that the engineer has named too is ever imported."""
        entry = Manifest.read(folder).networks[name]
        if (factory := entry.recipe.get("network")) and factory not in factories:
            raise InputError(
                f"{folder}: its {name} is built by {factory}. To run that code, add --network {factory}"
            )
        source = Source.load(checkpoint_of(folder, entry), factory, entry.declaration)
        kept = entry.float_file and ((folder / entry.float_file).exists() or "remedies" in entry.recipe)
        int8 = read_model(folder / entry.file, entry.sha256)
        if kept:
            return cls.of(source, read_model(folder / str(entry.float_file), entry.float_sha256), int8)
        return cls.of(source, float_twin(source, int8) or to_float(source), int8)

    @property
    def forms(self) -> dict[str, CropNetwork]:
        return {"torch": self.source.in_torch, "float": self.float_model, "int8": self.int8}


def checkpoint_of(folder: Path, entry: Entry) -> Path:
    if (
        hashlib.sha256((path := folder / entry.checkpoint).read_bytes()).hexdigest()
        != entry.checkpoint_sha256
    ):
        raise InputError(
            f"{path}: another checkpoint than the one that {entry.file} was made from, by its SHA-256. "
            "Convert it again."
        )
    return path


def scores_of(
    source: Source, forms: Mapping[str, CropNetwork], data: Data, ticks: Iterable[Tick] | None = None
) -> dict[str, Scores]:
    """Each form's. A detector's float model is not scored apart, but stands in for torch, which is slower."""
    if source.contract == "detector":
        forms, inputs = dict(forms), sampled_inputs(source, data)
        if (quick := forms.pop("float", None)) and answers_as_torch(source, quick, inputs):
            forms["torch"] = quick
        return detection_scores(forms, data.views(ticks))
    score = partial(crop_scores, data=data) if source.declaration else partial(_turn_scores, source)
    return {name: score(form) for name, form in forms.items()}


def _turn_scores(source: Source, network: CropNetwork) -> Scores:
    """Heads that face any way are no test of four turns from the front, so it has crops of its own."""
    crops = read_crops(HELD_OUT_TURNS)
    said = infer(network, at_any_height(source, np.array([crop.picture for crop in crops])))
    right = said.reshape(len(crops), -1).argmax(axis=1) == nearest_turn(np.array([c[1:3] for c in crops]))
    return {"turns": Items(100.0 * right, owners_of(crops))}


def sampled_inputs(source: Source, data: Data) -> Floats:
    """A few from the data, to follow through the layers."""
    if source.contract == "detector":
        views = itertools.islice(data.views(), SAMPLED_PICTURES)
        return at_any_height(source, np.array([cv2.resize(view.picture, PICTURE_PX) for view in views]))
    crops = data.crops(source.framing) if source.declaration else read_crops(HELD_OUT_TURNS)
    crops = crops[:: len(crops) // SAMPLED_CROPS + 1]
    pictures, elevation_deg = [crop.picture for crop in crops], [crop.elevation_deg for crop in crops]
    return source.prepared(np.array(pictures), np.nan_to_num(elevation_deg))
