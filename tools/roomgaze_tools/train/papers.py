"""The examples from which the two papers' networks learn."""

from pathlib import Path

import numpy as np

from roomgaze.core.arrays import Image, Ints
from roomgaze.perception.vision import voit
from roomgaze_tools.label.turns import TURNS, Labelled, turn_input
from roomgaze_tools.simulate.avatar import Split
from roomgaze_tools.train.augment import jittered
from roomgaze_tools.train.bins import bell
from roomgaze_tools.train.cycles import Examples, Lesson
from roomgaze_tools.train.pose_task import PoseTask

HEAD_IMAGES: dict[Split, int] = {"train": 162_150, "validation": 8_000}  # the first is the paper's
TARGET_SIGMA_DEG = 20.0  # the paper gives none
OFF_CENTRE_M = 0.012  # about how well the hub follows a head
MIRRORED = np.array([TURNS.index(turn) for turn in ("right", "left", "up", "down")])
COPIES, SHIFT_PX = 8, 0.5
VALIDATION_EVERY = 5  # of the people; or of the pictures, where there are fewer people


def voit_lesson(data: Path, samples: Path, seed: int) -> Lesson:
    training, validation = (
        _heads(PoseTask(data, samples, split), HEAD_IMAGES[split], seed) for split in HEAD_IMAGES
    )
    return Lesson(training, validation, batch_size=256, learning_rate=5e-4)


def _heads(task: PoseTask, count: int, seed: int) -> Examples:
    """Rendered heads on varied backdrops, as cameras spoil them."""
    rng, busts = np.random.default_rng(seed), task.sources[0]
    assert busts.angles is not None
    inputs = np.empty((count, voit.SIDE_PX, voit.SIDE_PX, voit.INPUTS), np.float16)
    picks, mirrored = rng.integers(len(busts.tiles), size=count), rng.random(count) < 0.5
    for row, pick in enumerate(picks):
        crop = task.crop(rng, busts, busts.tiles[pick], rng.normal(0, OFF_CENTRE_M, 2), 0.0, mirrored[row])
        inputs[row] = voit.voit_input(crop[None])
    yaw_deg = np.where(mirrored, -1, 1) * busts.angles[picks, 0]
    return Examples(inputs, bell(yaw_deg, TARGET_SIGMA_DEG))


def fitzpatrick_lesson(labelled: Labelled, seed: int) -> Lesson:
    people = np.unique(labelled.people, return_inverse=True)[1]
    aside = (
        people if people.max() + 1 >= VALIDATION_EVERY else np.arange(len(people))
    ) % VALIDATION_EVERY == 0
    rng = np.random.default_rng(seed)
    training, validation = (
        _turns(rng, labelled.crops[rows], labelled.turns[rows]) for rows in (~aside, aside)
    )
    return Lesson(training, validation, batch_size=128, learning_rate=1e-2, weight_decay=0.01)


def _turns(rng: np.random.Generator, crops: Image, turns: Ints) -> Examples:
    """Several of each, half of them mirrored."""
    mirrored = np.arange(COPIES) % 2 == 1
    pictures = [jittered(rng, crop, SHIFT_PX, each) for each in mirrored for crop in crops]
    shown = np.where(mirrored[:, None], MIRRORED[turns], turns).ravel()
    return Examples(turn_input(np.array(pictures)), np.eye(len(TURNS))[shown])
