"""The scenes that the focus model is fitted to, each drawn from a seed."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from roomgaze.attention import AttentionSettings, Target
from roomgaze.attention.targets import NOTHING
from roomgaze.core.progress import progress
from roomgaze.files.tracks import Tracks
from roomgaze.geometry.angles import bearing, direction
from roomgaze_tools.evaluate.trial import Trial
from roomgaze_tools.fit.acting import AVERTED, Part, act, tracked
from roomgaze_tools.fit.examples import TICKS, Example, examples_of
from roomgaze_tools.simulate.ami import TUNING_MEETINGS, read_looks, read_speech
from roomgaze_tools.simulate.meeting import FPS
from roomgaze_tools.simulate.room import MeetingRoom
from roomgaze_tools.simulate.staging import MIN_MOVING_S, come_and_go, move_about
from roomgaze_tools.simulate.walking import Itinerary

AMI_STARTS_S = (60.0, 500.0)
# What someone on a sofa does: how often it begins, and its shortest and longest time in seconds.
PASTIMES: Mapping[str, tuple[float, ...]] = {
    "tv": (7.0, 4.0, 120.0),
    "hands": (1.2, 5.0, 90.0),
    "nodding": (0.2, 30.0, 120.0),
    "lolling": (0.4, 30.0, 120.0),
    "lamp": (3.0, 1.5, 3.0),
    "door": (0.7, 1.0, 3.0),
    "table": (0.7, 1.0, 4.0),
    "company": (2.0, 1.0, 10.0),
    NOTHING: (1.2, 0.7, 40.0),
}
Script: TypeAlias = Mapping[str, tuple[float, ...]]


def meeting(data: Path, rng: np.random.Generator) -> Trial:
    """Four at a table look and speak as in an AMI meeting. In a third, they look only at each other."""
    every = int(rng.choice([1, 2, 3]))
    frames, names = every * TICKS, ["p1", "p2", "p3", "p4"]
    room, seconds, seated = MeetingRoom.draw(rng, 4), frames / FPS, int(rng.choice([0, 4]))
    ami, time_s = str(rng.choice(TUNING_MEETINGS)), rng.uniform(*AMI_STARTS_S) + np.arange(frames) / FPS
    looks, things = np.array(read_looks(data, ami, time_s)), room.targets
    speech, plans = 1.0 * read_speech(data, ami, time_s), come_and_go(room, seconds, seated)
    if rng.random() < 0.25:  # not every group attends together
        looks = np.array([np.roll(own, rng.integers(frames)) for own in looks])
        speech[:] = np.nan
    if rng.random() < 1 / 3:
        latest = np.maximum.accumulate(np.isin(looks, names) * np.arange(frames), axis=1)
        looks, things = np.take_along_axis(looks, latest, axis=1), ()
    elif seconds > MIN_MOVING_S and rng.random() < 0.5:
        plans = move_about(room, seconds, seated, int(rng.integers(4)))
    moves = [plan.movement(frames, FPS) for plan in plans]
    parts = list(map(Part, names, moves, looks.tolist(), speech))
    truth = act(parts, things, rng, AVERTED * rng.integers(2))
    return _trial("meeting" if things else "talk", truth, list(things), every, rng)


def sofa(data: Path, rng: np.random.Generator) -> Trial:
    """One to three sit or lie before a TV, which hangs at the origin and faces +x."""
    every, people = int(rng.choice([1, 2, 3, 5])), int(rng.choice([1, 2, 3]))
    frames, names, sofa_m = every * TICKS, [f"p{n}" for n in range(1, people + 1)], rng.uniform(2.3, 4.6)
    lamp_m = (sofa_m, 0, 0) + rng.uniform(1.5, 3.0) * direction(
        180 + rng.choice([-1, 1]) * rng.uniform(30, 100)
    )
    width_m, side = rng.uniform(0.9, 1.7), rng.choice([-1, 1])
    things = [
        Target(
            name="tv",
            shape="screen",
            center_m=(0, 0, rng.uniform(0.9, 1.5)),
            size_m=(width_m, 0.57 * width_m),
            facing_deg=0,
        ),
        Target(
            name="table",
            shape="surface",
            center_m=(sofa_m - rng.uniform(1.0, 0.55 * sofa_m), 0, 0.45),
            size_m=(0.6, 1.1),
        ),
        Target(name="lamp", shape="point", center_m=(*lamp_m[:2], rng.uniform(0.8, 1.7))),
        Target(
            name="door",
            shape="panel",
            center_m=(rng.uniform(0.5, sofa_m + 1), 2.3 * side, 1),
            size_m=(0.9, 2),
            facing_deg=-90 * side,
        ),
    ]
    parts = []
    for name, seat in zip(names, rng.permutation(5), strict=False):
        place_m = np.array([sofa_m - 0.9 * (seat % 4 == 0), 0.7 * (seat - 2)]) + rng.normal(0, 0.08, 2)
        facing_deg = 180 + rng.random() * (float(bearing(-place_m)) - 180) + rng.normal(0, 6)
        plan, script = Itinerary(place_m, facing_deg, seated=True), dict(PASTIMES)
        if rng.random() < 0.2:
            plan.lie()
            script["lolling"] = (3.0, *script["lolling"][1:])
        often, *lasting_s = script.pop("company")
        script |= {other: (often / (people - 1), *lasting_s) for other in names if other != name}
        parts.append(
            Part(name, plan.movement(frames, FPS), _play(script, frames, rng), np.full(frames, np.nan))
        )
    declared = [thing for thing in things if rng.random() < 0.85]
    return _trial("sofa", act(parts, things, rng), declared, every, rng)


def party(data: Path, rng: np.random.Generator) -> Trial:
    """Six stand in circles that form anew now and then. A circle may turn to something undeclared."""
    every, names = 2, [f"p{n}" for n in range(1, 7)]
    frames, spell = every * TICKS, every * TICKS // 3
    plans: dict[str, Itinerary] = {}
    looks: dict[str, list[str]] = {name: [] for name in names}
    speech: dict[str, list[bool]] = {name: [] for name in names}
    sights: list[Target] = []
    for start in range(0, frames, spell):
        circles = np.split(rng.permutation(names), [[2], [3], [2, 4], [1, 3]][rng.integers(4)])
        for number, circle in enumerate(circles):
            center_m = rng.uniform(1.1, 1.7) * direction(360 * number / len(circles) + start)[:2]
            speakers = _play(dict.fromkeys(circle.tolist(), (1.0, 2.0, 12.0)), spell, rng)
            sight_m = (*center_m + rng.uniform(1, 2) * direction(rng.uniform(0, 360))[:2], 1.3)
            sights.append(Target(name=f"sight {len(sights)}", shape="point", center_m=sight_m))
            watches, first_deg = len(circle) == 1 or rng.random() < 0.1, rng.uniform(0, 360)
            for place, name in enumerate(circle.tolist()):
                around_deg = first_deg + 360 * place / len(circle) + rng.normal(0, 15)
                place_m = center_m + rng.uniform(0.4, 0.6 + 0.06 * len(circle)) * direction(around_deg)[:2]
                plan = plans.setdefault(name, Itinerary(place_m, 0.0)).wait_until(start / FPS)
                faced_m = sight_m[:2] if watches else center_m
                plan.walk(place_m[None], 1.0).turn(float(bearing(faced_m - place_m)) + rng.normal(0, 20))
                script = {
                    other: (1.0 if other in circle else 0.06, 1.0, 4.0) for other in names if other != name
                }
                script |= {
                    "speaker": (3.0, 2.0, 8.0),
                    NOTHING: (0.7, 1.0, 4.0),
                    sights[-1].name: (8.0 * watches, 3, 20),
                }
                wanted = np.array(_play(script, spell, rng))
                looks[name] += np.where(wanted == "speaker", speakers, wanted).tolist()
                speech[name] += [speaker == name for speaker in speakers]
    parts = [
        Part(name, plans[name].movement(frames, FPS), looks[name], np.array(speech[name])) for name in names
    ]
    return _trial("party", act(parts, sights, rng), [], every, rng)


def booth(data: Path, rng: np.random.Generator) -> Trial:
    """Two stand side by side before a kiosk, and by turns attend to it and talk to each other."""
    every, names = int(rng.choice([1, 2])), ["p1", "p2"]
    frames, away_m, apart_m = every * TICKS, rng.uniform(0.9, 2.5), rng.uniform(0.5, 1.2)
    kiosk = Target(name="kiosk", shape="point", center_m=(0, 0, rng.uniform(1.0, 1.7)))
    talking = np.array(_play({"talk": (1.0, 4.0, 40.0), "kiosk": (1.0, 3.0, 20.0)}, frames, rng)) == "talk"
    parts = []
    for name, other, side in zip(names, names[::-1], (-1, 1), strict=True):
        place_m = np.array([away_m + rng.normal(0, 0.1), side * apart_m / 2])
        plan = Itinerary(place_m, float(bearing(-place_m)) + side * rng.uniform(0, 35))
        looks = np.where(talking, other, "kiosk")
        idle = np.array(_play({"on": (2.0, 3.0, 20.0), NOTHING: (1.0, 0.7, 3.0)}, frames, rng)) == NOTHING
        looks = np.where(idle, NOTHING, looks).tolist()
        parts.append(Part(name, plan.movement(frames, FPS), looks, np.full(frames, np.nan)))
    return _trial("booth", act(parts, [kiosk], rng), [kiosk], every, rng)


SCENES: Mapping[Callable[[Path, np.random.Generator], Trial], int] = {meeting: 5, sofa: 8, booth: 2, party: 2}


def draw(data: Path, seed: int) -> Trial:
    """Successive seeds go through `SCENES` in its proportions."""
    scenes = [scene for scene, count in SCENES.items() for _ in range(count)]
    return scenes[seed % len(scenes)](data, np.random.default_rng(seed))


def split(data: Path, scenes: int) -> tuple[list[Example], dict[str, list[Example]]]:
    """The examples to fit to, and by kind of scene those of every fourth seed, which are held out."""
    tuning: list[Example] = []
    held_out: dict[str, list[Example]] = {}
    for seed in progress(range(scenes), "scenes"):
        trial = draw(data, seed)
        (tuning if seed % 4 else held_out.setdefault(trial.name, [])).extend(examples_of(trial))
    return tuning, held_out


def _play(script: Script, frames: int, rng: np.random.Generator) -> list[str]:
    """What goes on at each frame."""
    names, (often, *lasting_s) = list(script), np.array(list(script.values())).T
    played: list[str] = []
    while len(played) < frames:
        chosen = rng.choice(len(names), p=often / often.sum())
        played += [names[chosen]] * round(FPS * np.exp(rng.uniform(*np.log(lasting_s)[:, chosen])))
    return played[:frames]


def _trial(name: str, truth: Tracks, targets: list[Target], every: int, rng: np.random.Generator) -> Trial:
    """As some tracker sees each `every`th frame, in a room whose file declares only `targets`."""
    seen = tracked(truth, rng, rng.choice([0.3, 0.7, 1.0, 1.0, 1.6]) * (2.5 if name == "party" else 1))
    unknown: Any = np.full(len(truth), np.nan)
    lacking = {
        "speaking": 0.6,
        "trunk_yaw_deg": 0.4,
        "yaw_sigma_deg": 0.3,
        "pitch_deg": 0.5 * (name == "party"),
    }
    named = {*truth.names, *(target.name for target in targets)}
    seen = replace(
        seen,
        target=tuple(label if label in named else NOTHING for label in truth.target),
        **{column: unknown for column, chance in lacking.items() if rng.random() < chance},
    )
    rows = np.flatnonzero(
        (truth.frame % every == 0) & ((truth.position_m[:, 1] > 0) | (name not in ("meeting", "talk")))
    )
    columns: dict[str, Any] = {each.name: np.asarray(getattr(seen, each.name))[rows] for each in fields(seen)}
    columns |= {column: tuple(columns[column].tolist()) for column in ("names", "target")}
    return Trial(name, Tracks(**columns), targets, AttentionSettings())
