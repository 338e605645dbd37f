"""Teaching the pose network: its examples, its loss and its score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from roomgaze.core.arrays import Bools, Floats, Image
from roomgaze.geometry.angles import bearing, circular_mean, direction, elevation, wrap
from roomgaze.geometry.camera import upright_axes
from roomgaze.perception.vision import pose
from roomgaze_tools.simulate.avatar import Split
from roomgaze_tools.simulate.samples import TILE_M, TILE_PX, Samples
from roomgaze_tools.train import real
from roomgaze_tools.train.augment import Sensor, backlit, paste, placement, recolour, warp
from roomgaze_tools.train.bins import LABEL_SIGMA_DEG, bell

PX_A_M = pose.CROP_PX / pose.WINDOW_M
HEADLESS_TILES = {"train": 60_000, "validation": 1_500}
REVIEWED_TILES, HARD_SHARE = 8_192, 0.15  # of each kind of tile with no head
BACKLIT_SHARE = 0.1
YAW_SMOOTHING = 0.01  # bounds the logits, which keeps their int8 steps fine
_TILE_MIDDLE, _CROP_MIDDLE = np.full(2, (TILE_PX - 1) / 2), np.full(2, (pose.CROP_PX - 1) / 2)


@dataclass(frozen=True)
class Source:
    """Tiles of one kind, and how far their labels can be trusted."""

    name: str
    share: float  # of a batch
    tiles: Image
    angles: Floats | None = None  # (n, 4) as in `Samples`; None where there is no head
    yaw_sigma_deg: Floats | float = LABEL_SIGMA_DEG
    pitch_weight: float = 1.0
    offset_weight: float = 1.0
    cut_out: bool = False
    astray: bool = False  # shown far off centre, as no head


class PoseTask:
    batch_size = 128

    def __init__(self, data: Path, samples: Path, split: Split) -> None:
        rendered, photos = Samples.load(samples / split), real.all_photos(data, split)
        is_head = np.isfinite(rendered.tile_angles[:, 0])
        coco, coco_angles = real.head_tiles(photos)
        has_yaw, sigma_deg = np.isfinite(coco_angles[:, 0]), coco_angles[:, 2].copy()
        coco_angles[:, 2] = np.nan  # nobody knows how high a photo's camera was
        rear = has_yaw & (np.abs(coco_angles[:, 0]) > 80)  # photographers prefer faces
        pointing, pointing_angles = real.pointing_tiles(data, real.pointing_rows(data, split))
        pointing_angles = np.pad(pointing_angles, ((0, 0), (0, 2)), constant_values=np.nan)
        headless = real.headless_tiles(photos, HEADLESS_TILES[split])
        self._busts, self._sensor = rendered.busts, Sensor(pose.CROP_PX)
        self._backdrops = (headless, decoys := rendered.tiles[~is_head, ..., :3])
        self.sources = [
            Source("busts", 0.39, rendered.busts, rendered.bust_angles, cut_out=True),
            Source("scenes", 0.09, rendered.tiles[is_head, ..., :3], rendered.tile_angles[is_head]),
            Source("coco", 0.16, coco[has_yaw], coco_angles[has_yaw], sigma_deg[has_yaw], 0.3, 0.3),
            Source("coco, rear", 0.07, coco[rear], coco_angles[rear], sigma_deg[rear], 0.3, 0.3),
            Source("coco, no angles", 0.02, coco[~has_yaw], coco_angles[~has_yaw], offset_weight=0.3),
            Source("pointing04", 0.06, pointing, pointing_angles, 9.0, 0.6, 0.1),
            Source("astray", 0.03, rendered.busts, cut_out=True, astray=True),
            Source("decoys", 0.03, decoys),
            Source("headless", 0.05, headless),
            Source("hard decoys", 0.04, decoys),
            Source("hard headless", 0.06, headless),
        ]

    def review(self, rng: np.random.Generator, network: Callable[[Floats], Floats]) -> None:
        """Narrow each "hard" source to the tiles that the network is most inclined to call a head."""
        for hard in (-2, -1):
            pool = self.sources[hard - 2].tiles
            tiles = pool[rng.permutation(len(pool))[:REVIEWED_TILES]]
            logits = []
            for some in np.array_split(tiles, len(tiles) // self.batch_size + 1):
                crops = centred_crops(some)
                logits.append(
                    network(pose.pose_input(crops, np.full(len(some), 10.0)))[:, 0, 0, pose.IS_HEAD]
                )
            worst = np.argsort(-np.concatenate(logits))[: int(HARD_SHARE * len(tiles)) + 1]
            self.sources[hard] = replace(self.sources[hard], tiles=tiles[worst])

    def batch(self, rng: np.random.Generator) -> tuple[Floats, dict[str, Floats]]:
        """Inputs (n, side, side, 4), and what the network should answer. NaN is unknown."""
        count = self.batch_size
        picks = rng.choice(len(self.sources), count, p=[source.share for source in self.sources])
        sources = [self.sources[pick] for pick in picks]
        turn_deg, mirrored = rng.normal(0, 4, count), rng.random(count) < 0.5
        offset_m = (rng.normal(0, 1, (count, 2)) * rng.uniform(0.01, 0.06, (count, 1))).clip(-0.12, 0.12)
        crops, angles, sigma_deg = [], np.full((count, 4), np.nan), np.ones(count)
        for i, source in enumerate(sources):
            index = rng.integers(len(source.tiles))
            if source.angles is None:
                offset_m[i] = direction(rng.uniform(0, 360))[:2] * rng.uniform(0.21, 0.3) * source.astray
            else:
                angles[i] = source.angles[index]
                sigma_deg[i] = np.broadcast_to(source.yaw_sigma_deg, len(source.tiles))[index]
            crops.append(self.crop(rng, source, source.tiles[index], offset_m[i], turn_deg[i], mirrored[i]))
        is_head = np.array([source.angles is not None for source in sources])
        # A photo's angles are against its own camera, which can be said to hang at any modest height.
        unknown = np.where(is_head, rng.normal(5, 11, count), rng.triangular(-30, 10, 75, count))
        told_deg = np.where(np.isnan(angles[:, 2]), unknown, angles[:, 2])
        yaw_deg, pitch_deg = _as_shown(angles[:, :3], told_deg, turn_deg, mirrored)
        trunk = direction(np.where(mirrored, -1, 1) * angles[:, 3])[:, :2]
        yaw = bell(yaw_deg, sigma_deg)
        return pose.pose_input(np.array(crops), told_deg), {
            "source": picks.astype(float),
            "is_head": is_head.astype(float),
            "offset": offset_m / pose.OFFSET_UNIT_M,
            "offset_weight": is_head * np.array([source.offset_weight for source in sources]),
            "pitch": pitch_deg / pose.PITCH_UNIT_DEG,
            "pitch_weight": np.isfinite(pitch_deg) * np.array([source.pitch_weight for source in sources]),
            "yaw": yaw / yaw.sum(axis=1, keepdims=True),
            "trunk": trunk,
        }

    def crop(
        self,
        rng: np.random.Generator,
        source: Source,
        tile: Image,
        offset_m: Floats,
        turn_deg: float,
        mirrored: bool,
    ) -> Image:
        matrix = _placed(rng, offset_m, turn_deg, mirrored)
        chance = rng.random(5)
        if source.cut_out:
            crop = self._backdrop(rng)
            if chance[0] < 0.15 and not source.astray:
                crop = paste(self._neighbour(rng, offset_m, 0.14), crop)
            bust = warp(tile, matrix, pose.CROP_PX, cv2.BORDER_CONSTANT)
            crop = paste(*backlit(rng, bust, crop)) if chance[4] < BACKLIT_SHARE else paste(bust, crop)
            if chance[1] < 0.08 and not source.astray:
                crop = paste(self._neighbour(rng, offset_m, 0.2), crop)
        else:
            crop = warp(tile, matrix, pose.CROP_PX)
        if chance[2] < 0.2:  # something in front, clear of the middle
            corner = _CROP_MIDDLE + PX_A_M * (
                offset_m + direction(rng.uniform(0, 360))[:2] * rng.uniform(0.1, 0.2)
            )
            x0, y0, x1, y1 = (
                np.r_[corner - rng.uniform(3, 14, 2), corner + rng.uniform(3, 14, 2)].clip(0).astype(int)
            )
            crop[y0:y1, x0:x1] = self._backdrop(rng)[y0:y1, x0:x1]
        return self._sensor(rng, crop, min(1.0, 0.34 + 1.15 * chance[3]))

    def _backdrop(self, rng: np.random.Generator) -> Image:
        tiles = self._backdrops[int(rng.random() < 0.2)]
        tile: Image = tiles[rng.integers(len(tiles))]
        if rng.random() < 0.3:  # walls are plainer than photos
            return cv2.resize(tile[:4, :4], (pose.CROP_PX, pose.CROP_PX))
        x, y = rng.integers(TILE_PX - pose.CROP_PX, size=2)
        return recolour(rng, tile[y : y + pose.CROP_PX, x : x + pose.CROP_PX], 0.7)

    def _neighbour(self, rng: np.random.Generator, offset_m: Floats, clear_m: float) -> Image:
        """Someone else, further from the middle than the head that is meant."""
        away_m = direction(rng.uniform(-25, 205))[:2] * (rng.uniform(clear_m, 0.3) + np.hypot(*offset_m))
        bust = self._busts[rng.integers(len(self._busts))]
        return warp(bust, _placed(rng, away_m, 0.0, False), pose.CROP_PX, cv2.BORDER_CONSTANT)

    def loss(self, output: Tensor, truth: dict[str, Tensor]) -> Tensor:
        output = output.flatten(1)
        has_yaw = truth["yaw"][:, 0].isfinite()
        yaw = truth["yaw"].nan_to_num(1 / pose.YAW_BINS)
        yaw_loss = functional.cross_entropy(
            output[:, pose.YAW], yaw, reduction="none", label_smoothing=YAW_SMOOTHING
        )
        is_head = 0.002 + 0.996 * truth["is_head"]
        offset = functional.smooth_l1_loss(
            output[:, pose.OFFSET], truth["offset"], reduction="none", beta=0.3
        )
        pitch = functional.smooth_l1_loss(
            output[:, pose.PITCH], truth["pitch"].nan_to_num(), reduction="none", beta=0.3
        )
        trunk = (output[:, pose.TRUNK] * pose.TRUNK_UNIT - truth["trunk"].nan_to_num()).square().sum(dim=1)
        # What is no head is taught a flat yaw, lightly, so that a lost crop casts no vote.
        return (
            (has_yaw + 0.1 * (1 - truth["is_head"])) * yaw_loss
            + 1.5
            * functional.binary_cross_entropy_with_logits(output[:, pose.IS_HEAD], is_head, reduction="none")
            + 0.3 * truth["offset_weight"] * offset.sum(dim=1)
            + 0.3 * truth["pitch_weight"] * pitch
            + 0.7 * truth["trunk"][:, 0].isfinite() * trunk
        ).mean()

    def score(self, output: Floats, truth: dict[str, Floats]) -> dict[str, float]:
        poses = pose.Poses.from_output(output.reshape(-1, pose.OUTPUTS))
        error_deg = np.abs(wrap(poses.mean_yaw_deg - circular_mean(pose.BINS_DEG, truth["yaw"])))
        scores = {}
        for number, source in enumerate(self.sources):
            mine = truth["source"] == number
            if np.isfinite(error_deg[mine]).any():
                scores[f"{source.name} yaw_deg"] = error_deg[mine].mean()
            scores[f"{source.name} is_head"] = (poses.is_head[mine] > 0.5).mean()
        exact = truth["offset_weight"] == 1
        scores["pitch_deg"] = np.abs(poses.pitch_deg - truth["pitch"] * pose.PITCH_UNIT_DEG)[exact].mean()
        trunk = output.reshape(-1, pose.OUTPUTS)[exact, pose.TRUNK]
        scores["trunk_deg"] = np.nanmean(np.abs(wrap(bearing(trunk) - bearing(truth["trunk"][exact]))))
        scores["offset_cm"] = (
            100 * np.hypot(*(poses.offset_m - truth["offset"] * pose.OFFSET_UNIT_M)[exact].T).mean()
        )
        return {name: float(value) for name, value in scores.items()}


def centred_crops(tiles: Image, offsets_m: Floats | None = None) -> Image:
    """Round each tile's middle, or this far from it."""
    middles_px = (
        _TILE_MIDDLE + (np.zeros((len(tiles), 2)) if offsets_m is None else offsets_m) * TILE_PX / TILE_M
    )
    matrices = (
        placement(middle_px, _CROP_MIDDLE, PX_A_M * TILE_M / TILE_PX, 0.0, False) for middle_px in middles_px
    )
    return np.array([warp(tile, matrix, pose.CROP_PX) for tile, matrix in zip(tiles, matrices, strict=True)])


