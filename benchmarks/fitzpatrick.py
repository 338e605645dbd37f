"""Fitzpatrick's labeller and network, on rendered turns and on real people; and the paper's figures.

Usage: python benchmarks/fitzpatrick.py DATA TURNS [--pictures DIR]
TURNS is from `roomgaze-tools simulate turns`.
"""

import argparse
import copy
import csv
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from matplotlib.figure import Figure

from roomgaze import bundled
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import estimate_poses
from roomgaze.perception.vision.tflite import Network
from roomgaze_tools import verify
from roomgaze_tools.conversion.source import infer
from roomgaze_tools.crops import read_crops
from roomgaze_tools.evaluate.heads import bootstrap_interval
from roomgaze_tools.evaluate.table import aligned, figure_text
from roomgaze_tools.label.movements import Shot, movements
from roomgaze_tools.label.turns import MASK, TURNS, Labelled, nearest_turn, turn_input
from roomgaze_tools.label.video import label_video
from roomgaze_tools.networks import answer
from roomgaze_tools.photos import read_pictures, read_table
from roomgaze_tools.simulate.scene import AXES
from roomgaze_tools.simulate.turns import MOVEMENTS
from roomgaze_tools.train import cycles, papers
from roomgaze_tools.train.checkpoint import Checkpoint
from roomgaze_tools.train.cropper import pointing_crops

REFIT_STEPS, REFIT_RATE = 300, 0.03
STOP_MOTION_FPS = 6
HELD_OUT_TURNS = Path(verify.__file__).parent / "held_out_turns"


def labeller(folder: Path, models: Models) -> str:
    """A turn is right if it gets exactly one label, and that is its own."""
    with (folder / MOVEMENTS).open() as file:
        rows = list(csv.DictReader(file))
    labels, counts = {}, Counter()
    with TemporaryDirectory() as out:
        for video in {row["video"] for row in rows}:
            labels[video] = [each for each, path in label_video(folder / video, Path(out), models) if path]
    for row in rows:
        span_s = float(row["start_s"]), float(row["end_s"])
        said = [each.verdict for each in labels[row["video"]] if span_s[0] <= each.shot.time_s < span_s[1]]
        result = "right" if said == [row["movement"]] else "wrong" if said else "unlabelled"
        counts["shift" if row["movement"] == "shift" else "turn", result] += 1
    return aligned(
        [
            {"movement": kind, **{each: str(counts[kind, each]) for each in ("right", "wrong", "unlabelled")}}
            for kind in ("turn", "shift")
        ]
    )


def at_the_desk(data: Path, models: Models) -> str:
    """Its one man never turns, so whatever is saved is wrong."""
    with TemporaryDirectory() as out:
        videos = sorted((data / "rooms/caliscope_desk").glob("*.mp4"))
        said = Counter(each.verdict for video in videos for each, _ in label_video(video, Path(out), models))
    return f"caliscope_desk: {dict(said)}"


def in_stop_motion(data: Path, models: Models) -> str:
    """Pointing'04's test subjects turn from frontal to 45° in yaw, or 30° in pitch, in steps of 15°."""
    rows = [row for row in read_table(data, "pointing04") if row["split"] == "test"]
    files = {
        (row["subject"], row["series"], int(row["yaw_deg"]), int(row["pitch_deg"])): row["file"]
        for row in rows
    }
    pictures, counts = read_pictures(data, "pointing04", set(files.values()).__contains__), Counter()
    for take, (turn, axis) in product(sorted({key[:2] for key in files}), zip(TURNS, AXES, strict=True)):
        path_deg = np.r_[[0] * 4, 15, 30, [45 if axis[0] else 30] * 4]
        shown = (pictures[files[*take, *np.multiply(angle_deg, axis)]] for angle_deg in path_deg)
        shots = (Shot(frame, frame / STOP_MOTION_FPS, picture) for frame, picture in enumerate(shown))
        said = [each.verdict for each in movements(shots, models)]
        counts[
            "right" if said == [turn] else "wrong" if set(said) & set(TURNS) else " ".join(said) or "unseen"
        ] += 1
    return f"pointing04: {dict(counts)}"


def share(right: np.ndarray, people: np.ndarray) -> str:
    interval = bootstrap_interval([right[people == each] for each in np.unique(people)])
    return f"{right.sum()}/{len(right)} {right.mean():.1%} " + figure_text(
        interval, "({0[0]:.0%} to {0[1]:.0%})"
    )


def said_by(network: torch.nn.Module, crops: np.ndarray) -> np.ndarray:
    return answer(network, turn_input(crops)).argmax(axis=3).ravel()


