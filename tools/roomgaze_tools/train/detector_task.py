"""Teaching the head detector: its examples, its loss and its score."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from roomgaze.core.arrays import Floats, Image
from roomgaze.perception.vision import detector
from roomgaze_tools.simulate.avatar import Split
from roomgaze_tools.simulate.samples import HIDDEN, SHOWN, Samples
from roomgaze_tools.train import real
from roomgaze_tools.train.augment import Sensor, paste, placement, recolour

PATCH_PX = 128
CELLS = PATCH_PX // detector.CELL_PX
SMALLEST_PX, LARGEST_PX = 10.0, 70.0
RENDERED_SHARE = 0.55
_CELL_CENTERS = (np.indices((CELLS, CELLS))[::-1].reshape(2, -1).T + 0.5) * detector.CELL_PX - 0.5


class DetectorTask:
    batch_size = 64

    def __init__(self, data: Path, samples: Path, split: Split) -> None:
        rendered = Samples.load(samples / split)
        self._photos, self._sensor = real.coco_photos(data, split), Sensor(PATCH_PX)
        self._backdrops = [photo for photo in self._photos if len(photo.heads) + len(photo.unsure_boxes) == 0]
        self._scenes = []
        for number, scene in enumerate(rendered.scenes):
            heads = rendered.scene_heads[rendered.scene_heads[:, 0] == number]
            inside = ((heads[:, 1:3] > 0) & (heads[:, 1:3] < scene.shape[1::-1])).all(axis=1)
            heads = heads[(heads[:, 4] > HIDDEN) | ~inside]
            self._scenes.append(
                replace(real.plain_photo(scene), heads=heads[:, 1:4], sure=heads[:, 4] > SHOWN)
            )

    def review(self, rng: np.random.Generator, network: Callable[[Floats], Floats]) -> None:
        """Nothing to choose: a batch has thousands of empty cells, and the loss finds the hard ones."""

    def batch(self, rng: np.random.Generator) -> tuple[Floats, dict[str, Floats]]:
        """Inputs (n, side, side, 3), and for each cell a head (1), none (0) or either (NaN), and where."""
        rendered = rng.random(self.batch_size) < RENDERED_SHARE
        inputs, cells = zip(*(self._example(rng, kind) for kind in rendered), strict=True)
        return np.array(inputs), {"cells": np.array(cells), "rendered": rendered.astype(float)}

    def _example(self, rng: np.random.Generator, rendered: bool) -> tuple[Image, Floats]:
        photos = self._scenes if rendered else self._photos
        photo = photos[rng.integers(len(photos))]
        if photo.sure.any() and rng.random() < 0.65:
            *center_px, size_px = rng.choice(photo.heads[photo.sure])
            zoom = np.exp(rng.uniform(np.log(SMALLEST_PX + 2), np.log(LARGEST_PX))) / size_px
        else:
            center_px, zoom = (
                rng.uniform(0.2, 0.8, 2) * photo.picture.shape[1::-1],
                np.exp(rng.uniform(-1.2, 0.5)),
            )
        zoom = np.clip(zoom, 0.6 if rendered else 0.1, 2.2)
        # Cameras are turned upright only to the nearest quarter turn, and one that looks down has no upright.
        turn_deg = rng.normal(0, rng.choice([7, 25, 120], p=[0.72, 0.22, 0.06]))
        matrix = placement(
            np.array(center_px), rng.uniform(12, PATCH_PX - 12, 2), zoom, turn_deg, rng.random() < 0.5
        )
        patch = photo.cut(matrix, PATCH_PX, cv2.BORDER_CONSTANT)
        if rendered:
            patch = (
                paste(_cut_out(patch), self._backdrop(rng)) if rng.random() < 0.5 else patch[..., :3].copy()
            )
        patch = self._sensor(rng, patch, min(1.0, rng.uniform(0.65, 2.0)))
        frame_level = (0.6 * patch[::4, ::4].mean() + 35) * np.exp(rng.normal(0, 0.25))
        return cv2.LUT(patch, detector.tone_curve(frame_level)), _cells(photo, matrix, zoom)

    def _backdrop(self, rng: np.random.Generator) -> Image:
        photo = self._backdrops[rng.integers(len(self._backdrops))]
        center_px, middle_px = rng.random(2) * photo.picture.shape[1::-1], np.full(2, PATCH_PX / 2)
        matrix = placement(center_px, middle_px, np.exp(rng.uniform(-0.8, 1.2)), rng.normal(0, 30), False)
        return recolour(rng, photo.cut(matrix, PATCH_PX, cv2.BORDER_REFLECT), 0.7)

    def loss(self, output: Tensor, truth: dict[str, Tensor]) -> Tensor:
        answer = torch.unflatten(output, 1, (2, 2, detector.CHANNELS)).permute(0, 4, 1, 5, 2, 3).flatten(1, 4)
        cells, logit = truth["cells"], answer[..., detector.IS_HEAD]
        head, empty = cells[..., 0] == 1, cells[..., 0] == 0
        # Empty cells count by how wrong they are, or the thousands of easy ones would drown the heads.
        wrongness = torch.sigmoid(logit).detach() ** 0.5
        found = (
            functional.softplus(-logit[head]).sum() + (wrongness * functional.softplus(logit))[empty].sum()
        )
        placed = functional.smooth_l1_loss(answer[head][:, 1:], cells[head][:, 1:], reduction="sum", beta=0.5)
        bounded = functional.relu(logit.abs() - 10).square().mean()  # keeps the int8 steps fine
        return (found + 0.25 * placed) / (3 * len(output)) + bounded

    def score(self, output: Floats, truth: dict[str, Floats]) -> dict[str, float]:
        scores = {}
        for name, mine in (("rendered", truth["rendered"] == 1), ("coco", truth["rendered"] == 0)):
            logit = output[mine].reshape(-1, CELLS // 2, CELLS // 2, 2, 2, detector.CHANNELS)[
                ..., detector.IS_HEAD
            ]
            said, label = logit.swapaxes(2, 3).reshape(-1, CELLS**2) > 0, truth["cells"][mine, :, 0]
            scores[f"{name} cell recall"] = float(said[label == 1].mean())
            scores[f"{name} cell precision"] = float((label[said & np.isfinite(label)] == 1).mean())
        return scores


def _cut_out(patch: Image) -> Image:
    """The people of a scene, on black."""
    return cv2.multiply(patch, cv2.cvtColor(patch[..., 3], cv2.COLOR_GRAY2BGRA), scale=1 / 255)


def _cells(photo: real.Photo, matrix: Floats, zoom: float) -> Floats:
    """The truth (cells, 4) for a patch of a photo, in the units of the network's output."""
    cells = np.zeros((CELLS**2, detector.CHANNELS))
    if len(photo.unsure_boxes):
        in_photo = cv2.transform(_CELL_CENTERS[:, None], cv2.invertAffineTransform(matrix))
        cells[real.inside(np.asarray(in_photo[:, 0], float), photo.unsure_boxes).any(axis=1), 0] = np.nan
    if len(photo.heads) == 0:
        return cells
    centers_px, sizes_px = photo.heads[:, :2] @ matrix[:, :2].T + matrix[:, 2], photo.heads[:, 2] * zoom
    offsets_px = centers_px - _CELL_CENTERS[:, None]
    apart_px = np.hypot(offsets_px[..., 0], offsets_px[..., 1])
    cells[(apart_px < np.maximum(0.42 * sizes_px, 9)).any(axis=1), 0] = np.nan
    taught = photo.sure & (sizes_px > SMALLEST_PX) & (sizes_px < 1.15 * LARGEST_PX)
    taught &= ((centers_px > 0) & (centers_px < PATCH_PX)).all(axis=1)
    cell, head = np.nonzero(taught & (apart_px < np.maximum(0.2 * sizes_px, 5.7)))
    size = np.log2(sizes_px[head] / detector.MIDDLE_SIZE_PX) * detector.SIZE_STEPS_AN_OCTAVE
    cells[cell] = np.column_stack(
        [np.ones(len(cell)), offsets_px[cell, head] / detector.OFFSET_UNIT_PX, size]
    )
    return cells
