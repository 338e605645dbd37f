"""The pose network on real photos, and the whole pipeline on each group of rendered people.

Usage: python benchmarks/perception.py DATA [--stills N] [--models DIR]
"""

import argparse
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np

from roomgaze import bundled
from roomgaze.core.frame import Frame
from roomgaze.geometry.angles import wrap
from roomgaze.perception import Perception
from roomgaze.perception.vision.models import Models
from roomgaze_tools.evaluate.heads import FOUND_WITHIN_M, bootstrap_interval
from roomgaze_tools.evaluate.photos import photo_errors
from roomgaze_tools.evaluate.table import aligned, figure_text
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.stills import groups_of, stills

HOLD_S, HOLD_HZ = 2.0, 7.5


def mean_cells(name: str, blocks: list) -> dict[str, str]:
    """The interval is from drawing whole blocks: one person's errors are alike."""
    return {
        name: f"{np.concatenate(blocks).mean():.1f}°",
        f"{name}'s 95%": figure_text(bootstrap_interval(blocks), "{0[0]:.1f}° to {0[1]:.1f}°"),
    }


def photos(data: Path, models: Models) -> str:
    table = []
    for name, (errors_deg, owners) in photo_errors(data, models).items():
        blocks = [errors_deg[owners == owner] for owner in np.unique(owners)]
        table.append(
            {"photos": name, "crops": str(len(errors_deg))}
            | mean_cells("yaw", [block[:, 0] for block in blocks])
            | mean_cells("pitch", [block[np.isfinite(block[:, 1]), 1] for block in blocks])
            | {"over 90°": f"{(errors_deg[:, 0] > 90).mean():.1%}"}
        )
    return aligned(table)


def groups(data: Path, models: Models, count: int) -> str:
    errors_deg, ghosts = (
        defaultdict(lambda: defaultdict(list)),
        0,
    )  # by group, then by identity; NaN is a miss
    for still in islice(stills(load_avatars(data, "test"), seed=1), count):
        perception = Perception(still.cameras, models)
        for time_s in np.arange(0, HOLD_S, 1 / HOLD_HZ):
            people = perception.step(
                time_s, [Frame(i, each, time_s) for i, each in enumerate(still.pictures)]
            )
        near = np.linalg.norm(still.heads_m[:, None] - people.position_m, axis=2) < FOUND_WITHIN_M
        ghosts += int((~near.any(axis=0)).sum())
        for body, finders in zip(still.bodies, near, strict=True):
            error_deg = (
                abs(wrap(people.yaw_deg[finders][0] - body.posture.yaw_deg)) if finders.any() else np.nan
            )
            for kind, name in {"all": "all", **groups_of(body, still.night)}.items():
                if name:
                    errors_deg[kind, name][body.avatar.traits["identity"]].append(error_deg)
    mean_deg, table = np.nanmean(np.concatenate(list(errors_deg["all", "all"].values()))), []
    for (kind, name), by_identity in sorted(errors_deg.items()):
        heads = np.concatenate(list(by_identity.values()))
        blocks = [np.array(own)[np.isfinite(own)] for own in by_identity.values()]
        table.append(
            {"group": f"{kind}: {name}", "people": str(len(blocks)), "heads": str(len(heads))}
            | {"found": f"{np.isfinite(heads).mean():.1%}"}
            | mean_cells("yaw", blocks)
            | {"of the mean": f"{np.nanmean(heads) / mean_deg:.2f}"}
        )
    return f"{aligned(table)}\n{ghosts} ghosts in {count} stills"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds photos/ and avatars/")
    parser.add_argument("--stills", type=int, default=192, help="rendered moments, of four people each")
    parser.add_argument("--models", type=Path, default=bundled.MODELS)
    options = parser.parse_args()
    models = Models.load(options.models)
    print(photos(options.data, models), flush=True)
    if options.stills:
        print("\n" + groups(options.data, models, options.stills))


if __name__ == "__main__":
    main()
