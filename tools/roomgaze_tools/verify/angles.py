"""A network's angles in each form, against the truth and against each other."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from roomgaze.core.arrays import Floats, Ints
from roomgaze.geometry.angles import circular_mean, wrap
from roomgaze.perception.vision import voit
from roomgaze.perception.vision.pose import BINS_DEG, Poses
from roomgaze.perception.vision.tflite import Network, installed_runtimes
from roomgaze_tools.conversion.export import infer
from roomgaze_tools.crops import Crop
from roomgaze_tools.evaluate.heads import bootstrap_interval
from roomgaze_tools.networks import prepared
from roomgaze_tools.verify.subject import Subject, in_batches

WORST_CROPS = 12
VIEWS_DEG = {"front, to 45°": 45, "side, to 135°": 135, "back": np.inf}
HEIGHTS_DEG = {"to 15°": 15, "15° to 30°": 30, "over 30°": np.inf}
SIZES_PX = {"to 20 px": 20, "20 to 30 px": 30, "30 to 45 px": 45, "over 45 px": np.inf}


def inputs_of(subject: Subject, crops: Sequence[Crop]) -> Floats:
    pictures = np.array([crop.picture for crop in crops])
    return prepared(subject.contract, pictures, np.nan_to_num([crop.elevation_deg for crop in crops]))


def angles_of(output: Floats) -> Floats:
    """(crops, 2): yaw and pitch. The 2006 network has no pitch."""
    if output.shape[-1] == voit.OUTPUTS:
        return np.column_stack(
            [wrap(circular_mean(BINS_DEG, voit.yaw_of(output))), np.full(len(output), np.nan)]
        )
    poses = Poses.from_output(output.reshape(len(output), -1))
    return np.column_stack([poses.mean_yaw_deg, poses.pitch_deg])


def compare_angles(subject: Subject, crops: Sequence[Crop]) -> dict[str, Any]:
    inputs, truth_deg = (
        inputs_of(subject, crops),
        np.array([(crop.yaw_deg, crop.pitch_deg) for crop in crops]),
    )
    forms, owners = subject.forms, owners_of(crops)
    said_deg = {name: angles_of(in_batches(form, inputs)) for name, form in forms.items()}
    errors_deg = {name: np.abs(wrap(angles - truth_deg)) for name, angles in said_deg.items()}
    swapped = inputs_of(subject, [crop._replace(picture=crop.picture[..., ::-1]) for crop in crops])
    swapped_deg = angles_of(in_batches(forms["torch"], swapped))
    moved_deg = np.abs(wrap(said_deg["int8"] - said_deg["torch"]))[:, 0]

    def shown(order: Floats) -> list[dict[str, Any]]:
        return [
            {"crop": i, "truth": crops[i].yaw_deg, "png": _png(crops[i])}
            | {name: float(said_deg[name][i, 0]) for name in ("torch", "int8")}
            for i in np.argsort(-order)[:WORST_CROPS].tolist()
        ]

    by_runtime = [
        angles_of(in_batches(partial(infer, Network(subject.int8.content, name)), inputs))
        for name in installed_runtimes()
    ]
    return {
        **_figures(errors_deg, np.arange(len(crops)), owners),
        "swapped_yaw_error": float(np.abs(wrap(swapped_deg - truth_deg))[:, 0].mean()),
        "float_from_torch_deg": float(np.nanmean(np.abs(wrap(said_deg["float"] - said_deg["torch"])))),
        "int8_from_torch_deg": float(moved_deg.mean()),
        "between_runtimes_deg": float(np.nanmean(np.abs(wrap(np.diff(by_runtime, axis=0)))))
        if by_runtime[1:]
        else None,
        "flipped_share": float((errors_deg["int8"][:, 0] > 90).mean()),
        "within_percent": {
            name: [100 * float((e[:, 0] <= x).mean()) for x in range(46)] for name, e in errors_deg.items()
        },
        "groups": {
            kind: {name: _figures(errors_deg, np.array(rows), owners) for name, rows in members.items()}
            for kind, members in _groups(crops).items()
        },
        "most_changed": shown(moved_deg),
        "most_wrong": shown(errors_deg["int8"][:, 0]),
    }


def _figures(errors_deg: Mapping[str, Floats], rows: Ints, owners: Ints) -> dict[str, Any]:
    figures: dict[str, Any] = {"crops": len(rows), "yaw": None, "pitch": None}
    for axis, angle in enumerate(("yaw", "pitch")):
        known = rows[np.isfinite(errors_deg["torch"][rows, axis])]
        if len(known):
            figures[angle] = paired(
                {name: each[known, axis] for name, each in errors_deg.items()}, owners[known]
            )
    return figures


def owners_of(crops: Sequence[Crop]) -> Ints:
    return np.unique([crop.person or str(row) for row, crop in enumerate(crops)], return_inverse=True)[1]


def paired(errors: Mapping[str, Floats], owners: Ints) -> dict[str, Any]:
    """The loss is int8's error less torch's, crop by crop. Intervals draw whole people."""
    loss, order = errors["int8"] - errors["torch"], np.argsort(owners)
    blocks = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)
    return {name: float(each.mean()) for name, each in errors.items()} | {
        "int8_interval": bootstrap_interval([errors["int8"][block] for block in blocks]),
        "loss": float(loss.mean()),
        "loss_interval": bootstrap_interval([loss[block] for block in blocks]),
    }


def _groups(crops: Sequence[Crop]) -> dict[str, dict[str, list[int]]]:
    scales = {"view": VIEWS_DEG, "camera height": HEIGHTS_DEG, "head size": SIZES_PX}
    groups = defaultdict[str, dict[str, list[int]]](dict)
    groups.update({kind: {name: [] for name in scale} for kind, scale in scales.items()})
    for row, crop in enumerate(crops):
        values = abs(crop.yaw_deg), crop.elevation_deg, crop.head_px
        measured = {
            kind: next((name for name, limit in scale.items() if value <= limit), "")
            for (kind, scale), value in zip(scales.items(), values, strict=True)
        }
        for kind, name in (measured | dict(crop.groups)).items():
            groups[kind].setdefault(name, []).append(row)
    filled = {
        kind: {name: rows for name, rows in each.items() if name and rows} for kind, each in groups.items()
    }
    return {kind: members for kind, members in filled.items() if members}


def _png(crop: Crop) -> str:
    return base64.b64encode(cv2.imencode(".png", crop.picture)[1].tobytes()).decode()
