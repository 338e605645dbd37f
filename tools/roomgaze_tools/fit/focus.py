"""Fits the focus model's constants by gradient descent through the hub's own filter, and ablates it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

from roomgaze.attention.components import Traits, lessons, place, remember, weigh
from roomgaze.attention.constants import Array, Constants
from roomgaze.attention.focus import MAX_STEP_S
from roomgaze.attention.habits import Habit, learn
from roomgaze.attention.head_motion import NEWCOMER, Trail, follow
from roomgaze.core.progress import progress
from roomgaze_tools.fit.examples import Example, batch

Table: TypeAlias = Mapping[str, Any]  # like focus.json

# The rest are positive, and are fitted as logarithms. These are fitted in the unit given.
SIGNED = {
    "appeal": 1.0,
    "cues": 1.0,
    "stay": 1.0,
    "walking": 1.0,
    "usual_pitch_deg": 5.0,
    "idle_pitch_deg": 5.0,
}
# These keep their values. The scripts have long stares at nothing, and a fit to them makes a viewer who was
# once lost stay lost. In AMI a look at nothing lasts as long as one at a person, so it stays like one.
HELD: Table = {"stay": {"ahead": 0.0}}
BATCH, LEARNING_RATE, MAX_GRADIENT = 32, 0.06, 0.5
MOMENTUM, SCALE_MEMORY = 0.8, 0.97  # Adam's, short since the steps are few
RIDGE = 1e-3  # keeps a constant that the data leave open near where it began
WRONG_LABELS = 0.01  # so that no label costs without limit

# Each part of the model, and the constants that turn it off.
PARTS: Mapping[str, Table] = {
    "learning the habit": {"look_rate_hz": 0.0},
    "learning the level": {"pitch_gain_deg": 0.0},
    "the lead": {"lead": 0.0},
    "staying": {"stay": 0.0, "leave": 0.0},
    "eye strain": {"strain": 0.0, "unseen_strain": 0.0},
    "walking": {"walking": 0.0},
    "distance": {"cues": {"far_surface": 0.0, "far_person": 0.0, "nearer_person": 0.0}},
    "facing": {"cues": {"facing": 0.0}},
    "joint attention": {"cues": {"joint": 0.0, "joint_surface": 0.0}},
    "speaking": {"cues": {"speaking": 0.0}},
    "lying": {"lying_spread_deg": 0.0},
}


@jax.jit
def odds_of(table: Table, people: Example) -> Array:
    """The filter over a batch, shape (ticks, people, 1 + candidates). Unlike the hub, it never rests."""
    fit, (count, width) = Constants.of(table, jnp), people.foci.visible.shape[1:]
    traits = Traits.of(jnp, fit, people.foci.kind[0])

    def tick(was: tuple[Trail, Habit, Array], now: Example) -> tuple[tuple[Trail, Habit, Array], Array]:
        trail, habit, recent = was
        elapsed_s = jnp.minimum(now.elapsed_s[:, None], MAX_STEP_S) * now.heads.posed
        trail, motion = follow(jnp, fit, trail, now.heads, elapsed_s)
        placed = place(jnp, fit, traits, habit, motion, now.heads, now.foci)
        seen = weigh(jnp, fit, placed, motion, recent)
        habit = learn(jnp, fit, habit, motion, *lessons(placed, seen), elapsed_s)
        return (
            trail,
            habit,
            remember(jnp, recent, seen.belief, motion, elapsed_s),
        ), seen.odds * now.heads.posed

    trail = jax.tree.map(lambda value: np.full((count, 1), value), NEWCOMER)
    blank = jax.tree.map(jnp.asarray, (trail, Habit.blank(count), np.zeros((count, width))))
    return jax.lax.scan(jax.checkpoint(tick), blank, people)[1]


def fit(start: Table, examples: Sequence[Example], steps: int) -> Table:
    """Lower the cross-entropy of the labels, which rewards honest confidence as well as right answers."""
    first, unravel = ravel_pytree(_rescaled(start, jnp.log, jnp.divide))

    def table_at(free: Array) -> Table:
        return _rescaled(unravel(free), jnp.exp, jnp.multiply)

    def loss(free: Array, people: Example) -> Array:
        right = jnp.take_along_axis(odds_of(table_at(free), people), people.label[..., None], axis=2)[..., 0]
        return jnp.average(-jnp.log(right + WRONG_LABELS), weights=people.weight)

    is_free = np.array(ravel_pytree(_with(_with(start, 1.0), HELD))[0])
    gradient, rng = jax.jit(jax.grad(loss)), np.random.default_rng(0)
    free, mean, square = np.array(first), 0.0, 0.0
    for number in progress(range(1, steps + 1), "fit"):
        slope = np.array(gradient(free, batch([examples[i] for i in rng.choice(len(examples), BATCH)])))
        slope = slope * min(1.0, MAX_GRADIENT / float(np.linalg.norm(slope))) + RIDGE * (
            free - np.array(first)
        )
        mean += (slope - mean) * (1 - MOMENTUM) / (1 - MOMENTUM**number)
        square += (slope**2 - square) * (1 - SCALE_MEMORY) / (1 - SCALE_MEMORY**number)
        rate = LEARNING_RATE * min(1.0, 2 - 2 * (number - 1) / steps)
        free -= is_free * rate * mean / (np.sqrt(square) + 1e-4)
    return dict(_like(start, table_at(free)))


def ablation(table: Table, held_out: Mapping[str, Sequence[Example]]) -> list[dict[str, str]]:
    """For each kind of scene, the share of ticks that are right, and what is lost without each part.

    Nothing is fitted again. An input that only some people have is judged on their ticks.
    """
    people = batch([example for examples in held_out.values() for example in examples])
    scene = np.repeat(list(held_out), [len(examples) for examples in held_out.values()])
    heads, labelled = people.heads, people.weight > 0
    no_trunk = heads._replace(trunk_deg=heads.yaw_deg, has_trunk=np.zeros_like(heads.has_trunk))
    odds = np.array(odds_of(table, people))
    right = odds.argmax(axis=2) == people.label

    def row(name: str, values: Array, ticks: Array, form: str) -> dict[str, str]:
        each = {kind: values[ticks & (scene == kind)] for kind in held_out}
        return {"": name} | {kind: f"{own.mean():{form}}" if own.size else "-" for kind, own in each.items()}

    rows = [row("right", right, labelled, ".1%"), row("confidence", odds.max(axis=2), labelled, ".1%")]
    trials = {name: (_with(table, off), people) for name, off in PARTS.items()}
    for name, inputs in (trials | {"the trunk": (table, people._replace(heads=no_trunk))}).items():
        without = np.array(odds_of(*inputs))
        touched = labelled & (np.abs(without - odds) > 1e-4).any(axis=(0, 2))
        rows.append(
            row(f"without {name}", 1.0 * (without.argmax(axis=2) == people.label) - right, touched, "+.1%")
        )
    return rows


def _rescaled(
    table: Table, positive: Callable[[Array], Array], signed: Callable[[Array, float], Array]
) -> Table:
    def entry(name: str) -> Callable[[Array], Array]:
        return lambda value: signed(value, SIGNED[name]) if name in SIGNED else positive(1.0 * value)

    return {name: jax.tree.map(entry(name), values) for name, values in table.items()}


def _like(model: Any, values: Any) -> Any:
    """The values to three figures, in the order of `model`: jax sorts a table's keys."""
    if isinstance(model, Mapping):
        return {name: _like(entry, values[name]) for name, entry in model.items()}
    return list(map(_like, model, values)) if isinstance(model, list) else float(f"{float(values):.3g}")


def _with(table: Any, changes: Any) -> Any:
    if isinstance(changes, Mapping):
        return {
            name: _with(entry, changes[name]) if name in changes else entry for name, entry in table.items()
        }
    return jax.tree.map(lambda _: changes, table)
