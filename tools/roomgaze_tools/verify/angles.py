"""A network for head crops, against their labels."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Ints
from roomgaze.core.progress import progress
from roomgaze.geometry.angles import wrap
from roomgaze.perception.vision.pose import CropNetwork, estimate_poses
from roomgaze.perception.vision.tflite import installed_runtimes
from roomgaze_tools.conversion.source import BATCH, Source
from roomgaze_tools.crops import Crop
from roomgaze_tools.verify.data import Data
from roomgaze_tools.verify.scores import Figures, Items, Scores, paired

WORST_CROPS = 10
VIEWS_DEG = {"front, to 45°": 45, "side, to 135°": 135, "back": np.inf}
HEIGHTS_DEG = {"to 15°": 15, "15° to 30°": 30, "over 30°": np.inf}
SIZES_PX = {"to 20 px": 20, "20 to 30 px": 30, "30 to 45 px": 45, "over 45 px": np.inf}


@lru_cache(maxsize=4)  # the scores and the details ask for the same
def _answers(network: CropNetwork, data: Data, swapped: bool = False) -> Floats:
    """(3, crops): yaw, pitch and the probability of a head. NaN for heads that are not its to read."""
    crops, parts = data.crops(network.declaration.input.framing), []
    for start in progress(range(0, len(crops), BATCH), "crops"):
        pictures = np.array([crop.picture for crop in crops[start : start + BATCH]])
        elevation_deg = np.nan_to_num([crop.elevation_deg for crop in crops[start : start + BATCH]])
        poses = estimate_poses(network, pictures[..., ::-1] if swapped else pictures, elevation_deg)
        parts.append([poses.mean_yaw_deg, poses.pitch_deg, poses.is_head])
    own = np.abs([crop.yaw_deg for crop in crops]) <= network.declaration.yaw.within_deg
    return np.where(own, np.hstack(parts), np.nan)


def crop_scores(network: CropNetwork, data: Data) -> Scores:
    crops, (yaw_deg, pitch_deg, is_head) = data.crops(), _answers(network, data)
    owners = owners_of(crops)
    return {
        "yaw": Items(np.abs(wrap(yaw_deg - [crop.yaw_deg for crop in crops])), owners),
        "pitch": Items(np.abs(pitch_deg - [crop.pitch_deg for crop in crops]), owners),
        "recall": Items(100 * np.rint(is_head), owners),
    }


def owners_of(crops: Sequence[Crop]) -> Ints:
    return np.unique([crop.person or str(row) for row, crop in enumerate(crops)], return_inverse=True)[1]


def crop_details(source: Source, forms: Mapping[str, CropNetwork], data: Data) -> Figures:
    """Where the yaw is wrong, and how wrong it would be under another declaration."""
    crops, said_deg = data.crops(), {name: _answers(form, data)[0] for name, form in forms.items()}
    truth_deg, read = np.array([crop.yaw_deg for crop in crops]), np.isfinite(said_deg["torch"])
    yaws = {name: {"yaw": crop_scores(form, data)["yaw"]} for name, form in forms.items()}

    def apart_deg(some: Floats, others: Floats) -> float:
        return float(np.abs(wrap(some - others))[read].mean())

    def shown(order: Floats) -> list[dict[str, Any]]:
        return [
            {"crop": i, "truth": crops[i].yaw_deg, "png": _png(crops[i])}
            | {name: float(said_deg[name][i]) for name in ("torch", "int8")}
            for i in np.argsort(-order)[: min(WORST_CROPS, read.sum())].tolist()
        ]

    others = [source.open(forms["int8"].content, name) for name in installed_runtimes()[1:]]
    return {
        "swapped_yaw_error": apart_deg(_answers(forms["float"], data, swapped=True)[0], truth_deg),
        "mirrored_yaw_error": apart_deg(-said_deg["torch"], truth_deg),
        "float_from_torch_deg": apart_deg(said_deg["float"], said_deg["torch"]),
        "int8_from_torch_deg": apart_deg(said_deg["int8"], said_deg["torch"]),
        "between_runtimes_deg": apart_deg(_answers(others[0], data)[0], said_deg["int8"]) if others else None,
        "within_percent": {
            name: [100 * float((own["yaw"].values[read] <= x).mean()) for x in range(46)]
            for name, own in yaws.items()
        },
        "groups": {
            kind: {name: paired(yaws, np.array(rows))["yaw"] for name, rows in members.items()}
            for kind, members in _groups(crops, np.flatnonzero(read)).items()
        },
        "most_changed": shown(np.abs(wrap(said_deg["int8"] - said_deg["torch"]))),
        "most_wrong": shown(yaws["int8"]["yaw"].values),
    }


def _groups(crops: Sequence[Crop], rows: Ints) -> dict[str, dict[str, list[int]]]:
    scales = {"view": VIEWS_DEG, "camera height": HEIGHTS_DEG, "head size": SIZES_PX}
    groups = defaultdict[str, dict[str, list[int]]](dict)
    groups.update({kind: {name: [] for name in scale} for kind, scale in scales.items()})
    for row in rows.tolist():
        values = abs((crop := crops[row]).yaw_deg), crop.elevation_deg, crop.head_px
        measured = {
            kind: next((name for name, limit in scale.items() if value <= limit), "")
            for (kind, scale), value in zip(scales.items(), values, strict=True)
        }
        for kind, name in (measured | dict(crop.groups)).items():
            groups[kind].setdefault(name, []).append(row)
    filled = {
        kind: {name: own for name, own in each.items() if name and own} for kind, each in groups.items()
    }
    return {kind: members for kind, members in filled.items() if members}


def _png(crop: Crop) -> str:
    return base64.b64encode(cv2.imencode(".png", crop.picture)[1].tobytes()).decode()
