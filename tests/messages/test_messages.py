import json
from dataclasses import replace

import numpy as np
import pytest

from roomgaze.core.people import POSTURES
from roomgaze.core.state import Event, RoomState
from roomgaze.messages import EventFields, ReplayLine, StateMessage, encode
from scripted import viewer

STARTED = Event("focus_started", 12.4, person=3, target="客厅")
STATE = RoomState(12.4, viewer(3, 128.04), ("客厅",), np.array([0.86]), (STARTED,), 1, {"客厅": 1})


def test_a_line_of_replay():
    line = ReplayLine.at_frame(186, "lounge", STATE, "ok")
    assert encode(line) == encode(ReplayLine.model_validate(line))
    assert encode(line) == (
        '{"schema":1,"room":"lounge","time_s":12.4,"sensing":"ok","people":[{"id":3,'
        '"position_m":[3.0,2.0,1.2],"yaw_deg":128.0,"yaw_sigma_deg":5.0,"pitch_deg":0.0,'
        '"focus":"客厅","focus_confidence":0.86,"posture":null,"trunk_yaw_deg":null,"zone":null,'
        '"speaking":null}],"frame":186,'
        '"events":[{"event_type":"focus_started","time_s":12.4,"person":3,"target":"客厅",'
        '"zone":null}]}'
    )


@pytest.mark.parametrize(("yaw_deg", "published"), [(np.nan, None), (359.97, 0.0)])
def test_yaw_is_null_or_below_360(yaw_deg, published):
    message = StateMessage.of("lounge", replace(STATE, people=viewer(3, yaw_deg)), "ok")
    assert json.loads(encode(message))["people"][0]["yaw_deg"] == published


def test_a_posture_is_a_word_and_a_trunk_yaw_is_below_360():
    people = replace(viewer(3), posture=np.array([POSTURES.index("lying")]), trunk_yaw_deg=np.array([-90.04]))
    (person,) = json.loads(encode(StateMessage.of("lounge", replace(STATE, people=people), "ok")))["people"]
    assert (person["posture"], person["trunk_yaw_deg"]) == ("lying", 270.0)


def test_the_epoch_moves_a_time_but_not_a_duration():
    event = Event("mutual_gaze_ended", 12.4, people=(1, 2), duration_s=10 / 3, reason="left")
    assert json.loads(encode(EventFields.of(event, epoch_s=1000.0))) == {
        "event_type": "mutual_gaze_ended",
        "time_s": 1012.4,
        "people": [1, 2],
        "duration_s": 3.333,
        "reason": "left",
    }
