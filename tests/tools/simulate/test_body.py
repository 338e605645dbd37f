import numpy as np
import pytest

from roomgaze.geometry.angles import bearing, elevation
from roomgaze_tools.simulate.avatar import EYES, HEAD, load_avatars
from roomgaze_tools.simulate.body import Body, Posture
from roomgaze_tools.simulate.variety import random_body


def test_no_identity_is_in_two_splits(data):
    train, validation, test = (
        {avatar.traits["identity"] for avatar in load_avatars(data, split)}
        for split in ("train", "validation", "test")
    )
    assert min(map(len, (train, validation, test))) > 5
    assert len(train | validation | test) == len(train) + len(validation) + len(test)


@pytest.mark.parametrize("seed", range(10))
def test_the_eyes_are_where_the_truth_says_that_the_head_points(data, seed):
    body = random_body(np.random.default_rng(seed), load_avatars(data, "train"), lying_share=0.4)
    eyes = body.joints[HEAD, :3] @ np.append(body.avatar.rest_m[EYES].mean(axis=0), 1)
    assert bearing(eyes - body.head_m) == pytest.approx(body.posture.yaw_deg % 360)
    assert elevation(eyes - body.head_m) == pytest.approx(body.posture.pitch_deg)


def test_sitting_lowers_the_head_by_about_a_thigh(data):
    for avatar in load_avatars(data, "test")[::8]:
        standing, seated = (Body(avatar, Posture(seated=seated)).head_m[2] for seated in (0, 1))
        assert 0.08 < avatar.traits["height_m"] - standing < 0.25
        assert 0.28 < standing - seated < 0.5


@pytest.mark.parametrize("side_deg", [0, 90, 180])
def test_someone_who_lies_has_head_and_feet_near_the_bed(data, side_deg):
    body = Body(load_avatars(data, "test")[0], Posture(lift_m=0.5).laid_down(1.0, side_deg))
    assert all(0.35 < height_m < 0.85 for height_m in [body.head_m[2], *body.ankles_m[:, 2]])
    assert body.posture.pitch_deg == pytest.approx(90 - side_deg)
