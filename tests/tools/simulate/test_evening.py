import numpy as np
import pytest

from roomgaze.core.people import POSTURES
from roomgaze.geometry.angles import bearing, wrap
from roomgaze_tools.simulate.avatar import load_avatars
from roomgaze_tools.simulate.evening import plan_evening
from roomgaze_tools.simulate.homes import plan_nap
from roomgaze_tools.simulate.misreading import misread
from roomgaze_tools.simulate.pastimes import HANDS, TV, draw_looks, draw_speech, draw_story


@pytest.mark.parametrize("seed", range(3))
def test_a_story_has_every_pastime_and_no_gap(seed):
    rng = np.random.default_rng(seed)
    story = draw_story(rng, [True, False], 7200)
    speech = draw_speech(rng, story, 5)
    for spells, speaks, may_lie in zip(story, speech, (True, False), strict=True):
        assert [0, *(spell.end_s for spell in spells)] == [*(spell.start_s for spell in spells), 7200]
        assert any(spell.stance == "lying" for spell in spells) == may_lie
        looks, pastimes = np.array(draw_looks(rng, spells, ["bob"], 5)), np.empty(36000, object)
        for spell in spells:
            pastimes[spell.frames(5)] = spell.pastime
        for pastime, look in {"watch": TV, "phone": HANDS, "book": HANDS, "talk": "bob"}.items():
            assert 0.6 < (looks[pastimes == pastime] == look).mean() < 0.99
        assert not speaks[pastimes == "doze"].any()
        assert 0.3 < speaks[pastimes == "talk"].mean() < 0.7


def test_heads_and_bodies_act_out_the_story(data):
    evening = plan_evening(data, load_avatars(data, "test"), 1, 420, seed=103)
    meeting = evening.meeting.thinned(3)
    truth, labels = meeting.truth(), np.array(meeting.truth().target)
    assert {spell.pastime for spell in evening.story["p1"]} == {"watch", "away", "doze", "book"}
    for spell in evening.story["p1"]:
        rows = (truth.time_s > spell.start_s + 12) & (truth.time_s < spell.end_s - 12)
        assert rows.any() != (spell.pastime == "away")
        assert {POSTURES[each] for each in truth.posture[rows]} <= {
            spell.stance if spell.stance == "lying" else "sitting"
        }
        if spell.pastime in ("doze", "book"):
            assert abs(np.median(truth.pitch_deg[rows])) > 15
    to_tv_deg = bearing(meeting.targets[0].center_m - truth.position_m)
    assert np.median(np.abs(wrap(truth.yaw_deg - to_tv_deg))[labels == TV]) < 15

    seen = misread(truth, meeting.fps, np.random.default_rng(0))
    assert 0.9 < (np.abs(wrap(seen.yaw_deg - truth.yaw_deg)) < 2 * seen.yaw_sigma_deg).mean() < 0.995


def test_even_the_shortest_nap_has_someone_who_lies(data):
    truth = plan_nap(data, load_avatars(data, "test"), 1, 0).truth()
    assert (truth.posture == POSTURES.index("lying")).sum() >= 5
