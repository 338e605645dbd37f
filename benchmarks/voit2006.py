"""The tables of Voit and Stiefelhagen (2006) for their system and the default, and what each change buys.

Usage: python benchmarks/voit2006.py MEETING
MEETING is a recording with a truth.csv, in which only people are targets.
"""

import argparse
import itertools
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from roomgaze import bundled
from roomgaze.capture.recording import Recording
from roomgaze.config import read_room
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.angles import wrap
from roomgaze.hub.assembly import screens_of
from roomgaze.perception import Perception
from roomgaze.perception.fusion import FusionSettings, Orientation, bayes
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import estimate_poses
from roomgaze_tools.evaluate.focus import estimate_focus
from roomgaze_tools.evaluate.heads import FOUND_WITHIN_M
from roomgaze_tools.evaluate.inputs import load_trial, room_of
from roomgaze_tools.evaluate.table import aligned, head_cells
from roomgaze_tools.verify.subject import Subject

PAPER = read_room(Path(__file__).parents[1] / "firmware_config/voit2006.toml")
FORGET_S = 1e4  # so long a time that the filter's prior is flat


@dataclass(frozen=True)
class Variant:
    fusion: FusionSettings
    form: str = "int8"
    cameras: int = 4
    filtered: bool = True


def tables(meeting: Path) -> str:
    heads, focus = [], []
    for name, room_file, models in [
        ("2006", PAPER.path, ["paper", "labels"]),
        ("default", None, ["habit", "paper", "labels"]),
    ]:
        trial = load_trial(meeting, room_file)
        cells = head_cells(trial.heads.figures())
        heads.append(
            {"system": name}
            | {key: cells[key] for key in ("found", "≤10°", "≤20°", "yaw error", "95% interval")}
        )
        labels, names = np.array(trial.labels), np.array(trial.tracks.names)
        for model in models:
            right = np.array(estimate_focus(trial, model)) == labels
            each = {
                person: right[(names == person) & (labels != "")].mean()
                for person in sorted(set(names[labels != ""]))
            }
            shares = each | {"mean": np.mean(list(each.values()))}
            focus.append(
                {"system": f"{name}, {model}"} | {key: f"{share:.1%}" for key, share in shares.items()}
            )
    return f"{aligned(heads)}\n\n{aligned(focus)}"


def variants(fusion: FusionSettings) -> dict[str, Variant]:
    usual = Variant(fusion)
    return {
        **{f"{count} of 4 cameras": replace(usual, cameras=count) for count in (1, 2, 3, 4)},
        "no filter": replace(usual, filtered=False),
        **{
            f"{each} of views": Variant(fusion.model_copy(update={"views": each}))
            for each in ("mean", "product")
        },
        "float": replace(usual, form="float"),
    }


def ablations(meeting: Path) -> str:
    """All see the crops of one replay. With fewer cameras, each choice of them counts once."""
    recording, truth, room = Recording(meeting), read_tracks(meeting / "truth.csv"), room_of(meeting, None)
    shipped, rows = Models.load(), dict(truth.frames())
    systems = {"2006": ("voit2006", PAPER.fusion), "default": ("pose", FusionSettings())}
    networks = {}
    for system, (name, _) in systems.items():
        subject = Subject.load(bundled.MODELS, name, [])
        networks[system, "float"] = replace(shipped, yaw=subject.float_model)
        networks[system, "int8"] = replace(shipped, yaw=subject.int8)
    runs = [
        (title, system, variant, np.isin(range(4), chosen), Orientation(variant.fusion))
        for system, (_, fusion) in systems.items()
        for title, variant in variants(fusion).items()
        for chosen in itertools.combinations(range(4), variant.cameras)
    ]
    errors_deg, last_s = defaultdict(list), 0.0

    def observe(trace):
        time_s, tracks, views, votes = trace.time_s, trace.tracks, trace.views, trace.tracks.votes
        nonlocal last_s
        elapsed_s, last_s, own = time_s - last_s, time_s, rows.get(frame, slice(0))
        found = estimate_poses(shipped.follow, views.crops, views.above_deg)
        yaws = {
            key: views.room_yaw(each.turned(views.crops, views.above_deg, found).yaw)
            for key, each in networks.items()
        }
        near = np.linalg.norm(truth.position_m[own, None] - tracks.position_m, axis=2) < FOUND_WITHIN_M
        head, track = np.nonzero(near & (tracks.person > 0))
        for title, system, variant, chosen, orientation in runs:
            orientation.predict(tracks.key, elapsed_s if variant.filtered else FORGET_S)
            orientation.update(yaws[system, variant.form], 0 * votes, votes * chosen, elapsed_s)
            error_deg = wrap(bayes.estimate(orientation.belief[track])[0] - truth.yaw_deg[own][head])
            errors_deg[title, system] += np.abs(error_deg[(votes * chosen)[track].any(axis=1)]).tolist()

    perception = Perception(recording.cameras, shipped, room.floor, screens_of(room), observer=observe)
    for frame, time_s, frames in recording.ticks():  # noqa: B007 (the observer reads it)
        perception.step(time_s, frames)
    return aligned(
        [
            {"yaw error": title}
            | {system: f"{np.mean(errors_deg[title, system]):.2f}°" for system in systems}
            for title in variants(FusionSettings())
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("meeting", type=Path)
    meeting = parser.parse_args().meeting
    print(tables(meeting), flush=True)
    print("\n" + ablations(meeting))


if __name__ == "__main__":
    main()
