"""Accuracy with one, two and four cameras, on rendered recordings that have four.

Usage: python benchmarks/cameras.py [--meetings DIR...] [--lounges DIR...] [--naps DIR...] [--rigs 1 13...]
"""

import argparse
from pathlib import Path

import numpy as np

from roomgaze.files.cameras import read_cameras
from roomgaze.files.tracks import read_tracks
from roomgaze_tools.crops import in_view
from roomgaze_tools.evaluate.heads import MISSED, match_heads
from roomgaze_tools.evaluate.inputs import load_trial
from roomgaze_tools.evaluate.table import aligned, figure_text

RIGS = ["1", "2", "3", "4", "12", "13", "1234"]
WITHIN_M = 0.75  # one camera's range is rough, so the position error is given beside it


def row(kind: str, folder: Path, rig: str) -> dict[str, str]:
    """Visible heads are in some camera's picture with nobody in front, or all heads in a nap."""
    names = [f"cam{number}" for number in rig]
    cameras = [each for each in read_cameras(folder / "cameras.json") if each.name in names]
    trial, truth = load_trial(folder, only=names, within_m=WITHIN_M), read_tracks(folder / "truth.csv")
    seen, figures = trial.tracks, trial.heads.figures()
    found_by, visible = match_heads(truth, seen, WITHIN_M), np.ones(len(truth), bool)
    for _, rows in truth.frames() if kind != "naps" else ():
        visible[rows] = np.any([in_view(camera, truth.position_m[rows]) for camera in cameras], axis=0)
    ghosts = np.delete(seen.frame, found_by[found_by != MISSED])
    ghosts = ghosts[np.isin(ghosts, truth.frame)] if len(truth) else ghosts
    return {
        "recording": folder.name,
        "cameras": rig,
        "visible found": f"{np.mean(found_by[visible] != MISSED):.1%}" if visible.any() else "-",
        "frames with a ghost": f"{len(set(ghosts)) / figures['frames']:.1%}",
        "position": figure_text(figures["position_error_m"], "{:.2f} m"),
        "yaw": figure_text(figures["yaw_error_deg"], "{:.1f}°"),
        "trunk": figure_text(figures["trunk_error_deg"], "{:.1f}°"),
        "posture": figure_text(figures["posture_right"], "{:.1%}"),
        "IDF1": figure_text(figures["idf1"] if len(truth) else None, "{:.1%}"),
        "gone after": f"{figures['lingered_s']:.1f} s" if kind == "naps" else "-",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for kind in ("meetings", "lounges", "naps"):
        parser.add_argument(f"--{kind}", type=Path, nargs="+", default=[])
    parser.add_argument("--rigs", nargs="+", default=RIGS, help="each as the numbers of its cameras")
    rigs = (options := vars(parser.parse_args())).pop("rigs")
    for kind, folders in options.items():
        for folder in folders:
            print(aligned([row(kind, folder, rig) for rig in rigs]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
