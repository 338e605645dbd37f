"""The real training photos, in the forms that the examples need. Test splits are never read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.geometry.head import HEAD_SIZE_M
from roomgaze_tools.photos import pictures_of_nobody, read_pictures, read_table
from roomgaze_tools.simulate.avatar import Split
from roomgaze_tools.simulate.samples import TILE_M, TILE_PX
from roomgaze_tools.train.augment import placement, warp

VALIDATION_EVERY = 12  # COCO photos, by id
VALIDATION_SUBJECT = "10"  # of Pointing'04
FACE_WIDTH_M, FACE_AHEAD_M = 0.15, 0.05  # Pointing'04 boxes the face: its width, and its lead over the ears
MIN_HEAD_PX = 16


@dataclass(frozen=True)
class Photo:
    picture: Image
    heads: Floats  # (n, 3): x, y, size, in pixels
    sure: Bools  # (n,) the others may or may not be heads
    angles: Floats  # (n, 2): view yaw and pitch, NaN where unknown
    unsure_boxes: Floats  # (m, 4): people in whom no head was found

    @cached_property
    def pyramid(self) -> list[Image]:
        levels = [self.picture]
        for _ in range(3):
            levels.append(cv2.pyrDown(levels[-1]))
        return levels

    def cut(self, matrix: Floats, side_px: int, border: int = cv2.BORDER_REPLICATE) -> Image:
        """As `warp`, without aliasing."""
        level = int(np.clip(-np.log2(np.hypot(*matrix[:, 0])) + 0.2, 0, len(self.pyramid) - 1))
        return warp(self.pyramid[level], matrix * (2**level, 2**level, 1), side_px, border)

    def tile(self, center_px: Floats, head_px: float) -> Image:
        zoom = TILE_PX * HEAD_SIZE_M / TILE_M / head_px
        return self.cut(placement(center_px, np.full(2, (TILE_PX - 1) / 2), zoom, 0.0, False), TILE_PX)


def inside(points_px: Floats, boxes: Floats) -> Bools:
    """(points, boxes)."""
    within = (points_px[:, None] > boxes[:, :2]) & (points_px[:, None] < boxes[:, 2:])
    return np.asarray(within.all(axis=2))


def plain_photo(picture: Image) -> Photo:
    return Photo(picture, np.empty((0, 3)), np.empty(0, bool), np.empty((0, 2)), np.empty((0, 4)))


def coco_photos(data: Path, split: Split) -> list[Photo]:
    """The photos with head boxes, then those of nobody."""
    rows, pitches = defaultdict(list), {}
    for row in read_table(data, "coco_frames"):
        rows[row["file"]].append(row)
    for row in read_table(data, "coco_heads360"):
        if row["split"] == "train" and row["pitch_deg"]:
            pitches[int(row["image_id"]), float(row["yaw_deg"])] = float(row["pitch_deg"])
    photos = []
    for file, picture in read_pictures(data, "coco_frames").items():
        number = int(Path(file).stem)
        if (number % VALIDATION_EVERY == 0) != (split == "validation"):
            continue
        heads = [row for row in rows[file] if row["kind"] == "head"]
        boxes, people = _boxes(heads), _boxes([row for row in rows[file] if row["kind"] == "person"])
        centers = (boxes[:, :2] + boxes[:, 2:]) / 2
        headed = inside(centers, people).any(axis=0)
        yaws = [float(row["yaw_deg"] or "nan") for row in heads]
        photos.append(
            Photo(
                picture,
                np.column_stack([centers, (boxes[:, 2:] - boxes[:, :2]).max(axis=1)]),
                np.array([row["check"] != "none" for row in heads], bool),
                np.array([(yaw, pitches.get((number, yaw), np.nan)) for yaw in yaws]).reshape(-1, 2),
                people[~headed],
            )
        )
    return photos + [plain_photo(picture) for picture in pictures_of_nobody(data)]


def head_tiles(photos: Sequence[Photo]) -> tuple[Image, Floats]:
    """Tiles of the sure heads, and their view yaw and pitch."""
    heads = [
        (photo.tile(head[:2], head[2]), angles)
        for photo in photos
        for head, angles in zip(photo.heads[photo.sure], photo.angles[photo.sure], strict=True)
        if head[2] >= MIN_HEAD_PX
    ]
    return np.array([tile for tile, _ in heads]), np.array([angles for _, angles in heads])


def headless_tiles(photos: Sequence[Photo], count: int) -> Image:
    """Tiles with no head near the middle. Each is the more blob-like of two: most of a photo is too easy."""
    rng = np.random.default_rng(0)
    tiles: list[Image] = []
    while len(tiles) < 2 * count:
        photo = photos[int(rng.integers(len(photos)) if rng.random() < 0.7 else -rng.integers(1, 60))]
        center_px, head_px = rng.random(2) * photo.picture.shape[1::-1], np.exp(rng.uniform(2.8, 4.6))
        apart_px = np.linalg.norm(photo.heads[:, :2] - center_px, axis=1)
        unsure = inside(center_px[None], photo.unsure_boxes)
        if (apart_px > 0.8 * head_px + 0.5 * photo.heads[:, 2]).all() and not unsure.any():
            tiles.append(photo.tile(center_px, head_px))
    return np.array([max(pair, key=_blobness) for pair in zip(tiles[::2], tiles[1::2], strict=True)])


def _blobness(tile: Image) -> float:
    thirds = cv2.resize(tile[4:-4, 4:-4], (3, 3), interpolation=cv2.INTER_AREA).astype(float)
    return float(np.abs(thirds[[0, 1, 1], [1, 0, 2]] - thirds[1, 1]).sum(axis=1).min())


def pointing_rows(data: Path, split: Split) -> list[dict[str, str]]:
    """Without the heads that point straight up or down, which have no yaw."""
    return [
        row
        for row in read_table(data, "pointing04")
        if row["split"] == "train"
        and (row["subject"] == VALIDATION_SUBJECT) == (split == "validation")
        and abs(float(row["pitch_deg"])) <= 60
    ]


def pointing_tiles(
    data: Path, rows: Sequence[dict[str, str]], lead_m: float = FACE_AHEAD_M
) -> tuple[Image, Floats]:
    """Tiles of these rows of Pointing'04, and their nominal view yaw and pitch.

    Each is centred `lead_m` behind its face, which takes its label to find.
    """
    pictures = read_pictures(data, "pointing04")
    angles = np.array([(float(row["yaw_deg"]), float(row["pitch_deg"])) for row in rows])
    faces = _boxes(rows, "face_")
    series = np.array([row["subject"] + "/" + row["series"] for row in rows])
    tiles = []
    for i in range(len(rows)):
        frontal = faces[(series == series[i]) & (np.abs(angles) <= 15).all(axis=1)]
        px_a_m = np.median(frontal[:, 2] - frontal[:, 0]) / FACE_WIDTH_M
        face_m = lead_m * np.sin(np.radians(angles[i])) * (1, -1) + (0, 0.02)
        center_px = (faces[i, :2] + faces[i, 2:]) / 2 - face_m * px_a_m
        tiles.append(plain_photo(pictures[rows[i]["file"]]).tile(center_px, HEAD_SIZE_M * px_a_m))
    return np.array(tiles), angles


def _boxes(rows: Sequence[dict[str, str]], prefix: str = "") -> Floats:
    return np.array([[float(row[prefix + key]) for key in ("x0", "y0", "x1", "y1")] for row in rows]).reshape(
        -1, 4
    )
