import math

import numpy as np
import pytest

from roomgaze.geometry.angles import wrap
from roomgaze.perception.fusion import FusionSettings, Orientation, bayes

BEARINGS = np.array([[45.0, 135, 225, 315]])


def paper_step(posterior, views, bearings, sigma):
    """One person's step, as the paper writes it. Between two classes, a view is read linearly."""

    def class_conditional(view, view_yaw):
        below, rest = divmod(view_yaw % 360, 10)
        return (1 - rest / 10) * view[below] + rest / 10 * view[(below + 1) % 36]

    gaussian = [math.exp(-(min(turn, 360 - turn) ** 2) / (2 * sigma**2)) for turn in range(360)]
    unnormalized = []
    for x in range(360):
        measurement = (
            sum(class_conditional(v, x - b) for v, b in zip(views, bearings, strict=True)) / 4
        )  # (2)
        prior = sum(gaussian[(x - before) % 360] * posterior[before] for before in range(360))  # (3), (4)
        unnormalized.append(measurement * prior)  # (1)
    return [weight / sum(unnormalized) for weight in unnormalized]


def views_of(yaw_deg, sigma_deg=12.0):
    """What four cameras would say of one person: (1, 4, 36)."""
    off = wrap(np.arange(36) * 10 - (yaw_deg - BEARINGS)[..., None])
    return bayes.normalize(np.exp(-0.5 * (off / sigma_deg) ** 2) + 1e-4)


def step(orientation, views, votes=((1.0, 1, 1, 1),), elapsed_s=1 / 15):
    orientation.predict(np.array([7]), elapsed_s)
    orientation.update(bayes.to_room(views, BEARINGS), np.zeros((1, 4)), np.array(votes), elapsed_s)
    yaw, sigma = bayes.estimate(orientation.belief)
    return yaw[0], sigma[0]


def test_the_filter_equals_the_papers_equations():
    rng = np.random.default_rng(0)
    orientation, people = Orientation(FusionSettings(views="mean", turn_sigma_deg=20)), 3
    expected = [[1 / 360] * 360] * people
    for _ in range(4):
        views, bearings = rng.dirichlet(np.full(36, 0.3), (people, 4)), rng.integers(360, size=(people, 4))
        orientation.predict(np.arange(people), 1 / 15)
        orientation.update(
            bayes.to_room(views, bearings), np.zeros((people, 4)), np.ones((people, 4)), 1 / 15
        )
        expected = [
            paper_step(*one, 20) for one in zip(expected, views.tolist(), bearings.tolist(), strict=True)
        ]
        np.testing.assert_allclose(orientation.belief, expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("views", ["mean", "product"])
def test_a_head_turning_through_north_is_tracked(views):
    orientation = Orientation(FusionSettings(views=views))
    for truth in np.arange(300.0, 420.0, 3.0):
        yaw, sigma = step(orientation, views_of(truth))
        assert abs(wrap(yaw - truth)) < 5
        assert 0 <= yaw < 360
        assert sigma < 15


def test_one_view_that_is_flipped_does_not_turn_the_head():
    views = views_of(100.0)
    views[0, 2] = views_of(280.0, 5.0)[0, 2]
    assert step(Orientation(FusionSettings()), views)[0] == pytest.approx(100, abs=1)


@pytest.mark.parametrize("views", ["mean", "product"])
def test_an_unseen_head_keeps_its_yaw_and_grows_unsure(views):
    orientation = Orientation(FusionSettings(views=views))
    _, seen_sigma = step(orientation, views_of(10.0))
    yaw, sigma = step(orientation, views_of(200.0), [[0.0] * 4], elapsed_s=1.0)
    assert yaw == pytest.approx(10, abs=1)
    assert sigma > 2 * seen_sigma


def test_spreading_depends_on_time_and_not_on_the_number_of_ticks():
    slow, fast = Orientation(FusionSettings()), Orientation(FusionSettings())
    for orientation, ticks in ((slow, 1), (fast, 6)):
        step(orientation, views_of(50.0))
        for _ in range(ticks):
            orientation.predict(np.array([7]), 0.4 / ticks)
    np.testing.assert_allclose(slow.belief, fast.belief, atol=1e-9)


def test_a_belief_stays_with_its_track_when_others_come_and_go():
    orientation = Orientation(FusionSettings())
    step(orientation, views_of(123.0))
    orientation.predict(np.array([3, 7]), 0.0)
    yaw, sigma = bayes.estimate(orientation.belief)
    assert yaw[1] == pytest.approx(123, abs=1)
    assert sigma[0] > 90
