import json

import numpy as np
import pytest
from scipy.special import expit

from roomgaze.perception.tracking.existence import FEATURES, fitted_weights
from roomgaze_tools.cli import fit, simulate
from roomgaze_tools.fit.existence import regression

SIGNS = np.array(list(FEATURES.values()))


def test_the_regression_recovers_weights_and_lets_none_count_the_wrong_way():
    rng = np.random.default_rng(0)
    features = np.column_stack([np.ones(40_000), rng.random((40_000, len(FEATURES) - 1))])
    weights = SIGNS * 1.0
    weights[:2] = -4, -0.5
    fitted = regression(features, rng.random(40_000) < expit(features @ weights))
    assert fitted[2:] == pytest.approx(weights[2:], abs=0.4)
    assert fitted[1] == 0


@pytest.mark.parametrize("output", ["body", "head"])
def test_the_shipped_weights_count_the_right_way(output):
    assert (fitted_weights(output) * SIGNS >= 0).all()


def test_rendered_visits_teach_that_bodies_and_heads_speak_for_a_person(data, tmp_path, capsys):
    simulate.visits(tmp_path, data, rooms=2, seconds=8)
    fit.existence(sorted(tmp_path.iterdir()), rounds=1)
    weights = json.loads(capsys.readouterr().out)["body"]
    assert weights["prior"] < -1
    assert weights["body"] + weights["head"] + weights["crop"] > 2
