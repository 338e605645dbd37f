"""Zones, postures and speech, from poses."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lounge import TV, Lounge, face, look, people_of
from roomgaze.attention import Attention, AttentionSettings, Zone
from roomgaze.core.people import POSTURES, UNKNOWN_POSTURE
from roomgaze.core.speech import Speech


def box(name, x0, y0, x1, y1):
    return Zone(name=name, outline_m=[(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


SOFA, LEFT, RIGHT = (
    box("sofa", -1, -1, 1, 1),
    box("left", -0.3, 0, 0.3, 0.5),
    box("right", -0.3, -0.5, 0.3, 0),
)
ZONES = [SOFA, LEFT, RIGHT]


def zoned(zones=ZONES, **options):
    lounge = Lounge(**options)
    lounge.attention = Attention([TV], sparse=True, zones=zones)
    return lounge


def at(x_m, y_m):
    return face(np.nan, (x_m, y_m, 1.2))


def move(lounge, places_m):
    """One place for each tick."""
    for place_m in places_m:
        lounge.play(1 / 15, at(*place_m))


def told(lounge, prefix=""):
    return [(event.event_type, event.zone, event.reason) for event in lounge.heard(prefix)]


def test_an_evening_on_the_sofa_is_told_with_the_zone_of_each_moment():
    lounge = zoned()
    lounge.play(2, at(-3, 0))
    lounge.play(5, look(TV, (0, 0.25, 1.15)))
    assert (lounge.state.zone_of, lounge.state.zone_people) == (
        {1: "left"},
        {"sofa": 1, "left": 1, "right": 0},
    )
    lounge.play(5, look(TV, (0, 0.8, 1.15)))
    lounge.play(2)
    assert told(lounge) == [
        ("person_entered", None, None),
        ("zone_entered", "left", None),
        ("zone_entered", "sofa", None),
        ("focus_started", "left", None),
        ("zone_left", "left", "left"),
        ("focus_ended", "sofa", "left"),
        ("zone_left", "sofa", "left"),
        ("person_left", "sofa", "left"),
    ]
    assert lounge.heard("zone_left")[0].duration_s == pytest.approx(5, abs=0.5)
    assert lounge.state.zone_people == {"sofa": 0, "left": 0, "right": 0}


def test_a_sitter_who_leans_just_out_of_a_seat_is_counted_in_a_new_zone_round_them():
    lounge = zoned([LEFT])
    lounge.play(2, at(0, 0.4))
    lounge.play(2, at(0, 0.6))
    assert lounge.state.zone_people == {"left": 1}
    lounge.attention.retarget(lounge.state.time_s, [TV], AttentionSettings(), [LEFT, SOFA])
    lounge.play(2, at(0, 0.6))
    assert lounge.state.zone_people["sofa"] == 1


@pytest.mark.parametrize("fps", [2, 15])
def test_a_walker_is_in_a_zone_within_about_a_second_of_its_edges(fps):
    lounge = zoned([SOFA], fps=fps)
    for x_m in np.arange(-3, 3, 1 / fps):
        lounge.play(1 / fps, at(x_m, 0))
    entered_s, left_s = (event.time_s for event in lounge.heard("zone"))
    assert 2.3 < entered_s < 3.1
    assert 4.3 < left_s < 5.3


@pytest.mark.parametrize(("noise_m", "sway_m", "period_s"), [(0.1, 0, 1), (0.03, 0.15, 20), (0.03, 0.25, 3)])
@pytest.mark.parametrize("edge_m", [(1, 0.7), (0, 0)], ids=["the sofa's edge", "between two seats"])
def test_someone_on_an_edge_does_not_flicker(edge_m, noise_m, sway_m, period_s):
    lounge, times_s = zoned(), np.arange(0, 40, 1 / 15)
    across = (1, 0) if edge_m[0] else (0, 1)
    offsets_m = sway_m * np.sin(2 * np.pi * times_s / period_s) + np.random.default_rng(0).normal(
        0, noise_m, 600
    )
    move(lounge, edge_m + np.outer([-0.1, *offsets_m], across))
    assert lounge.heard("zone_entered")
    assert not lounge.heard("zone_left")


def test_moving_to_the_next_seat_is_never_counted_in_both():
    lounge, counts = zoned(), []
    for y_m in [*np.linspace(0.25, -0.25, 45), *[-0.25] * 20]:
        move(lounge, [(0, y_m)])
        counts.append((lounge.state.zone_people["left"], lounge.state.zone_people["right"]))
    assert (set(counts), counts[-1]) == ({(1, 0), (0, 1)}, (0, 1))


@pytest.mark.parametrize("fps", [1, 15])
@pytest.mark.parametrize("lapse", [at(4, 4), at(np.nan, np.nan)], ids=["a wild place", "no place"])
def test_one_bad_frame_moves_nobody(fps, lapse):
    lounge = zoned([SOFA], fps=fps)
    for seconds, pose in [(2, at(0, 0)), (1 / fps, lapse), (2, at(0, 0))]:
        lounge.play(seconds, pose)
    assert told(lounge, "zone") == [("zone_entered", "sofa", None)]


def test_new_zones_end_the_stays_in_those_that_are_gone_and_keep_the_others():
    lounge = zoned()
    lounge.play(1, at(0, 0.25))
    ends = lounge.attention.retarget(
        lounge.time_s, [TV], AttentionSettings(), [SOFA, box("new", -2, 0, 2, 2)]
    )
    assert [(event.event_type, event.zone) for event in ends] == [("zone_left", "left")]
    lounge.events.clear()
    lounge.play(1, at(0, 0.25))
    assert told(lounge) == [("zone_entered", "new", None)]


coordinates = st.sampled_from([-2, -1, -0.2, 0, 0.2, 0.9, np.nan])
scenes = st.dictionaries(st.integers(1, 3), st.builds(at, coordinates, coordinates))
layouts = st.lists(st.sampled_from(ZONES), unique=True)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(scenes | scenes | layouts | st.just("blind"), max_size=10))
def test_the_events_balance_and_agree_with_the_counts(script):
    attention, open_, time_s = Attention([], zones=ZONES), set(), 0.0

    def hear(events):
        for event in events:
            assert (event.episode in open_) != event.is_start
            open_.symmetric_difference_update([event.episode])

    for scene in [*script, "blind"]:
        if isinstance(scene, list):
            hear(attention.retarget(time_s, [], AttentionSettings(), scene))
            continue
        for _ in range(3):
            time_s += 0.4
            blind = scene == "blind"
            state = attention.end_all(time_s, "blind") if blind else attention.step(time_s, people_of(scene))
            hear(state.events)
            stays = {(person, zone) for kind, person, _, zone in open_ if kind == "zone_left"}
            assert +Counter(state.zone_people) == Counter(zone for _, zone in stays)
            assert set(state.zone_of.items()) <= stays
    assert not open_


def published_postures(readings):
    attention = Attention([])
    people = [replace(people_of({1: at(0, 0)}), posture=np.array([each])) for each in readings]
    return [int(attention.step(tick / 15, each).people.posture[0]) for tick, each in enumerate(people)]


def test_a_posture_is_taken_at_once_ignores_misreadings_and_follows_a_change():
    standing, sitting = POSTURES.index("standing"), POSTURES.index("sitting")
    misread = np.random.default_rng(0).choice([sitting, sitting, standing, UNKNOWN_POSTURE], 450)
    published = published_postures([UNKNOWN_POSTURE, sitting, *misread, *[sitting] * 15, *[standing] * 20])
    assert published[0] == UNKNOWN_POSTURE
    assert set(published[1:-10]) == {sitting}
    assert published[-1] == standing


@pytest.mark.parametrize(
    ("speech", "chances"),
    [
        (Speech(zone="left"), [0.95, 0, 0]),
        (Speech(zone="sofa"), [0.5, 0.5, 0]),
        (Speech(place_m=(3.1, 0.1)), [0, 0, 0.95]),
        (Speech(place_m=(2, 0), bearing_deg=-4), [0, 0, 0.95]),
        (Speech(place_m=(2, 0), bearing_deg=200), [0.05, 0.9, 0]),
        (Speech(place_m=(2, 0), bearing_deg=90), [0, 0, 0]),
        (Speech(), [0, 0, 0]),
        (None, [np.nan] * 3),
    ],
)
def test_speech_is_put_down_to_whoever_is_where_it_comes_from(speech, chances):
    people = people_of({1: at(0, 0.25), 2: at(0, -0.8), 3: at(3, 0)})
    state = Attention([], zones=ZONES).step(0.0, people, speech)
    assert state.people.speaking == pytest.approx(chances, abs=0.05, nan_ok=True)
