"""An evening in a lounge with exact truth: the story of `pastimes`, acted out."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from roomgaze.attention.targets import NOTHING
from roomgaze.core.arrays import Floats
from roomgaze.core.progress import progress
from roomgaze.geometry.angles import bearing, direction, elevation, wrap
from roomgaze_tools.simulate.avatar import Avatar, some_people
from roomgaze_tools.simulate.behaviour import Habit, wander
from roomgaze_tools.simulate.body import ARMS_DOWN, Body, Posture
from roomgaze_tools.simulate.furniture import SEAT_HEIGHT_M, Spot
from roomgaze_tools.simulate.gaze import aim
from roomgaze_tools.simulate.meeting import FPS, WALKING_PITCH_DEG, Actor, Meeting, possible_looks
from roomgaze_tools.simulate.pastimes import HANDS, Spell, draw_looks, draw_speech, draw_story
from roomgaze_tools.simulate.sitting_room import SittingRoom
from roomgaze_tools.simulate.staging import GAP_S, WALK_M_S
from roomgaze_tools.simulate.walking import Itinerary, Movement

# For each stance: the trunk's lean, how far the hips slide forward, and what it adds to the head's pitch.
STANCES = {
    "upright": ((-8.0, 4.0), 0.0, (-4.0, 3.0)),
    "forward": ((18.0, 32.0), 0.08, (-8.0, 0.0)),
    "slouched": ((-38.0, -22.0), 0.08, (-10.0, 6.0)),
    "lying": ((5.0, 12.0), -0.05, (-8.0, 6.0)),
}
# Of the gaze, of which the head makes its share. The hands rise with a trunk that leans back.
HANDS_PITCH_DEG = {"phone": (-65.0, -40.0), "book": (-55.0, -35.0)}
READER_PITCH_DEG = (-10.0, -2.0)  # a reader's head stays a little low during a glance
HELD_M = {"phone": (0.07, 0.15, 0.01), "book": (0.28, 0.2, 0.03)}
# A sleeper's head falls back or forward. One who lies rolls onto their back, or into the cushion.
DOZE_PITCHES_DEG = {"slouched": ((22.0, 45.0), (-50.0, -28.0)), "lying": ((45.0, 85.0), (-50.0, -28.0))}
DOZE_YAW_DEG, DOZE_ROLL_DEG = 30.0, 20.0  # either way
TRUNK_YAW_DEG, LYING_ROLL_DEG = 15.0, (55.0, 85.0)
SWAY_SHARE, ASLEEP_SWAY_DEG = 0.5, 0.2  # a head in a lounge sways less than at a meeting
SETTLE_S = 0.5  # of a change of stance
STILL_DEG = 1.0  # a pose is held until a joint has turned, or the hips have moved in cm, by this much
ARMS_IN_LAP = np.array([[0.15, 0.15, -1.0], [1.0, -0.4, -0.45]])
ARMS_HOLDING = np.array([[0.25, 0.1, -1.0], [1.0, -0.55, 0.45]])


@dataclass(frozen=True)
class Evening:
    meeting: Meeting
    story: Mapping[str, Sequence[Spell]]  # by person

    def write_story(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(["person", "start_s", "end_s", "pastime", "stance"])
            for name, spells in self.story.items():
                table.writerows(
                    [name, f"{s.start_s:.1f}", f"{s.end_s:.1f}", s.pastime, s.stance] for s in spells
                )


@dataclass(frozen=True)
class _Manner:
    """How someone holds themselves in their seat, as arrays over frames."""

    lean_deg: Floats
    slide_m: Floats
    turn_deg: Floats  # of the trunk, from the seat's direction
    pitch_deg: Floats  # added to the head's
    lying: Floats
    holding: Floats
    hands_pitch_deg: Floats
    asleep: Floats
    doze_yaw_deg: Floats
    doze_pitch_deg: Floats
    roll_deg: Floats


def plan_evening(data: Path, avatars: Sequence[Avatar], people: int, seconds: float, seed: int) -> Evening:
    """One to three people come in and sit down. Only one who has the sofa to themselves lies down."""
    rng = np.random.default_rng(seed)
    room, frames = SittingRoom(data, rng, mirror=False), round(seconds * FPS)
    names, seats = [f"p{number}" for number in range(1, people + 1)], room.draw_seats(rng, people)
    on_sofa = [seat is not room.armchair for seat in seats]
    story = draw_story(rng, [each and sum(on_sofa) == 1 for each in on_sofa], seconds)
    cast = some_people(avatars, people, seed)
    moves = [
        _itinerary(room, seat, spells, number * GAP_S).movement(frames, FPS)
        for number, (seat, spells) in enumerate(zip(seats, story, strict=True))
    ]
    lie_sides = rng.choice([-1.0, 1.0], people).tolist()
    manners = [_manner(rng, *own) for own in zip(story, moves, lie_sides, strict=True)]
    trunks = [_trunks(room, *own) for own in zip(moves, manners, lie_sides, strict=True)]
    heads_m = {
        name: np.array([body.head_m for body in _steadied(avatar, postures)])
        for name, avatar, postures in progress(zip(names, cast, trunks, strict=True), "people", people)
    }

    actors, speech = [], draw_speech(rng, story, FPS).tolist()
    for own, name in enumerate(names):
        move, manner, others_m = moves[own], manners[own], {n: m for n, m in heads_m.items() if n != name}
        wanted = np.array(draw_looks(rng, story[own], list(others_m), FPS), object)
        busy, front_deg = move.seated < 0.9, move.body_yaw_deg + manner.turn_deg
        wanted[busy] = NOTHING
        labels = possible_looks(wanted.tolist(), others_m, room.targets)
        gaze, look = aim(labels, heads_m[name], front_deg, others_m, room.targets, rng)
        gaze[wanted == HANDS] = direction(front_deg, manner.hands_pitch_deg)[wanted == HANDS]
        gaze[busy] = direction(front_deg[busy], WALKING_PITCH_DEG)
        habit = Habit.draw(rng)
        habit = replace(habit, sway_deg=SWAY_SHARE * habit.sway_deg)
        awake_deg = habit.head_angles(front_deg, bearing(gaze), elevation(gaze), look, FPS, rng)
        bodies = _steadied(cast[own], _with_heads(rng, trunks[own], manner, front_deg, *awake_deg))
        actors.append(Actor(name, _with_props(bodies, story[own], manner), labels, speech[own]))
    return Evening(Meeting(room, actors, room.targets, frames), dict(zip(names, story, strict=True)))


def _itinerary(room: SittingRoom, seat: Spot, spells: Sequence[Spell], arrival_s: float) -> Itinerary:
    way_m = room.way_to(seat)
    plan = Itinerary(way_m[0], 90.0).wait_until(arrival_s).walk(way_m[1:], WALK_M_S).turn(seat.yaw_deg).sit()
    back_s = plan.end_s - arrival_s
    for spell in spells:
        if spell.pastime == "away":
            plan.wait_until(spell.start_s + 4 * SETTLE_S).rise().walk(way_m[-2::-1], WALK_M_S)
            plan.wait_until(spell.end_s - back_s).walk(way_m[1:], WALK_M_S).turn(seat.yaw_deg).sit()
    return plan


def _manner(rng: np.random.Generator, spells: Sequence[Spell], move: Movement, lie_side: float) -> _Manner:
    table = np.zeros((len(_Manner.__annotations__), len(move.seated)))
    for spell in spells:
        leans_deg, slide_m, pitches_deg = STANCES[spell.stance]
        reads, dozes, lies = spell.pastime in HELD_M, spell.pastime == "doze", spell.stance == "lying"
        row = (
            lean_deg := rng.uniform(*leans_deg),
            slide_m,
            0.0 if lies else rng.uniform(-TRUNK_YAW_DEG, TRUNK_YAW_DEG),
            rng.uniform(*(READER_PITCH_DEG if reads else pitches_deg)),
            lies,
            reads,
            rng.uniform(*HANDS_PITCH_DEG[spell.pastime]) - lean_deg / 2 if reads else 0.0,
            dozes,
            rng.uniform(-DOZE_YAW_DEG, DOZE_YAW_DEG),
            rng.uniform(*DOZE_PITCHES_DEG[spell.stance][int(rng.random() < 0.4)]) if dozes else 0.0,
            -lie_side * rng.uniform(*LYING_ROLL_DEG)
            if lies
            else rng.uniform(-1, 1) * (DOZE_ROLL_DEG if dozes else 6),
        )
        table[:, spell.frames(FPS)] = np.array(row)[:, None]
    return _Manner(*gaussian_filter1d(table * (move.seated > 0.99), SETTLE_S * FPS, mode="nearest"))


def _trunks(room: SittingRoom, move: Movement, manner: _Manner, lie_side: float) -> list[Posture]:
    """The postures, with the head straight ahead. One who lies moves to the middle of the sofa."""
    place_m = move.place_m + manner.slide_m[:, None] * direction(move.body_yaw_deg)[:, :2]
    place_m[:, 1] += manner.lying * (room.sofa.y_m - 0.12 * lie_side - place_m[:, 1])
    front_deg = move.body_yaw_deg + manner.turn_deg
    lean_deg = manner.lean_deg + 80 * move.seated * (1 - move.seated)
    postures = []
    for i, lying in enumerate(manner.lying.tolist()):
        arm = (
            ARMS_DOWN
            + move.seated[i] * (ARMS_IN_LAP - ARMS_DOWN)
            + manner.holding[i] * (ARMS_HOLDING - ARMS_IN_LAP)
        )
        postures.append(
            Posture(
                place_m=(place_m[i, 0], place_m[i, 1]),
                body_yaw_deg=front_deg[i] - 90 * lie_side * lying,
                yaw_deg=front_deg[i],
                roll_deg=manner.roll_deg[i],
                lean_deg=lean_deg[i],
                seated=move.seated[i] * (1 - 0.75 * lying),
                stride=move.stride[i],
                arms=(arm, arm),
                lift_m=lying * (SEAT_HEIGHT_M + 0.04),
                lying=lying,
                side_deg=lie_side * (85 - manner.doze_pitch_deg[i].clip(-15, 85)),
            )
        )
    return postures


def _with_heads(
    rng: np.random.Generator,
    postures: Sequence[Posture],
    manner: _Manner,
    front_deg: Floats,
    yaw_deg: Floats,
    pitch_deg: Floats,
) -> list[Posture]:
    """The head goes over from its waking angles to where it sinks in a doze."""
    sway_deg = ASLEEP_SWAY_DEG * wander((2, len(postures)), 4 * FPS, rng)
    yaw_deg = (
        yaw_deg + manner.asleep * (wrap(front_deg + manner.doze_yaw_deg - yaw_deg) + sway_deg[0])
    ) % 360
    pitch_deg = (
        (1 - manner.asleep) * (pitch_deg + manner.pitch_deg)
        + manner.doze_pitch_deg
        + manner.asleep * sway_deg[1]
    )
    return [
        replace(posture, yaw_deg=yaw, pitch_deg=pitch)
        for posture, yaw, pitch in zip(postures, yaw_deg.tolist(), pitch_deg.tolist(), strict=True)
    ]


def _steadied(avatar: Avatar, postures: Sequence[Posture]) -> list[Body]:
    """A body for each frame. It is the same one while nothing moves, which then needs no rendering."""
    bodies, last = list[Body](), np.array([np.inf])
    for each in postures:
        shares = (*each.place_m, each.seated, each.lying, each.arms[0][1, 2])
        angles_deg = (
            each.body_yaw_deg,
            each.yaw_deg,
            each.pitch_deg,
            each.roll_deg,
            each.lean_deg,
            each.side_deg,
        )
        pose = np.array([*angles_deg, *(100 * share for share in shares)])
        if moved := np.abs(pose - last).max() > STILL_DEG:
            last = pose
        bodies.append(Body(avatar, each) if moved else bodies[-1])
    return bodies


def _with_props(bodies: list[Body], spells: Sequence[Spell], manner: _Manner) -> list[Body]:
    """Readers get their phone or book."""
    for spell in spells:
        if size_m := HELD_M.get(spell.pastime):
            prop = Spot().put((0, 0, 0), size_m, (0.1, 0.1, 0.1) if spell.pastime == "phone" else (1, 1, 1))
            given: dict[int, Body] = {}
            for frame in range(len(bodies))[spell.frames(FPS)]:
                if manner.holding[frame] > 0.5:
                    bodies[frame] = given.setdefault(id(body := bodies[frame]), replace(body, held=[prop]))
    return bodies
