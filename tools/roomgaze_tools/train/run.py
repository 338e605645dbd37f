"""One run of training: the network, where it starts, what it learns from, and how fast."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from roomgaze import bundled
from roomgaze.core.errors import InputError
from roomgaze.perception.vision import maps
from roomgaze.perception.vision.declaration import Declaration
from roomgaze.perception.vision.models import DETECTOR_OUTPUTS
from roomgaze.perception.vision.pose import POSE, POSE_WITHOUT_TRUNK
from roomgaze_tools.networks import POSE_WIDTHS, answer
from roomgaze_tools.simulate.avatar import Split
from roomgaze_tools.train.checkpoint import Checkpoint
from roomgaze_tools.train.detector_task import DetectorTask
from roomgaze_tools.train.material import Material
from roomgaze_tools.train.pose_task import PoseTask
from roomgaze_tools.train.slimming import slimmed
from roomgaze_tools.train.targets import PATCH_PX
from roomgaze_tools.train.task import Task

# Each role's steps and learning rate. docs/training.md has the shipped networks' recipes.
SCHEDULES = {
    "finder": (11_000, 1e-3),
    "detector": (9_000, 3e-3),
    "pose": (8_000, 2.5e-3),
    "yaw": (3_000, 2.5e-3),
}
TUNING_STEPS, TUNING_RATE = 500, 0.1  # the rate is a share of the role's
SHIPPED = {"finder": "detector.pt", "pose": "pose.pt"}
DETECTORS = ("finder", "detector")


@dataclass(frozen=True)
class Run:
    role: str  # a key of SCHEDULES
    first: Checkpoint  # its first weights, with the run's own recipe
    material: Material
    declaration: Declaration | None  # a detector has none
    tunes: bool  # it goes on from a trained network, without the renders that taught it
    teacher: Checkpoint | None = None  # from which it was slimmed

    @classmethod
    def plan(
        cls,
        role: str,
        material: Material,
        steps: int | None = None,
        seed: int = 0,
        start: Path | None = None,
        factory: str | None = None,
        declared: Declaration | None = None,
        slim: bool = False,
    ) -> Self:
        """Without renders, a shipped network goes on from its shipped checkpoint."""
        if not (start or factory or material.samples) and role in SHIPPED:
            start = bundled.MODELS / SHIPPED[role]
        first = Checkpoint.load(start, factory) if start else Checkpoint.new(factory or role, seed)
        if first.network != (factory or role):
            raise InputError(
                f"{start}: it holds a {first.network} network. Give --start a checkpoint of {role}."
            )
        if start and material.samples and not slim:
            first = first.with_all_outputs(seed)
        tunes, declared = bool(first.recipe) and not material.samples, declared or first.declared
        recipe = {
            "steps": steps or (TUNING_STEPS if tunes else SCHEDULES[role][0]),
            "seed": seed,
            **material.recipe,
        }
        recipe |= {"teacher" if slim else "start": first.recipe} if first.recipe else {}
        first = replace(first, recipe=recipe, declaration=declared.model_dump() if declared else None)
        if role in DETECTORS:
            _check_detector(first)
            return cls(role, first, material, None, tunes)
        declared = declared or _like_the_shipped(first, role)
        if bool(declared.head) != (role == "pose"):
            raise InputError(
                f"{factory}: a pose network declares a [head], and a yaw network does not. "
                f"Run: train {'pose' if declared.head else 'yaw'}"
            )
        if slim and (declared != POSE or first.widths != POSE_WIDTHS):
            raise InputError(
                f"{start}: it is slim already, or has no trunk. Give one from `train pose --samples`."
            )
        if declared.head and not (tunes or material.samples or material.data or material.coco):
            raise InputError("--crops: heads alone cannot teach what is no head. Add --coco, or train yaw.")
        return cls(
            role, slimmed(first) if slim else first, material, declared, tunes, first if slim else None
        )

    @property
    def steps(self) -> int:
        return int(self.first.recipe["steps"])

    @property
    def seed(self) -> int:
        return int(self.first.recipe["seed"])

    @property
    def learning_rate(self) -> float:
        return SCHEDULES[self.role][1] * (TUNING_RATE if self.tunes else 1.0)

    def task(self, split: Split) -> Task:
        if self.declaration:
            return PoseTask(self.material, split, self.declaration)
        return DetectorTask(self.material, split)


def _output_shape(first: Checkpoint, input_shape: tuple[int, int, int]) -> tuple[int, ...]:
    """For one input; or empty, if it does not take that."""
    try:
        return answer(first.build(), np.zeros((1, *input_shape))).shape[1:]
    except (RuntimeError, ValueError, AttributeError, AssertionError):
        return ()


def _check_detector(first: Checkpoint) -> None:
    cells = PATCH_PX // maps.STRIDE_PX
    shapes = [(cells, cells, channels) for channels in DETECTOR_OUTPUTS.values()]
    if _output_shape(first, (PATCH_PX, PATCH_PX, maps.INPUTS)) not in shapes:
        raise InputError(
            f"{first.network}: its shapes are not a detector's. Give it those in docs/models.md."
        )


def _like_the_shipped(first: Checkpoint, role: str) -> Declaration:
    channels = np.prod(_output_shape(first, POSE.input.shape))
    for declaration in (POSE, POSE_WITHOUT_TRUNK):
        if role == "pose" and channels == len(declaration.channels):
            return declaration
    raise InputError(
        f"{first.network}: say what it takes and gives in a file, and add --declaration FILE.toml"
    )
