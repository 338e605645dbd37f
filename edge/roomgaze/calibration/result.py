"""What every way of calibrating ends with: a check, a file that keeps the old one beside it, and a report."""

import itertools
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from roomgaze.calibration.coverage import covered_outline_m
from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import CalibrationFile, CameraEntry, describe, read_cameras, write_cameras
from roomgaze.files.durable import check_writable, replace_text
from roomgaze.files.validation import validate
from roomgaze.files.views import encode_views, write_views
from roomgaze.geometry.angles import elevation
from roomgaze.geometry.camera import SHAPE_TOLERANCE, Camera, moved

MIN_COVERED_M2 = 0.5
SAME_PLACE_M = 0.2


@dataclass(frozen=True)
class Calibration:
    """The cameras that a solver or an import has found, ready to be checked and saved."""

    cameras: Sequence[Camera]
    notes: Sequence[str]  # for each camera: its error, and what that rests on
    posed: bool = True  # otherwise, only the lenses are known
    remark: str = ""

    def in_frame_of(self, path: Path) -> Self:
        """Turned and shifted onto the calibration in that file, so that the room's targets stay in place."""
        try:
            old = {camera.name: complex(*camera.position_m[:2]) for camera in read_cameras(path)}
        except InputError:
            return self
        pairs = [(complex(*each.position_m[:2]), old[each.name]) for each in self.cameras if each.name in old]
        now, then = np.array(pairs).reshape(-1, 2).T
        for size in range(len(pairs), max(len(pairs) // 2, 1), -1):  # a few cameras may have been moved
            for some in map(list, itertools.combinations(range(len(pairs)), size)):
                turn = np.exp(1j * np.angle(np.vdot(now[some] - now[some].mean(), then[some])))
                shift = (then - turn * now)[some].mean()
                if np.abs(turn * now + shift - then)[some].max() < SAME_PLACE_M:
                    about_z = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]])
                    cameras = moved(self.cameras, about_z, np.array([shift.real, shift.imag, 0]))
                    return replace(self, cameras=cameras, remark="The room's frame is as it was.")
        return replace(self, remark="The room's frame is NEW: place the targets and the outline again.")

    def save(self, path: Path, fingerprints: Mapping[int, Floats] | None = None) -> list[str]:
        """Write the file, unless the hub could not use it. Returns the report's lines.

        The `fingerprints` of the cameras' views, by index, go beside it.
        """
        check_writable(path)
        lines = list(map(self._line, self.cameras, self.notes))
        if not self.posed:
            return lines + self._save_lenses(path.with_name("lenses.json"))
        validate(CalibrationFile, {"cameras": list(map(describe, self.cameras))}, Path("the result"))
        lines.append(self._coverage_line())
        kept = _keep(path)
        write_cameras(path, self.cameras)
        if fingerprints:
            write_views(path, encode_views(self.cameras, fingerprints))
        return [*lines, f"Wrote {path}.{kept} {self.remark}".strip()]

    def _coverage_line(self) -> str:
        alone = len(self.cameras) == 1
        outline_m = covered_outline_m(self.cameras, min_views=1 if alone else 2).astype(np.float32)
        if len(outline_m) < 3 or (area_m2 := cv2.contourArea(outline_m)) < MIN_COVERED_M2:
            raise InputError(
                "the camera would see no seated head. Aim it at the middle of the room."
                if alone
                else "no two cameras would see the same part of the room. Aim them at its middle."
            )
        (x0, y0), (x1, y1) = outline_m.min(axis=0), outline_m.max(axis=0)
        who = "The camera covers" if alone else "Two or more cameras cover"
        return f"{who} {area_m2:.0f} m², within x {x0:.1f} to {x1:.1f} and y {y0:.1f} to {y1:.1f}."

    def _line(self, camera: Camera, note: str) -> str:
        edges = camera.rays(np.array([[0, camera.matrix[1, 2]], [camera.width - 1, camera.matrix[1, 2]]]))
        field_deg = np.degrees(np.arccos(edges @ camera.rotation[2]).sum())
        lens = f"fx {camera.matrix[0, 0]:.0f} px, {field_deg:.0f}° wide"
        if abs(camera.pixel_aspect - 1) > SHAPE_TOLERANCE:
            lens += f", squeezed {camera.pixel_aspect:.2f}:1"
        x, y, z = camera.position_m.round(2) + 0.0
        pose = f"at ({x:.2f}, {y:.2f}, {z:.2f}) m, {-elevation(camera.rotation[2]):.0f}° down, " * self.posed
        return f"{camera.name}: {pose}{lens}; {note}"

    def _save_lenses(self, path: Path) -> list[str]:
        unposed = (replace(camera, translation_m=np.zeros(3)) for camera in self.cameras)
        entries = list(map(describe, unposed))
        for entry in entries:
            validate(CameraEntry, entry, Path(f'camera "{entry["name"]}"'))
        lenses = [{key: entry[key] for key in entry if key not in ("R", "t", "delay_s")} for entry in entries]
        kept = _keep(path)
        try:
            replace_text(path, json.dumps({"cameras": lenses}, indent=1, ensure_ascii=False) + "\n")
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None
        return [
            f"Wrote {path}, with lenses only.{kept} For the poses: roomgaze calibrate walk --lenses {path}"
        ]


def _keep(path: Path) -> str:
    """Copy the file to a name that is free, so that no number of attempts loses a good calibration."""
    if not path.is_file():
        return ""
    names = (path.with_name(f"{path.stem}.old-{number}{path.suffix}") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    try:
        shutil.copy2(path, copy)
    except OSError as error:
        raise InputError(f"{copy}: cannot be written: {error.strerror}. Choose another place.") from None
    return f" The old one is {copy.name}."
