"""The real photo sets under the data folder's photos/."""

import csv
import zipfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from roomgaze.core.arrays import Image
from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress


def read_table(data: Path, name: str, table: str = "labels.csv") -> list[dict[str, str]]:
    with _existing(data / "photos" / name / table).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_pictures(data: Path, name: str, wanted: Callable[[str], bool] = bool) -> dict[str, Image]:
    """A set's pictures, by file name."""
    folder, pictures = data / "photos" / name, dict[str, Image]()
    for path in sorted(folder.glob("images*.zip")) or [_existing(folder / "images.zip")]:
        with zipfile.ZipFile(path) as archive:
            files = sorted(filter(wanted, archive.namelist()))
            pictures |= {file: decode_picture(archive.read(file), file) for file in progress(files, name)}
    return pictures


def decode_picture(content: bytes, place: object) -> Image:
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None
    if picture is None:
        raise InputError(f"{place}: not a picture. Save it as JPEG or PNG, or remove it.")
    return picture


def picture_files(folder: Path) -> list[Path]:
    """At any depth, but for hidden ones, which some systems leave beside each picture."""
    named = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    return sorted(named)


def pictures_of_nobody(data: Path) -> list[Image]:
    return [*read_pictures(data, "coco_empty").values(), *read_pictures(data, "panoramas").values()]


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give --data the folder that holds avatars/ and photos/.")
    return path
