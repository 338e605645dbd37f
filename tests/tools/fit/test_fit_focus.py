import json

import jax
import numpy as np
import pytest

from roomgaze.attention.constants import FITTED
from roomgaze.core.errors import InputError
from roomgaze_tools.cli.fit import focus
from roomgaze_tools.fit.examples import batch, examples_of
from roomgaze_tools.fit.focus import ablation, fit, odds_of
from roomgaze_tools.fit.scenes import SCENES, booth, split

TABLE = json.loads(FITTED.read_bytes())


def test_the_fitter_runs_the_filter_that_the_hub_runs(tmp_path, monkeypatch):
    for resting in ("focus.PLACE_S", "sightlines.FRESH_S", "sightlines.STALE_M_S"):
        monkeypatch.setattr(f"roomgaze.attention.{resting}", 0.0)
    trial = booth(tmp_path, np.random.default_rng(0))
    odds = np.array(odds_of(TABLE, batch(list(examples_of(trial)))))
    assert odds.max(axis=2).ravel() == pytest.approx(trial.attended.confidence, abs=0.02)


@pytest.mark.full
def test_a_fit_mends_spoilt_constants(data):
    tuning, held_out = split(data, sum(SCENES.values()))
    spoilt = TABLE | {"appeal": TABLE["appeal"] | {"ahead": 3.0}, "sharpness": 3.0}
    mended = fit(spoilt, tuning, steps=30)
    assert jax.tree.structure(mended) == jax.tree.structure(TABLE)
    before, after = (float(ablation(table, held_out)[0]["meeting"][:-1]) for table in (spoilt, mended))
    assert after > before + 3


def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    with pytest.raises(InputError, match="a folder that exists"):
        focus(tmp_path, out=tmp_path / "gone" / "focus.json")
