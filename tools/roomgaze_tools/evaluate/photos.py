"""The pose network alone, on the test splits of the real photo sets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roomgaze.core.arrays import Floats, Image, Ints
from roomgaze.geometry.angles import wrap
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import estimate_poses
from roomgaze_tools.crops import read_crops
from roomgaze_tools.photos import read_table
from roomgaze_tools.train import real
from roomgaze_tools.train.pose_task import centred_crops


def pointing_crops(data: Path, rows: Sequence[dict[str, str]], models: Models) -> tuple[Image, Floats]:
    """Crops of these rows of Pointing'04, centred by the network as on a hub, and their nominal angles."""
    tiles, angles_deg = real.pointing_tiles(data, rows, lead_m=0.0)
    found = estimate_poses(models.follow, centred_crops(tiles), np.zeros(len(tiles)))
    return centred_crops(tiles, found.offset_m), angles_deg


def photo_errors(data: Path, models: Models) -> dict[str, tuple[Floats, Ints]]:
    """For each set, the errors (crops, 2) of yaw and pitch, and who or which photo each crop shows."""

    def errors_deg(crops: Image, truth_deg: Floats) -> Floats:
        level_deg = np.zeros(len(crops))
        poses = models.turned(crops, level_deg, estimate_poses(models.follow, crops, level_deg))
        return np.abs(wrap(np.column_stack([poses.mean_yaw_deg, poses.pitch_deg]) - truth_deg))

    faces = [row for row in read_table(data, "pointing04") if row["split"] == "test"]
    heads = read_crops(data / "photos" / "coco_heads360")
    photos = [int(row["image_id"]) for row in read_table(data, "coco_heads360") if row["split"] == "test"]
    truth_deg = np.array([(head.yaw_deg, head.pitch_deg) for head in heads])
    return {
        "pointing04": (
            errors_deg(*pointing_crops(data, faces, models)),
            np.array([int(row["subject"]) for row in faces]),
        ),
        "coco_heads360": (
            errors_deg(np.array([head.picture for head in heads]), truth_deg),
            np.array(photos),
        ),
    }