def _placed(rng: np.random.Generator, offset_m: Floats, turn_deg: float, mirrored: bool) -> Floats:
    zoom = PX_A_M * TILE_M / TILE_PX * np.exp(rng.normal(0.02, 0.1))
    return placement(_TILE_MIDDLE, _CROP_MIDDLE + PX_A_M * offset_m, zoom, turn_deg, mirrored)


def _as_shown(angles: Floats, told_deg: Floats, turn_deg: Floats, mirrored: Bools) -> tuple[Floats, Floats]:
    """View yaw and pitch once a tile is mirrored and turned, and its camera is said to be `told_deg` high."""
    yaw_deg, pitch_deg, taken_deg = angles.T
    nose = direction(np.where(mirrored, -yaw_deg, yaw_deg), np.nan_to_num(pitch_deg))
    right, down, ahead = np.einsum(
        "nab,nb->an", upright_axes(-direction(0.0, np.nan_to_num(taken_deg))), nose
    )
    turned = (right + 1j * down) * np.exp(1j * np.radians(turn_deg))
    nose = np.einsum("nab,an->nb", upright_axes(-direction(0.0, told_deg)), [turned.real, turned.imag, ahead])
    return bearing(nose), np.where(np.isnan(pitch_deg), np.nan, elevation(nose))
