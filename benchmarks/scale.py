"""Time a crowd before 2 to 8 cameras, a newcomer to a still room with four, and fusion with attention.

Usage: python benchmarks/scale.py DATA FOLDER
FOLDER keeps the recordings `crowd`, `still` and `one`, which `live.py` can play.
"""

import argparse
import time
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from roomgaze.attention import Attention, Target
from roomgaze.capture.pacing import FramePacer
from roomgaze.capture.recording import Recording
from roomgaze.commands.bench import STAGES, Timing
from roomgaze.config import read_room
from roomgaze.core.frame import Frame
from roomgaze.core.rate import TICK_HZ
from roomgaze.files.tracks import read_tracks
from roomgaze.geometry.angles import wrap
from roomgaze.perception import Perception
from roomgaze.perception.fusion import FusionSettings, Orientation, bayes
from roomgaze.perception.tracking import MAX_PEOPLE
from roomgaze.perception.vision.models import Models
from roomgaze.perception.vision.pose import BINS_DEG
from roomgaze_tools.evaluate.table import aligned
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.meeting import plan_meeting
from roomgaze_tools.simulate.optics import aimed_camera
from roomgaze_tools.simulate.recording import write_recording

FRAMES, TARGETS = 120, 20


def render(data: Path, folder: Path) -> None:
    meeting = plan_meeting(load_avatars(data, "test"), MAX_PEOPLE, 60, seed=3, seated=MAX_PEOPLE)
    size_m = np.array(meeting.room.size_m)
    more = [
        aimed_camera(f"cam{number}", np.append(size_m * share, 2.5), np.append(size_m / 2, 1.0), 330.0)
        for number, share in enumerate([(0.5, 0.02), (0.5, 0.98), (0.02, 0.5), (0.98, 0.5)], 5)
    ]
    crowd = replace(
        meeting, room=replace(meeting.room, cameras=(*meeting.room.cameras, *more)), frames=FRAMES
    )
    still, one = (replace(meeting, actors=meeting.actors[:count], frames=FRAMES) for count in (0, 1))
    for name, plan in {"crowd": crowd, "still": still, "one": one}.items():
        if not (folder / name).exists():
            write_recording(plan, folder / name, 0, name)


def by_crops(folder: Path) -> str:
    room, table = read_room(folder / "room.toml"), []
    for cameras in (2, 4, 6, 8):
        timing = Timing.of(Recording(folder, room.calibrated_cameras()[:cameras]), room, span_s=(3.0, np.inf))
        stages_ms, views = (
            dict(zip(STAGES, timing.stages_ms.mean(axis=0), strict=True)),
            cameras * timing.people.mean(),
        )
        tick_ms = sum(stages_ms.values()) - stages_ms["decode"]
        cells = {
            "people": timing.people.mean(),
            "views": views,
            "tick ms": tick_ms,
            "ms a view": tick_ms / views,
        }
        table.append({"cameras": str(cameras)} | {key: f"{each:.2f}" for key, each in cells.items()})
    return aligned(table)


def newcomer_s(folder: Path, after: int) -> float:
    """From one person's sudden coming, after this many ticks, until they are reported."""
    still = Recording(folder / "still")
    ticks = chain(islice(still.ticks(), after), Recording(folder / "one").ticks())
    perception, pacer, given_s = Perception(still.cameras, Models.load()), FramePacer(), -1.0
    for tick, (_, _, frames) in enumerate(ticks):
        time_s, wanted = tick / TICK_HZ, pacer.wants_one_after(given_s)  # as on a live hub
        given_s = time_s if wanted else given_s
        if len(perception.step(time_s, [Frame(each.camera, each.image, time_s) for each in frames * wanted])):
            return (tick - after) / TICK_HZ
        pacer.note(time_s + 1e-3, perception.quiet)
    return np.inf


def fusion_and_attention_ms(folder: Path) -> tuple[float, float]:
    """The median and the mean, on the crowd's true poses as four views would give them. One walks."""
    rng, ticks, times_s = np.random.default_rng(0), list(read_tracks(folder / "truth.csv").ticks()), []
    places_m = rng.uniform((0, 0, 0.5), (8, 5, 2), (TARGETS, 3))
    targets = [
        Target(
            name=str(number),
            shape="panel",
            center_m=tuple(place_m),
            size_m=(1, 1),
            facing_deg=rng.uniform(0, 360),
        )
        for number, place_m in enumerate(places_m)
    ]
    attention, orientation = Attention(targets), Orientation(FusionSettings())
    bearing_deg, votes = rng.uniform(0, 360, (MAX_PEOPLE, 4)), np.ones((MAX_PEOPLE, 4))
    for tick, (_, _, people) in enumerate(ticks * 5):
        view_deg = rng.normal(people.yaw_deg[:, None] - bearing_deg, 6)
        views = bayes.normalize(np.exp(-0.5 * (wrap(BINS_DEG - view_deg[..., None]) / 10) ** 2) + 1e-3)
        people.position_m[0, 0] = 1 + abs(tick % 90 - 45) / TICK_HZ
        start_s = time.thread_time()
        orientation.predict(people.ids, 1 / TICK_HZ)
        orientation.update(
            bayes.to_room(views, bearing_deg), votes * people.pitch_deg[:, None], votes, 1 / TICK_HZ
        )
        yaw_deg, sigma_deg = bayes.estimate(orientation.belief)
        attention.step(tick / TICK_HZ, replace(people, yaw_deg=yaw_deg, yaw_sigma_deg=sigma_deg))
        times_s.append(time.thread_time() - start_s)
    return 1000 * np.median(times_s), 1000 * np.mean(times_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds avatars/")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    render(options.data, options.folder)
    cv2.setNumThreads(1)
    print(by_crops(options.folder / "crowd"))
    wait_s = max(newcomer_s(options.folder, after) for after in range(FRAMES - 16, FRAMES))
    print(f"a newcomer to a still room is found within {wait_s:.2f} s, at the worst of 16 moments")
    times_ms = fusion_and_attention_ms(options.folder / "crowd")
    print(
        "fusion and attention, {} people, {} targets: median {:.2f} ms, mean {:.2f} ms".format(
            MAX_PEOPLE, TARGETS, *times_ms
        )
    )


if __name__ == "__main__":
    main()
