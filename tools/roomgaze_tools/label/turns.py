"""The four turns, as the subject would name them; the network's input; and a folder of labelled pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Image, Ints
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.pose import CROP_PX
from roomgaze.perception.vision.voit import HEAD
from roomgaze_tools.crops import MAX_CROPS
from roomgaze_tools.photos import decode_picture, picture_files
from roomgaze_tools.simulate.scene import AXES
from roomgaze_tools.simulate.scene import TURNS as TURNS

SIDE_PX = 16
MASK = np.hypot(*(np.indices((SIDE_PX, SIDE_PX)) - (SIDE_PX - 1) / 2)) <= SIDE_PX / 2
FLAT_SPREAD, INPUT_LIMIT = 2.0, 3.0  # in grey levels, and in standard deviations


def turn_input(crops: Image) -> Floats:
    """(n, 16, 16, 1): the middle of each pose crop in grey, within a circle, by its own mean and spread."""
    greys = (cv2.cvtColor(crop[HEAD, HEAD], cv2.COLOR_BGR2GRAY) for crop in crops)
    small = np.array(
        [cv2.resize(grey, MASK.shape, interpolation=cv2.INTER_AREA) for grey in greys], np.float32
    )
    mean, spread = (measure(small, axis=(1, 2), where=MASK, keepdims=True) for measure in (np.mean, np.std))
    return np.asarray(MASK * ((small - mean) / (spread + FLAT_SPREAD)).clip(-INPUT_LIMIT, INPUT_LIMIT))[
        ..., None
    ]


def nearest_turn(angles_deg: Floats) -> Ints:
    """An index into TURNS for each view yaw and pitch, (n, 2)."""
    return np.asarray((angles_deg @ np.transpose(AXES)).argmax(axis=1))


class Labelled(NamedTuple):
    """Head crops, each with its turn and its person."""

    crops: Image
    turns: Ints
    people: Sequence[str]


def picture_path(folder: Path, turn: str, video: Path, frame: int) -> Path:
    return folder / turn / f"{video.stem}-{frame:06}.png"


def read_labelled(folder: Path) -> Labelled:
    """What `label` wrote, or pictures sorted by hand. A name's part before its last "-" is the person."""
    parts = {path.name.lower(): path for path in folder.glob("*") if path.is_dir()}
    files = [picture_files(parts[turn]) if turn in parts else [] for turn in TURNS]
    for turn, own in zip(TURNS, files, strict=True):
        if not 2 <= len(own) <= MAX_CROPS:
            raise InputError(
                f"{folder / turn}: {len(own)} pictures. Give 2 to {MAX_CROPS} of each turn, as from: "
                "roomgaze-tools label"
            )
    paths = [path for own in files for path in own]
    pictures = (decode_picture(path.read_bytes(), path) for path in paths)
    return Labelled(
        np.array([cv2.resize(each, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA) for each in pictures]),
        np.repeat(np.arange(len(TURNS)), list(map(len, files))),
        [path.stem.rpartition("-")[0] for path in paths],
    )
