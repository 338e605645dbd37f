"""The real photo sets under the data folder's photos/."""

import csv
import zipfile
from pathlib import Path

import cv2
import numpy as np

from roomgaze.core.arrays import Image
from roomgaze.core.errors import InputError


def read_table(data: Path, name: str) -> list[dict[str, str]]:
    """The rows of a set's labels.csv."""
    with _existing(data / "photos" / name / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_pictures(data: Path, name: str, archive: str = "images.zip") -> dict[str, Image]:
    """A set's pictures, by file name."""
    with zipfile.ZipFile(_existing(data / "photos" / name / archive)) as pictures:
        return {file: decode_picture(pictures.read(file), file) for file in sorted(pictures.namelist())}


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
