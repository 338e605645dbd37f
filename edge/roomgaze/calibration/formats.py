"""Other tools' calibration files. All of them use OpenCV's lens models and x_cam = R @ x + t."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.files.validation import read_text
from roomgaze.geometry.camera import Camera

# The usual names of each part, in lower case and with only their letters.
ALIASES = {
    "matrix": ("k", "m", "mtx", "matrix", "cameramatrix", "intrinsic", "intrinsics", "intrinsicmatrix"),
    "distortion": (
        "d",
        "dist",
        "distortion",
        "distortions",
        "distcoeffs",
        "distortioncoeffs",
        "distortioncoefficients",
    ),
    "rotation": ("r", "rvec", "rot", "rotation", "rotationvector", "rotationmatrix"),
    "translation": ("t", "tvec", "translation", "translationvector"),
    "width": ("w", "width", "imagewidth"),
    "height": ("h", "height", "imageheight"),
    "size": ("size", "imagesize"),
    "model": ("model", "distortionmodel", "fisheye", "fisheyemodel"),
    "delay_s": ("delays",),
}
PARTS = {alias: part for part, aliases in ALIASES.items() for alias in aliases}
FISHEYE = ("fisheye", "equidistant", "true", "1", "1.0")
KNOWN = "OpenCV's XML or YAML, ROS camera_info, EasyMocap, Pose2Sim or Anipose"


@dataclass
class ForeignCamera:
    """All that the files say of one camera, in their own units and axes."""

    name: str
    parts: dict[str, Any] = field(default_factory=dict)

    @property
    def has_pose(self) -> bool:
        return "rotation" in self.parts and "translation" in self.parts

    def camera(self, size: tuple[int, int] | None) -> Camera:
        """`size` is for a file that gives none. Without a pose, it is at the origin."""
        parts = self.parts
        if "matrix" not in parts:
            raise InputError(
                f'camera "{self.name}": it has a pose, but no lens. Add the file with its matrix.'
            )
        given = parts.get(
            "size", (parts["width"], parts["height"]) if "height" in parts and "width" in parts else size
        )
        if given is None:
            raise InputError(
                f'camera "{self.name}": no file gives its picture size. Add --size WIDTHxHEIGHT.'
            )
        try:
            width, height = map(int, _numbers(given))
            rotation = _numbers(parts.get("rotation", [0, 0, 0]))
            return Camera(
                self.name,
                width,
                height,
                _numbers(parts["matrix"]).reshape(3, 3),
                _numbers(parts.get("distortion", [0, 0, 0, 0])),
                rotation.reshape(3, 3) if len(rotation) == 9 else Rotation.from_rotvec(rotation).as_matrix(),
                _numbers(parts.get("translation", [0, 0, 0])).reshape(3),
                "fisheye" if str(parts.get("model")).lower() in FISHEYE else "pinhole",
                float(parts.get("delay_s", 0.0)),
            )
        except (ValueError, TypeError, LookupError):
            raise InputError(
                f'camera "{self.name}": a matrix or vector has the wrong number of values. Export it again.'
            ) from None


def read_foreign(paths: Sequence[Path]) -> list[ForeignCamera]:
    """The cameras in all the files. Parts with the same camera name are joined."""
    cameras: dict[str, ForeignCamera] = {}
    for path in paths:
        try:
            found = [(name, parts) for name, table in _tables(path) if (parts := _parts(table))]
        except (
            ValueError,
            TypeError,
            AttributeError,
            RecursionError,
            SystemError,
            cv2.error,
            yaml.YAMLError,
        ):
            found = []
        if not any(parts.keys() & {"matrix", "rotation"} for _, parts in found):
            raise InputError(f"{path}: no camera can be read from it. Give a file of {KNOWN}.")
        for name, parts in found:
            known = cameras.setdefault(name, ForeignCamera(name)).parts
            if known.keys() & parts.keys() & {"matrix", "rotation"}:
                raise InputError(f'{path}: camera "{name}" has come up before. Rename one, or leave one out.')
            known |= parts
    return list(cameras.values())


def _tables(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    text = read_text(path).strip()
    from_file = re.sub(r"(?i)[_-](config|calib\w*|intr\w*|extr\w*)$", "", path.stem)
    if path.suffix.lower() == ".toml":
        tables = tomllib.loads(text).items()
        yield from ((str(table.get("name", key)), table) for key, table in tables if key != "metadata")
    elif path.suffix.lower() == ".json":
        yield from ((str(table.get("name")), table) for table in json.loads(text).get("cameras"))
    elif "opencv" not in text:
        table = yaml.safe_load(text.removeprefix("%YAML:1.0"))
        yield str(table.get("camera_name", from_file)), table
    elif "names" in (table := _opencv(text)):
        for name in table["names"]:
            yield name, {key.partition("_")[0]: table[key] for key in table if key.partition("_")[2] == name}
    else:
        yield from_file, table


def _opencv(text: str) -> dict[str, Any]:
    def value(node: cv2.FileNode) -> Any:
        if node.isSeq():
            return [value(node.at(i)) for i in range(node.size())]
        if node.isMap():
            return node.mat() if "dt" in node.keys() else None  # noqa: SIM118 (it has no __contains__)
        return node.string() if node.isString() else f"{node.real():g}"

    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    return {key: value(storage.getNode(key)) for key in storage.root().keys()}  # noqa: SIM118


def _parts(table: Mapping[str, Any]) -> dict[str, Any]:
    plain = {re.sub("[^a-z]", "", key.lower()): value for key, value in table.items()}
    return {PARTS[key]: value for key, value in plain.items() if key in PARTS}


def _numbers(value: Any) -> Floats:
    """ROS wraps a matrix in a table."""
    return np.array(value["data"] if isinstance(value, dict) else value, float).ravel()
