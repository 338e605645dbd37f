"""Labelled head crops: cut from rooms with known truth, and kept as a folder with a labels.csv."""

import csv
import math
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress
from roomgaze.files.table import Row, read_rows
from roomgaze.geometry.angles import bearing, elevation, wrap
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze.perception.tracking.occlusion import hidden_by
from roomgaze.perception.vision.crops import cut_crops, reframed
from roomgaze.perception.vision.pose import CROP_PX, WINDOW_M
from roomgaze_tools.photos import decode_picture

LABELS, SHEET = "labels.csv", "crops.jpg"
BOX = ("x0", "y0", "x1", "y1")
GROUP = "group_"  # begins the name of a column that sorts crops into groups
MAX_CROPS = 50_000

Framing: TypeAlias = tuple[int, float]  # a crop's side in pixels, and its window in units of WINDOW_M
USUAL: Framing = (CROP_PX, 1.0)


class Crop(NamedTuple):
    """NaN is unknown."""

    picture: Image  # in the USUAL framing, unless another was asked for
    yaw_deg: float  # view yaw
    pitch_deg: float
    elevation_deg: float  # of the camera, from the head
    head_px: float  # in the camera's picture
    groups: Mapping[str, str]
    person: str = ""


def in_view(camera: Camera, heads_m: Floats) -> Bools:
    """The heads that are inside the picture, with nobody in front."""
    return np.asarray(camera.sees(heads_m) & ~hidden_by(heads_m, camera.position_m[None])[..., 0].any(axis=1))


def head_px(camera: Camera, heads_m: Floats) -> Floats:
    return np.asarray(camera.matrix[0, 0] * HEAD_SIZE_M / np.linalg.norm(heads_m - camera.position_m, axis=1))


def crops_of_view(
    picture: Image,
    camera: Camera,
    heads_m: Floats,
    angles_deg: Floats,
    people: Sequence[tuple[Mapping[str, str], str]],
    framing: Framing = USUAL,
) -> Iterator[Crop]:
    """One for each head in view. Each has its room yaw and pitch, and its owner's groups and name."""
    camera = camera.resized(picture.shape[1], picture.shape[0])
    (side_px, widened), to_camera = framing, camera.position_m - heads_m
    pictures = cut_crops(picture, camera, heads_m, widened * WINDOW_M, side_px)
    yaw_deg, sizes_px = wrap(angles_deg[:, 0] - bearing(to_camera)), head_px(camera, heads_m)
    for i in np.flatnonzero(in_view(camera, heads_m) & np.isfinite(yaw_deg)).tolist():
        yield Crop(
            pictures[i], yaw_deg[i], angles_deg[i, 1], elevation(to_camera)[i], sizes_px[i], *people[i]
        )


def write_crops(crops: Sequence[Crop], folder: Path) -> None:
    """On one sheet, which is far smaller than a file each."""
    side = math.ceil(math.sqrt(len(crops)))
    sheet = np.zeros((side * CROP_PX, side * CROP_PX, 3), np.uint8)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LABELS).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(
            ["file", *BOX, *Crop._fields[1:-2], "person", *(GROUP + name for name in crops[0].groups)]
        )
        for number, (picture, *figures, groups, person) in enumerate(crops):
            y, x = (CROP_PX * place for place in divmod(number, side))
            sheet[y : y + CROP_PX, x : x + CROP_PX] = picture
            box = x, y, x + CROP_PX, y + CROP_PX
            cells = ("" if math.isnan(each) else f"{each:.1f}" for each in figures)
            table.writerow([SHEET, *box, *cells, person, *groups.values()])
    cv2.imwrite(str(folder / SHEET), sheet, [cv2.IMWRITE_JPEG_QUALITY, 85])


def read_crops(folder: Path, framing: Framing = USUAL, split: str = "test") -> list[Crop]:
    """The rows that have a yaw. Where there is a column `split`, only those of this split."""
    rows = [
        row
        for row in read_rows(folder / LABELS, ("file", "yaw_deg"))
        if row.cells.get("split", split).lower() == split and row.cells["yaw_deg"]
    ]
    if not 0 < len(rows) <= MAX_CROPS:
        raise InputError(
            f"{folder / LABELS}: {len(rows)} {split} rows have a yaw_deg. Give 1 to {MAX_CROPS}."
        )
    return list(_cut(rows, folder, *framing))


def _cut(rows: Iterable[Row], folder: Path, side_px: int, widened: float) -> Iterator[Crop]:
    archives = [zipfile.ZipFile(path) for path in sorted(folder.glob("*.zip")) if zipfile.is_zipfile(path)]
    packed = {name: archive for archive in archives for name in archive.namelist()}

    @lru_cache(maxsize=1)
    def picture_of(name: str) -> Image:
        return decode_picture(
            packed[name].read(name) if name in packed else (folder / name).read_bytes(), name
        )

    for row in progress(rows, LABELS):
        try:
            picture = picture_of(row.cells["file"])
        except OSError as error:
            raise row.error(
                f"{row.cells['file']}: {error.strerror}. Name a picture in this folder."
            ) from None
        if np.isfinite(box := [row.number(edge, 1e5) for edge in BOX]).all():
            x0, y0, x1, y1 = (max(round(edge), 0) for edge in box)
            picture = picture[y0:y1, x0:x1]
        if picture.size == 0:
            raise row.error("the box holds none of the picture. Give x0, y0, x1, y1 in its pixels.")
        if min(picture.shape[:2]) > (enough_px := round(side_px / widened)):
            picture = cv2.resize(picture, (enough_px, enough_px), interpolation=cv2.INTER_AREA)
        yield Crop(
            reframed([picture], side_px, widened)[0],
            float(wrap(row.number("yaw_deg", 360))),
            row.number("pitch_deg", 90),
            row.number("elevation_deg", 90),
            row.number("head_px"),
            {key.removeprefix(GROUP): cell for key, cell in row.cells.items() if key.startswith(GROUP)},
            row.cells.get("person", ""),
        )
