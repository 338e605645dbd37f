"""The calibration file, `cameras.json`."""

import json
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

import numpy as np
from pydantic import Field, field_validator, model_validator

from roomgaze.core.errors import InputError
from roomgaze.core.section import Section
from roomgaze.files.durable import replace_text
from roomgaze.files.validation import read_text, validate
from roomgaze.geometry.camera import Camera

MAX_CAMERAS = 8
MAX_SIDE_PX = 4096
MAX_DISTANCE_M = 100.0  # from the origin; a room in centimetres or millimetres is beyond it
MIN_BASELINE_M = 0.1  # between the two cameras that are furthest apart
MAX_DEPTH_M = 0.1  # under the floor: the error of a camera that stands on it
ROTATION_TOLERANCE = 5e-3  # admits a matrix that was rounded to three decimals
COEFFICIENTS = {"pinhole": (4, 5, 8, 12, 14), "fisheye": (4,)}

Vector: TypeAlias = tuple[float, float, float]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]
Side: TypeAlias = Annotated[int, Field(ge=16, le=MAX_SIDE_PX)]


class CameraEntry(Section):
    """One camera's intrinsics and extrinsics, as the file spells them."""

    name: str = Field(min_length=1)
    width: Side
    height: Side
    K: Matrix
    dist: tuple[float, ...]
    R: Matrix
    t: Vector
    model: Literal["pinhole", "fisheye"] = "pinhole"
    delay_s: float = Field(0.0, ge=-2.0, le=2.0)

    @field_validator("model", mode="before")
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word

    @field_validator("dist", "t", mode="before")
    @classmethod
    def _flat(cls, vector: object) -> object:
        """OpenCV returns these as a matrix of one row or one column."""
        if isinstance(vector, list) and all(isinstance(row, list) for row in vector):
            return [value for row in vector for value in row]
        return vector

    @model_validator(mode="after")
    def _is_a_lens(self) -> Self:
        (fx, _, cx), (zero, fy, cy), last_row = self.K
        if min(fx, fy) < 10 or zero != 0 or last_row != (0, 0, 1):
            raise ValueError("K is no camera matrix. Give [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels")
        if not (0 < cx < self.width and 0 < cy < self.height):
            raise ValueError(
                f"K has its centre outside the {self.width}x{self.height} picture. "
                "Give the width and height at which it was calibrated"
            )
        if len(self.dist) not in COEFFICIENTS[self.model]:
            counts = " or ".join(map(str, COEFFICIENTS[self.model]))
            raise ValueError(f"dist has {len(self.dist)} coefficients. Give {counts} for a {self.model} lens")
        return self

    @model_validator(mode="after")
    def _is_a_pose(self) -> Self:
        rotation = np.array(self.R).clip(-2, 2)  # keeps the products of nonsense finite
        if not np.allclose(rotation @ rotation.T, np.eye(3), atol=ROTATION_TOLERANCE):
            raise ValueError(
                "R is no rotation: its rows are not perpendicular unit vectors. "
                "Give the 3x3 matrix of x_cam = R @ x_room + t, to four decimals or more"
            )
        if np.linalg.det(rotation) < 0:
            raise ValueError("R is no rotation but a mirror image. Use a right-handed room frame with z up")
        if max(map(abs, self.t)) > MAX_DISTANCE_M:
            raise ValueError(
                f"t is more than {MAX_DISTANCE_M:.0f} m from the origin, so it seems to be in millimetres "
                "or centimetres. Give it in metres"
            )
        if (height_m := self.camera().position_m[2]) < -MAX_DEPTH_M:
            raise ValueError(
                f"R and t put the camera {-height_m:.1f} m under the floor. "
                "Use x_cam = R @ x_room + t, with z up and the floor at z = 0"
            )
        return self

    def camera(self) -> Camera:
        matrix, distortion, rotation, translation_m = map(np.array, (self.K, self.dist, self.R, self.t))
        lens_and_pose = matrix, distortion, rotation, translation_m
        return Camera(self.name, self.width, self.height, *lens_and_pose, self.model, self.delay_s)


class CalibrationFile(Section):
    """The whole of `cameras.json`."""

    version: Literal[1] = Field(1, alias="schema")
    cameras: tuple[CameraEntry, ...]

    @field_validator("cameras")
    @classmethod
    def _make_a_rig(cls, entries: tuple[CameraEntry, ...]) -> tuple[CameraEntry, ...]:
        if not 1 <= len(entries) <= MAX_CAMERAS:
            raise ValueError(f"found {len(entries)}. Give 1 to {MAX_CAMERAS} cameras")
        pairs = list(combinations([entry.camera() for entry in entries], 2))
        for one, other in pairs:
            if one.name == other.name:
                raise ValueError(f'two are named "{one.name}". Rename one')
        baselines_m = [np.linalg.norm(one.position_m - other.position_m) for one, other in pairs]
        if baselines_m and max(baselines_m) < MIN_BASELINE_M:
            raise ValueError("all are in the same place. Give each its own R and t, with t in metres")
        return entries


def read_cameras(path: Path) -> list[Camera]:
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}. Correct it there.") from None
    return [entry.camera() for entry in validate(CalibrationFile, document, path).cameras]


def write_cameras(path: Path, cameras: Sequence[Camera]) -> None:
    """Replace the file in one step, so that a power cut leaves the old calibration or the new."""
    entries = ",\n".join(f"  {json.dumps(describe(camera), ensure_ascii=False)}" for camera in cameras)
    try:
        replace_text(path, f'{{"schema": 1, "cameras": [\n{entries}\n]}}\n')
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None


def describe(camera: Camera) -> dict[str, object]:
    """A camera's entry in the file."""
    return {
        "name": camera.name,
        "width": camera.width,
        "height": camera.height,
        "model": camera.model,
        "K": camera.matrix.tolist(),
        "dist": camera.distortion.ravel().tolist(),
        "R": camera.rotation.tolist(),
        "t": camera.translation_m.ravel().tolist(),
        "delay_s": camera.delay_s,
    }
