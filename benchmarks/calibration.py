"""Calibrate rendered rooms by walking, from pixels, and compare with the truth.

Usage: python benchmarks/calibration.py DATA FOLDER [--seeds 1 2 ...]
Recordings, and the heads found in them, are kept in FOLDER and made only if they are missing.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from roomgaze.calibration.walk import Tape, calibrate_walk
from roomgaze.calibration.walk_log import WalkLog
from roomgaze.capture.recording import Recording
from roomgaze.commands.replay import replay_recording
from roomgaze.config import RoomFile
from roomgaze.core.errors import InputError
from roomgaze.files.cameras import read_cameras
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.angles import bearing
from roomgaze.geometry.camera import moved
from roomgaze.perception.vision.models import Models
from roomgaze_tools.evaluate.table import aligned
from roomgaze_tools.evaluate.trial import perceived_trial
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.body import rotation
from roomgaze_tools.simulate.lounge import plan_walk
from roomgaze_tools.simulate.recording import write_recording

SECONDS, YAW_SECONDS = 75, 12


def sightings(folder: Path) -> list:
    if not (folder / "sightings.npz").exists():
        recording = Recording.uncalibrated(folder)
        log = WalkLog([camera.name for camera in recording.cameras], Models.load())
        for *_, frames in recording.ticks():
            log.add(frames)
        np.savez(folder / "sightings.npz", *log.sightings)
    return list(np.load(folder / "sightings.npz").values())


def yaw_error_deg(folder: Path, cameras: list) -> float:
    room, ticks = RoomFile.bare("room"), []
    for step in replay_recording(Recording(folder, cameras), room):
        if step.state.time_s > YAW_SECONDS:
            break
        ticks.append((step.frame, step.state.time_s, step.state.people))
    trial = perceived_trial("", ticks, read_tracks(folder / "truth.csv"), [], room.attention)
    return trial.heads.figures()["yaw_error_deg"] or np.nan


def room(data: Path, folder: Path, seed: int, with_yaw: bool) -> dict[str, str]:
    """The result is put into the true frame by its own convention alone: nothing is fitted."""
    plan = plan_walk(data, load_avatars(data, "test"), SECONDS, seed)
    if not folder.is_dir():
        write_recording(plan, folder.with_suffix(".partial"), seed, "walk")
        folder.with_suffix(".partial").rename(folder)
    truth = read_cameras(folder / "cameras.json")
    one_m, across_m = truth[0].position_m, truth[2].position_m - truth[0].position_m
    height_m = plan.actors[0].bodies[0].avatar.traits["height_m"]
    tape = Tape(height_m, "cam1", "cam3", round(float(np.linalg.norm(across_m)), 2))
    try:
        found = calibrate_walk(Recording.uncalibrated(folder).cameras, sightings(folder), tape, {}).cameras
    except InputError as error:
        print(f"room {seed}: refused: {error}", flush=True)
        return {}
    found = moved(found, rotation(float(bearing(across_m))), one_m * (1, 1, 0))
    late_s = min(camera.delay_s for camera in truth)
    errors = [
        (
            np.degrees(np.arccos((np.trace(a.rotation @ b.rotation.T) - 1) / 2)),
            100 * np.linalg.norm(a.position_m - b.position_m),
            100 * abs(a.matrix[0, 0] / b.matrix[0, 0] - 1),
            1000 * abs(a.delay_s + late_s - b.delay_s),
        )
        for a, b in zip(found, truth, strict=True)
    ]
    worst = "{:.2f}° {:.1f}cm {:.1f}% {:.0f}ms".format(*np.max(errors, axis=0)).split()
    row = {"room": str(seed), **dict(zip(("rotation", "place", "focal length", "delay"), worst, strict=True))}
    if with_yaw:
        timely = [replace(camera, delay_s=camera.delay_s + late_s) for camera in found]
        row |= {
            "yaw": f"{yaw_error_deg(folder, timely):.1f}°",
            "with the truth": f"{yaw_error_deg(folder, truth):.1f}°",
        }
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds avatars/ and photos/")
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=range(4, 14), help="1 to 3 were used for tuning"
    )
    parser.add_argument("--no-yaw", action="store_true", help="leave out the replays")
    options = parser.parse_args()
    rows = [
        room(options.data, options.folder / f"walk{seed}", seed, not options.no_yaw) for seed in options.seeds
    ]
    print(
        "The worst camera of each room:",
        aligned([row for row in rows if row] or [{"room": "none"}]),
        sep="\n",
    )


if __name__ == "__main__":
    main()
