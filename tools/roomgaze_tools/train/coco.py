"""Photos from an annotation file in COCO's own format, such as person_keypoints_train2017.json."""

import json
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress
from roomgaze.files.validation import validate
from roomgaze_tools.photos import decode_picture
from roomgaze_tools.simulate.avatar import Split
from roomgaze_tools.train import keypoints, real

MAX_BYTES = 1_000_000_000  # four times COCO's largest file of keypoints
LONGEST_PX = 640  # as in COCO; larger photos are shrunk
MIN_PEOPLED = 10
KEYPOINTS_FILE = "Give a file of people's keypoints, such as person_keypoints_train2017.json."

log = logging.getLogger(__name__)


class _Picture(BaseModel):
    id: int | str
    file_name: str
    width: int
    height: int


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: list[FiniteFloat] = Field(min_length=4, max_length=4)  # left, top, width and height
    keypoints: list[FiniteFloat] = []
    iscrowd: bool = False


class _Category(BaseModel):
    id: int | str
    name: str
    keypoints: list[str] = []


class _File(BaseModel):
    images: list[_Picture] = Field(min_length=1)
    annotations: list[_Annotation]
    categories: list[_Category]


class Coco:
    """Up to `most` of its photos, evenly spread. One with no annotation of a person shows nobody."""

    def __init__(self, path: Path, folder: Path, most: int) -> None:
        self.path, self._folder, file = path, folder, _read(path)
        person = _person(file, path)
        names = [name.lower().replace(" ", "_") for name in person.keypoints]
        if missing := [name for name in keypoints.NAMES if name not in names]:
            raise InputError(
                f'{path}: the category "person" has no keypoint "{missing[0]}". {KEYPOINTS_FILE}'
            )
        self._rows = [names.index(name) for name in keypoints.NAMES]
        self._people = _people_by_picture(file, person, path)
        rows = np.linspace(0, len(file.images), min(most, len(file.images)), endpoint=False, dtype=int)
        chosen = [file.images[row] for row in rows]
        for picture in chosen:
            if not self._path(picture).is_file():
                raise InputError(
                    f"{self._path(picture)}: no such file, and {path} lists it. Give --images its folder."
                )
        marked = [each for each in chosen if any(any(one.keypoints) for one in self._people[str(each.id)])]
        if len(marked) < MIN_PEOPLED:
            raise InputError(
                f"{path}: {len(marked)} photos show people with keypoints. Give {MIN_PEOPLED} or more."
            )
        if len(chosen) < len(file.images):
            log.info("%s: using %d of its %d photos. For more, raise --photos.", path, most, len(file.images))
        ids = {each.id for each in marked}
        self._chosen = marked + [each for each in chosen if each.id not in ids]  # so both splits get people
        self.count = len(chosen)

    def photos(self, split: Split) -> list[real.Photo]:
        aside = np.arange(self.count) % real.VALIDATION_EVERY == 0
        rows = np.flatnonzero(aside == (split == "validation"))
        return [self._photo(self._chosen[row]) for row in progress(rows, f"{split} photos")]

    def _path(self, listed: _Picture) -> Path:
        return self._folder / listed.file_name.replace("\\", "/")

    def _photo(self, listed: _Picture) -> real.Photo:
        path, annotations = self._path(listed), self._people[str(listed.id)]
        picture = decode_picture(path.read_bytes(), path)
        if (size := picture.shape[1::-1]) != (listed.width, listed.height):
            raise InputError(
                f"{path}: it is {size[0]}x{size[1]}, and {self.path} says {listed.width}x{listed.height}. "
                "Give --images the pictures as they were annotated, neither resized nor turned."
            )
        if (zoom := min(LONGEST_PX / max(size), 1.0)) < 1:
            picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        people, crowds = [], []
        for each in annotations:
            box = zoom * np.reshape(each.bbox, (2, 2)).cumsum(axis=0).ravel()
            if each.iscrowd:
                crowds.append(box)
            else:
                points = self._points(each) * (zoom, zoom, 1)
                people.append((box, keypoints.head_box(points), points))
        return real.marked_photo(picture, people, np.reshape(crowds, (-1, 4)))

    def _points(self, person: _Annotation) -> Floats:
        return (
            np.reshape(person.keypoints, (-1, 3))[self._rows]
            if person.keypoints
            else np.zeros((len(self._rows), 3))
        )


def _read(path: Path) -> _File:
    def without_outline(entry: dict[str, Any]) -> dict[str, Any]:
        entry.pop("segmentation", None)  # most of the file, and of no use here
        return entry

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of 1 GB. {KEYPOINTS_FILE}")
    try:
        document = json.loads(path.read_bytes(), object_hook=without_outline)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}. {KEYPOINTS_FILE}") from None
    if not isinstance(document, dict) or "categories" not in document:
        raise InputError(f"{path}: it lists no categories. {KEYPOINTS_FILE}")
    return validate(_File, document, path)


def _person(file: _File, path: Path) -> _Category:
    """Some tools list it twice, once as its own supercategory with no keypoints."""
    named = [category for category in file.categories if category.name.lower() == "person"]
    if not named:
        raise InputError(f'{path}: no category is named "person". Rename that of the people.')
    return max(named, key=lambda category: len(category.keypoints))


def _people_by_picture(file: _File, person: _Category, path: Path) -> dict[str, list[_Annotation]]:
    ids, people = {str(picture.id) for picture in file.images}, defaultdict(list)
    if len(ids) < len(file.images):
        raise InputError(f"{path}: two images have the same id. Give each its own.")
    for number, each in enumerate(file.annotations, 1):
        if str(each.category_id) != str(person.id):
            continue
        place = f"{path}: annotations item {number}"
        if str(each.image_id) not in ids:
            raise InputError(f"{place}: no image has the id {each.image_id}. List it, or take this out.")
        if len(each.keypoints) not in (0, 3 * len(person.keypoints)) or set(each.keypoints[2::3]) - {0, 1, 2}:
            raise InputError(
                f"{place}: give x, y and a visibility of 0, 1 or 2 for all {len(person.keypoints)} keypoints."
            )
        people[str(each.image_id)].append(each)
    if people and max(max(each.bbox) for own in people.values() for each in own) <= 1:
        raise InputError(f"{path}: its boxes are shares of the picture. Give them in pixels.")
    return people
