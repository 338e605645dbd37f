"""Compare the focus models on real tracks, and on simulated angles.

Usage: python benchmarks/attention.py DATA [--angles test|tuning]
"""

import argparse
import csv
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from roomgaze.attention import AttentionSettings, Target
from roomgaze.attention.targets import NOTHING
from roomgaze.files.tracks import Tracks, read_tracks
from roomgaze_tools.evaluate.focus import MODELS, FocusScore, estimate_focus
from roomgaze_tools.evaluate.heads import bootstrap_interval
from roomgaze_tools.evaluate.table import aligned, focus_cells, score, tables
from roomgaze_tools.evaluate.trial import Trial
from roomgaze_tools.simulate.ami import TEST_MEETINGS, TUNING_MEETINGS, read_looks
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.behaviour import follow, wander
from roomgaze_tools.simulate.meeting import FPS, Meeting, plan_meeting
from roomgaze_tools.simulate.scene import Scene

SECONDS, AMI_START_S = 360, 120
ANGLE_MEETINGS = 6  # for each scene
ROBOT = Target(name="robot", shape="point", center_m=(0, 0, 0))


def robot(data: Path) -> Trial:
    tracks = read_tracks(data / "focus" / "idiap_robot" / "tracks.csv")
    return Trial("idiap_robot", tracks, [ROBOT], AttentionSettings())


def closest(tracks: Tracks) -> list[str]:
    focus = []
    for _, rows in tracks.frames():
        apart_m = np.linalg.norm(tracks.position_m[rows, None, :2] - tracks.position_m[rows, :2], axis=2)
        focus += [tracks.names[rows][other] for other in (apart_m + 99 * np.eye(len(apart_m))).argmin(axis=1)]
    return focus


def cocktail_party(data: Path) -> str:
    """Where there are several groups, how often the person looked at is in the looker's own.

    Someone who is in no group is not scored as a looker.
    """
    folder = data / "focus" / "cocktail_party"
    trial = Trial(folder.name, read_tracks(folder / "tracks.csv"), [], AttentionSettings())
    groups = defaultdict(list)
    with (folder / "groups.csv").open(encoding="utf-8", newline="") as file:
        for line in csv.DictReader(file):
            groups[int(line["frame"])].append(set(line["members"].split()))
    names = trial.tracks.names
    lookers = [
        (frame, row, group)
        for frame, rows in trial.tracks.frames()
        for group in groups[frame]
        for row in range(rows.start, rows.stop)
        if names[row] in group and len(groups[frame]) > 1
    ]

    table = []
    estimates = {MODELS[model]: estimate_focus(trial, model) for model in ("nearest", "paper", "habit")}
    for model, focus in (estimates | {"closest person, with no yaw": closest(trial.tracks)}).items():
        by_frame = defaultdict(list)
        for frame, row, group in lookers:
            if focus[row] != NOTHING:
                by_frame[frame].append(focus[row] in group)
        right = np.concatenate(list(by_frame.values()))
        low, high = bootstrap_interval([np.array(own) for own in by_frame.values()])
        table.append(
            {
                "cocktail_party": model,
                "named": f"{len(right)}/{len(lookers)} {len(right) / len(lookers):.1%}",
                "in own group": f"{right.mean():.1%}",
                "95% interval": f"{low:.1%} to {high:.1%}",
            }
        )
    return aligned(table)


def plan(data: Path, scene: Scene, ami: str, seed: int) -> Meeting:
    looks = read_looks(data, ami, AMI_START_S + np.arange(SECONDS * FPS) / FPS)
    return plan_meeting(load_avatars(data, "test"), 4, SECONDS, seed, scene=scene, looks=looks)


def misread(truth: Tracks, rng: np.random.Generator) -> Tracks:
    """Errors like a tracker's: a lag, a bias, and noise that is slow and noise that is fast."""
    yaw_deg, pitch_deg = truth.yaw_deg.copy(), truth.pitch_deg.copy()
    for person in np.unique(truth.ids):
        own = truth.ids == person
        noise_deg = 3.0 * wander((2, own.sum()), FPS, rng) + 2.5 * wander((2, own.sum()), 1.5, rng)
        lagging_deg = follow(np.unwrap(yaw_deg[own], period=360), 0.7, yaw_deg[own][0])
        bias_deg = 3.0 * np.sin(np.radians(3 * lagging_deg + rng.uniform(0, 360)))
        yaw_deg[own] = (lagging_deg + bias_deg + noise_deg[0]) % 360
        pitch_deg[own] = 0.85 * follow(pitch_deg[own], 2.0, 0.0) + rng.normal(0, 3.0) + noise_deg[1]
    return replace(truth, yaw_deg=yaw_deg, pitch_deg=pitch_deg)


def angles(data: Path, meetings: tuple[str, ...]) -> str:
    """Many meetings without pixels, each with its own room and habits."""
    table = []
    for scene in (Scene.PEOPLE, Scene.MOVING):
        scores = []
        for index in range(ANGLE_MEETINGS):
            meeting = plan(data, scene, meetings[index % len(meetings)], seed=1000 + index)
            tracks = misread(meeting.truth(), np.random.default_rng(index))
            scores.append(FocusScore.of(Trial(scene, tracks, meeting.targets, AttentionSettings())))
        each = [own.figures()["habit"]["accuracy"] for own in scores]
        cells = focus_cells(FocusScore.pooled(scores).figures())
        table.append({"angles": scene, **cells, "its range": f"{min(each):.1%} to {max(each):.1%}"})
    return aligned(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds focus/ and avatars/")
    parser.add_argument("--angles", choices=["test", "tuning"], help="add simulated angles of these meetings")
    options = parser.parse_args()

    print(tables(score([robot(options.data)])), cocktail_party(options.data), sep="\n\n", flush=True)
    if options.angles:
        print("\n" + angles(options.data, TEST_MEETINGS if options.angles == "test" else TUNING_MEETINGS))


if __name__ == "__main__":
    main()
