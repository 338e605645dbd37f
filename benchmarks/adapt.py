"""Score a model folder from `roomgaze-tools adapt` beside the shipped models, on other footage.

Usage: python benchmarks/adapt.py MODELS RECORDING...
"""

import argparse
from pathlib import Path

import numpy as np

from roomgaze.geometry.angles import wrap
from roomgaze.perception.vision.models import Models
from roomgaze_tools.adapt.trial import poses_of
from roomgaze_tools.evaluate.inputs import load_trial
from roomgaze_tools.evaluate.table import aligned, head_cells, score
from roomgaze_tools.verify.subject import Data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path)
    parser.add_argument("recordings", type=Path, nargs="+", help="each with a truth.csv")
    options, table = parser.parse_args(), []
    crops = [crop for folder in options.recordings for crop in Data(folder).crops]  # at the true places
    pictures, yaw_deg, _, above_deg = map(np.array, zip(*(crop[:4] for crop in crops), strict=True))
    for name, models in {"shipped": Models.load(), "adapted": Models.load(options.models)}.items():
        error_deg = np.abs(wrap(poses_of(models.yaw, pictures, above_deg).mean_yaw_deg - yaw_deg))
        cells = head_cells(
            score([load_trial(each, models=models) for each in options.recordings])["total"]["heads"]
        )
        table.append(
            {"models": name, f"one view, {len(crops)} crops": f"{error_deg.mean():.1f}°"}
            | {key: cells[key] for key in ("found", "ghosts", "id switches", "yaw error", "95% interval")}
        )
    print(aligned(table))


if __name__ == "__main__":
    main()
