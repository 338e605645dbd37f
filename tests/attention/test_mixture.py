"""The paper's model."""

import numpy as np
import pytest
from scipy.stats import norm

from lounge import SOFA, Lounge, face, share
from roomgaze.attention import Target
from roomgaze.attention.mixture import Mixture, fit_mixture
from roomgaze.geometry.angles import direction, wrap
from roomgaze_tools.histograms import yaw_histogram


def test_the_posterior_is_equation_5():
    mixture = Mixture(np.array([0.7, 0.3]), np.array([350.0, 20.0]), np.array([8.0, 12.0]))
    joint = np.array([0.7 * norm.pdf(3, -10, 8), 0.3 * norm.pdf(3, 20, 12)])
    assert mixture.posterior(np.array([3.0]))[0] == pytest.approx(joint / joint.sum())
    assert mixture.joint(np.array([3.0]))[0] == pytest.approx(joint)


def test_em_finds_three_targets_across_zero_and_names_them_in_order():
    rng = np.random.default_rng(0)
    yaw_deg = rng.normal(np.repeat([-25, 0, 30], [3000, 5000, 2000]), 6)
    mixture = fit_mixture(yaw_histogram(yaw_deg), bearing_deg=np.array([55.0, 315.0, 2.0]))
    assert wrap(mixture.mean_deg) == pytest.approx([30, -25, 0], abs=0.5)
    assert mixture.weight == pytest.approx([0.2, 0.3, 0.5], abs=0.02)
    assert mixture.sigma_deg == pytest.approx([6, 6, 6], abs=0.5)


def test_as_a_setting_it_learns_live():
    lamps = [
        Target(name=name, shape="point", center_m=tuple(SOFA + 2 * direction(yaw_deg)))
        for name, yaw_deg in (("left", 70), ("right", 0))
    ]
    lounge = Lounge(lamps, model="paper")
    for _ in range(3):
        left, right = lounge.play(3, face(25)), lounge.play(3, face(355))
    assert share(left, "left") == share(right, "right") == 1