def refitted(network: torch.nn.Module, test: Labelled, halves: np.ndarray) -> np.ndarray:
    """Each picture's turn, once the output layer has been fitted to the other half of its person's."""
    said = np.empty(len(halves), int)
    for person, half in set(zip(test.people, halves, strict=True)):
        own, scored = copy.deepcopy(network), (test.people == person) & (halves == half)
        others = (test.people == person) & ~scored
        examples = cycles.Examples(turn_input(test.crops[others]), np.eye(len(TURNS))[test.turns[others]])
        optimizer = torch.optim.Adam(own[2].parameters(), REFIT_RATE)
        for _ in range(REFIT_STEPS):
            optimizer.zero_grad()
            cycles.squared_error(own, examples).backward()
            optimizer.step()
        said[scored] = said_by(own, test.crops[scored])
    return said


def confusions(test: Labelled, **said: np.ndarray) -> str:
    """A row for each true turn, with the counts of left, right, up and down."""

    def counts(each: np.ndarray, rows: np.ndarray) -> str:
        return " ".join(map(str, np.bincount(each[rows], minlength=len(TURNS))))

    return aligned(
        [
            {"person": person, "refit": when}
            | {
                name: counts(each, (test.people == person) & (test.turns == turn))
                for turn, name in enumerate(TURNS)
            }
            for person in np.unique(test.people)
            for when, each in said.items()
        ]
    )


def draw(network: torch.nn.Module, data: Path, models: Models, figure: Figure) -> None:
    """The hidden units' weights, and their sums before the sigmoid for one unseen person."""
    *units, plane = figure.subplots(1, 3, width_ratios=[1, 1, 1.7])
    for number, (axes, weights) in enumerate(zip(units, network[0].weight.detach()[:, 0], strict=True), 1):
        limit = float(weights.abs().max())
        axes.imshow(np.where(MASK, weights, np.nan), cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set(title=f"Weights of H{number}", xticks=[], yticks=[])
    rows = [row for row in read_table(data, "pointing04") if row["subject"] == "11"]
    crops, angles_deg = pointing_crops(data, rows, models)
    first, second = answer(network[0], turn_input(crops))[:, 0, 0].T
    yaws_deg, pitches_deg = np.arange(-60, 61, 30), np.arange(-60, 61, 30)
    grid = np.array(
        [
            [
                np.mean(
                    [first + second, first - second], axis=1, where=(angles_deg == (yaw, pitch)).all(axis=1)
                )
                for yaw in yaws_deg
            ]
            for pitch in pitches_deg
        ]
    )
    plane.plot(grid[..., 1], grid[..., 0], ":", color="grey")
    for line, pitch_deg in zip(grid, pitches_deg, strict=True):
        plane.plot(line[:, 1], line[:, 0], ".-", label=f"{pitch_deg}°")
    plane.set(title="Yaw from -60° to 60°, at each pitch", xlabel="H1 - H2", ylabel="H1 + H2")
    plane.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds photos/")
    parser.add_argument("turns", type=Path)
    parser.add_argument("--pictures", type=Path, help="a folder for fitzpatrick.png")
    options, models = parser.parse_args(), Models.load()
    print(labeller(options.turns, models), at_the_desk(options.data, models), sep="\n")
    print(in_stop_motion(options.data, models), flush=True)

    shipped = Checkpoint.load(bundled.MODELS / "fitzpatrick.pt").build()
    int8, crops = Network((bundled.MODELS / "fitzpatrick.tflite").read_bytes()), read_crops(HELD_OUT_TURNS)
    pictures, people = np.array([crop.picture for crop in crops]), np.array([crop.person for crop in crops])
    rendered = Labelled(pictures, nearest_turn(np.array([crop[1:3] for crop in crops])), people)
    real, series = papers.pointing_turns(options.data, "test", models)

    sets = {"avatars": rendered, "pointing04": real}
    for kind in ("hair", "skin"):
        groups = np.array([crop.groups[kind] for crop in crops])
        for each in sorted(set(groups) - {""}):
            sets[f"{kind}: {each}"] = Labelled(*(part[groups == each] for part in rendered))
    table = []
    for name, test in sets.items():
        poses = estimate_poses(models.yaw, test.crops, np.zeros(len(test.crops)))
        said = {
            "shipped, int8": infer(int8, turn_input(test.crops)).argmax(axis=3).ravel(),
            "default": nearest_turn(np.column_stack([poses.mean_yaw_deg, poses.pitch_deg])),
        }
        table.append(
            {"test": name} | {key: share(each == test.turns, test.people) for key, each in said.items()}
        )
    print("", aligned(table), sep="\n")

    # Avatars have two pictures of each turn, or more: they go to the halves in turn.
    order = np.lexsort((rendered.turns, rendered.people))
    halves = {"avatars": np.argsort(order) % 2, "pointing04": series}
    for name, half in halves.items():
        test = sets[name]
        said = {"before": said_by(shipped, test.crops), "after": refitted(shipped, test, half)}
        print(
            f"\n{name}:", *(f"{when} {share(each == test.turns, test.people)}" for when, each in said.items())
        )
        print(confusions(test, **said))
    if options.pictures:
        draw(shipped, options.data, models, figure := Figure((10, 3.3), layout="constrained"))
        figure.savefig(options.pictures / "fitzpatrick.png", dpi=80)


if __name__ == "__main__":
    main()
