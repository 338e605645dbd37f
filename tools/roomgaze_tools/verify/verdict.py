"""All the comparisons, and whether they keep within their limits."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from roomgaze.core.arrays import Floats
from roomgaze.core.errors import InputError
from roomgaze.perception.vision.models import Manifest, Models
from roomgaze.perception.vision.tflite import installed_runtimes
from roomgaze_tools.conversion.calibration import at_any_height
from roomgaze_tools.verify.angles import compare_angles, inputs_of
from roomgaze_tools.verify.layers import inspect
from roomgaze_tools.verify.limits import Limits
from roomgaze_tools.verify.rooms import compare_detections, compare_pipelines
from roomgaze_tools.verify.spares import compare_spare, crops_for, spare_names
from roomgaze_tools.verify.subject import Data, Subject

TRACED_CROPS, TRACED_PICTURES = 256, 8
BETTER_SWAPPED = 0.9  # of the yaw error
MAX_BETWEEN_RUNTIMES_DEG = 1.0


def verify(folder: Path, data: Data, limits: Limits, factories: Sequence[str] = ()) -> dict[str, Any]:
    """The report, as plain data. `failures` is empty if the models pass."""
    int8, roles, crops = Models.load(folder), Manifest.read(folder).roles, data.crops
    names = roles.detect, roles.follow, roles.yaw
    spares = spare_names(folder)
    subjects = {name: Subject.load(folder, name, factories) for name in dict.fromkeys([*names, *spares])}
    forms = {"float": Models(*(subjects[name].float_model for name in names)), "int8": int8}
    pictures = [
        cv2.resize(view.picture, (640, 480)) for view in itertools.islice(data.views(), TRACED_PICTURES)
    ]
    if not pictures:
        raise InputError(
            f"{data.recording}: truth.csv lists no frame that is replayed. Check its frame column."
        )

    own_crops = {name: crops_for(subject, crops) for name, subject in subjects.items()}

    def traced(name: str, subject: Subject) -> Floats:
        if subject.contract == "detector":
            return at_any_height("detector", np.array(pictures))
        own = own_crops[name]
        return inputs_of(subject, own[:: len(own) // TRACED_CROPS + 1])

    report = {
        "schema": 1,
        "runtimes": installed_runtimes(),
        "limits": asdict(limits),
        "angles": compare_angles(subjects[roles.yaw], crops),
        "spares": {name: compare_spare(subjects[name], own_crops[name]) for name in spares},
        "networks": {
            name: inspect(subject, traced(name, subject), limits.max_saturation_percent / 100)
            for name, subject in subjects.items()
        },
        "detections": compare_detections(forms, data.views()),
        "pipeline": compare_pipelines(forms, data.recording),
    }
    failures = list(_failures(report, limits))
    return {"passed": not failures, "failures": failures} | report


def _failures(report: dict[str, Any], limits: Limits) -> Iterator[dict[str, str]]:
    """Causes come before the misses that follow from them."""
    for name, network in report["networks"].items():
        if cause := network["cause"]:
            yield {"code": cause["code"], "text": f"{name}: {cause['text']}."}
    angles, recall_loss = report["angles"], report["detections"]["recall_loss"]
    if angles["swapped_yaw_error"] < BETTER_SWAPPED * angles["yaw"]["torch"]:
        text = "the pose network is better with red and blue swapped. The hub gives BGR: train it on that."
        yield {"code": "swapped_channels", "text": text}
    if (
        recall := report["detections"]["recall"]["int8"]
    ) is not None and 100 * recall < limits.min_recall_percent:
        yield {"code": "recall", "text": f"the recall is {recall:.0%}, under {limits.min_recall_percent:g}%."}
    measured = [
        (
            "pitch_loss",
            "the pitch lost to int8",
            angles["pitch"]["loss"] if angles["pitch"] else 0,
            limits.max_yaw_loss_deg,
            "°",
        ),
        ("yaw_loss", "the yaw lost to int8", angles["yaw"]["loss"], limits.max_yaw_loss_deg, "°"),
        ("yaw_error", "the yaw error", angles["yaw"]["int8"], limits.max_yaw_error_deg, "°"),
        (
            "recall_loss",
            "the recall lost to int8",
            100 * (recall_loss or 0),
            limits.max_recall_loss_points,
            " points",
        ),
        (
            "runtimes",
            "the gap between the runtimes",
            angles["between_runtimes_deg"] or 0,
            MAX_BETWEEN_RUNTIMES_DEG,
            "°",
        ),
    ]
    for name, spare in report["spares"].items():
        limit = limits.max_yaw_loss_deg if spare["unit"] == "°" else limits.max_recall_loss_points
        measured.append(
            ("spare_loss", f"{name}: the loss to int8", spare["error"]["loss"], limit, spare["unit"])
        )
    for code, what, value, limit, unit in measured:
        if value > limit:
            yield {"code": code, "text": f"{what} is {value:.2f}{unit}, over the limit of {limit:g}{unit}."}
    for name, network in report["networks"].items():
        if (found_db := network["output_snr_db"]) < limits.min_snr_db:
            text = f"{name}: its output keeps {found_db:.1f} dB, under {limits.min_snr_db:g} dB."
            yield {"code": "noise", "text": text}
