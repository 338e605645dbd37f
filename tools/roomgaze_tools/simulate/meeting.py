"""A meeting with exact truth: people enter, sit down, look at each other and at things, and leave."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from roomgaze.attention import Target
from roomgaze.attention.targets import NOTHING
from roomgaze.core.arrays import Bools, Floats
from roomgaze.core.people import POSTURES
from roomgaze.core.progress import progress
from roomgaze.files.tracks import Tracks
from roomgaze.geometry.angles import bearing, direction, elevation
from roomgaze.geometry.camera import Camera
from roomgaze.geometry.floor import Floor
from roomgaze_tools.simulate.avatar import Avatar
from roomgaze_tools.simulate.behaviour import Habit, wander
from roomgaze_tools.simulate.body import ARMS_DOWN, ARMS_ON_TABLE, Body, Posture
from roomgaze_tools.simulate.gaze import aim
from roomgaze_tools.simulate.mesh import Piece
from roomgaze_tools.simulate.room import MeetingRoom
from roomgaze_tools.simulate.scene import Scene
from roomgaze_tools.simulate.staging import TALK_END, TALK_START, come_and_go, move_about
from roomgaze_tools.simulate.walking import Movement

FPS = 15
DWELL_S = (2.0, 6.0)  # of random looks
STILL_M_S = 0.05
WALKING_PITCH_DEG = -8.0


@dataclass(frozen=True)
class Actor:
    name: str
    bodies: list[Body]  # one a frame
    looks: list[str]  # one a frame: a target's name, an actor's, "none", or "" for no label
    speaks: Sequence[bool] = ()  # one a frame, if it is known


class Stage(Protocol):
    """A furnished room with its cameras."""

    @property
    def cameras(self) -> Sequence[Camera]: ...
    @property
    def outline_m(self) -> Floats: ...
    def pieces(self, time_s: float) -> list[Piece]: ...
    def reflections(self, pieces: Sequence[Piece]) -> list[Piece]: ...


@dataclass(frozen=True)
class Meeting:
    room: Stage
    actors: list[Actor]
    targets: Sequence[Target]  # those of the room that labels may name
    frames: int
    fps: int = FPS
    props: Sequence[Sequence[Piece]] = ()  # things that move: for each frame, if there are any
    relit_s: float = math.inf  # when the lights go out, or come on

    def thinned(self, every: int) -> Self:
        """As cameras with a lower frame rate see it."""
        actors = [
            Actor(actor.name, actor.bodies[::every], actor.looks[::every], actor.speaks[::every])
            for actor in self.actors
        ]
        return replace(self, actors=actors, frames=math.ceil(self.frames / every), fps=self.fps // every)

    def truth(self) -> Tracks:
        """Each head, in the frames in which it is inside the room."""
        floor = Floor(self.room.outline_m)
        rows = [
            (frame, number, actor, body)
            for frame in progress(range(self.frames), "truth")
            for number, actor in enumerate(self.actors, 1)
            if floor.contains((body := actor.bodies[frame]).head_m[None])[0]
        ]
        frames = np.array([row[0] for row in rows], int)
        return Tracks(
            frame=frames,
            time_s=frames / self.fps,
            ids=np.array([row[1] for row in rows], int),
            names=tuple(actor.name for _, _, actor, _ in rows),
            position_m=np.array([body.head_m for *_, body in rows]).reshape(-1, 3),
            yaw_deg=np.array([body.posture.yaw_deg for *_, body in rows]),
            yaw_sigma_deg=np.full(len(rows), np.nan),
            pitch_deg=np.array([body.posture.pitch_deg for *_, body in rows]),
            posture=np.array([POSTURES.index(body.posture.name) for *_, body in rows], int),
            trunk_yaw_deg=np.array([body.trunk_yaw_deg for *_, body in rows]),
            target=tuple(actor.looks[frame] for frame, _, actor, _ in rows),
            speaking=np.array(
                [actor.speaks[at] if actor.speaks else np.nan for at, _, actor, _ in rows], float
            ),
        )


def plan_meeting(
    avatars: Sequence[Avatar],
    people: int,
    seconds: float,
    seed: int,
    seated: int = 0,
    scene: Scene = Scene.SEATED,
    looks: Sequence[Sequence[str]] | None = None,
    take: int = 0,
    speech: Bools | None = None,
) -> Meeting:
    """`seated` of the people are at the table from the start.

    `looks` says for each person and frame what they look at: "p1", "p2" and so on, a target, or nothing.
    Without it they look at each other and at the screen, for a few seconds each.
    `speech` says in the same way whether they speak. Another `take` has the same room and people,
    who act otherwise.
    """
    rng = np.random.default_rng(seed)
    room, frames = MeetingRoom.draw(rng, people), round(seconds * FPS)
    identities = list({avatar.traits["identity"]: avatar for avatar in avatars}.values())
    cast = [identities[i] for i in rng.choice(len(identities), people, replace=False)]
    rng = np.random.default_rng([seed, take]) if take else rng
    names = [f"p{number}" for number in range(1, people + 1)]
    looks = looks or [_random_looks(rng, name, names, frames) for name in names]
    if scene is Scene.MOVING:
        plans = move_about(room, seconds, seated, _most_looked_at(names, looks))
    else:
        plans = come_and_go(room, seconds, seated)
    movements = [plan.movement(frames, FPS) for plan in plans]
    # Where each head is, to within the few centimetres that turning moves it.
    heads_m = {
        name: np.column_stack([move.place_m, avatar.head_center_m[2] * (1 - 0.25 * move.seated)])
        for name, avatar, move in zip(names, cast, movements, strict=True)
    }

    targets = () if scene is Scene.PEOPLE else room.targets
    actors = []
    voices = [[]] * people if speech is None else speech.tolist()
    for name, avatar, move, wanted, speaks in zip(names, cast, movements, looks, voices, strict=True):
        others_m = {other: head_m for other, head_m in heads_m.items() if other != name}
        labels = possible_looks(wanted, others_m, targets)
        gaze, look = aim(labels, heads_m[name], move.body_yaw_deg, others_m, room.targets, rng)
        busy = (move.speed_m_s > STILL_M_S) | (np.abs(move.seated - 0.5) < 0.4)  # walking, or half seated
        gaze[busy] = direction(move.body_yaw_deg[busy], WALKING_PITCH_DEG)
        angles_deg = Habit.draw(rng).head_angles(
            move.body_yaw_deg, bearing(gaze), elevation(gaze), look, FPS, rng
        )
        labels = np.where(busy, NOTHING if targets else "", labels).tolist()
        actors.append(Actor(name, bodies_of(rng, avatar, move, *angles_deg), labels, speaks))
    return Meeting(room, actors, targets, frames)


def _random_looks(rng: np.random.Generator, name: str, names: Sequence[str], frames: int) -> list[str]:
    looks = math.ceil(frames / FPS / DWELL_S[0]) + 1
    chosen = rng.choice([other for other in [*names, "screen"] if other != name], looks)
    return list(np.repeat(chosen, np.rint(rng.uniform(*DWELL_S, looks) * FPS).astype(int))[:frames].tolist())


def _most_looked_at(names: Sequence[str], looks: Sequence[Sequence[str]]) -> int:
    """Who gets most looks at the time of the talk, and so makes the likeliest presenter."""
    talk = slice(round(TALK_START * len(looks[0])), round(TALK_END * len(looks[0])))
    return int(np.argmax([sum(own[talk].count(name) for own in looks) for name in names]))


def possible_looks(
    wanted: Sequence[str], others_m: Mapping[str, Floats], targets: Sequence[Target]
) -> list[str]:
    """A look at what is not in the room becomes one at nothing.

    Where only people are targets, the gaze stays on the last of them instead, or has no label.
    """
    things, labels = [target.name for target in targets], [""]
    for frame, name in enumerate(wanted):
        here = things + [other for other, head_m in others_m.items() if head_m[frame, 1] > 0]
        instead = NOTHING if targets else labels[-1] if labels[-1] in here else ""
        labels.append(name if name in here else instead)
    return labels[1:]


def bodies_of(
    rng: np.random.Generator,
    avatar: Avatar,
    move: Movement,
    yaw_deg: Floats,
    pitch_deg: Floats,
    side_deg: float = 0.0,
    bed_m: float = 0.0,
) -> list[Body]:
    """Where they lie, it is turned by `side_deg`, on something `bed_m` high."""
    roll_deg, lean_deg = wander((2, len(yaw_deg)), 4 * FPS, rng) * [[3.0], [3.0]]
    bodies = []
    for i, seated in enumerate(move.seated):
        arm = ARMS_DOWN + seated * (ARMS_ON_TABLE - ARMS_DOWN)
        lean = seated * (7 + lean_deg[i]) + 80 * seated * (1 - seated) * (1 - move.lying[i])
        place_m = (move.place_m[i, 0], move.place_m[i, 1])
        posture = Posture(
            place_m,
            move.body_yaw_deg[i],
            yaw_deg[i],
            pitch_deg[i],
            roll_deg[i],
            lean,
            seated,
            move.stride[i],
            (arm, arm),
        )
        if lying := move.lying[i]:
            posture = replace(posture.laid_down(lying, side_deg), lift_m=lying * bed_m)
        bodies.append(Body(avatar, posture))
    return bodies
