"""How well heads were found, followed and oriented."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from roomgaze.core.arrays import Bools, Floats, Ints
from roomgaze.core.people import UNKNOWN_POSTURE
from roomgaze.files.tracks import Tracks
from roomgaze.geometry.angles import wrap

FOUND_WITHIN_M = 0.25
BLOCK_S = 5.0  # one person's errors within this time are alike, so the bootstrap draws them together
BOOTSTRAP_DRAWS, AT_ONCE = 2000, 100
MISSED = -1


def match_heads(truth: Tracks, seen: Tracks, within_m: float = FOUND_WITHIN_M) -> Ints:
    """For each row of `truth`, the row of `seen` that found that head, or `MISSED`. One finds one at most."""
    found_by = np.full(len(truth), MISSED)
    for rows, others, distance_m in _frames(truth, seen):
        near = distance_m <= within_m
        heads, finders = linear_sum_assignment(np.where(near, distance_m, near.size * within_m * 4))
        paired = near[heads, finders]
        found_by[rows.start + heads[paired]] = others.start + finders[paired]
    return found_by


def _frames(truth: Tracks, seen: Tracks) -> Iterator[tuple[slice, slice, Floats]]:
    """For each frame that both have: their rows, and the distances between them."""
    seen_rows = dict(seen.frames())
    for frame, rows in truth.frames():
        if (others := seen_rows.get(frame)) is not None:
            yield rows, others, _distance_m(truth.position_m[rows, None], seen.position_m[others])


def _id_hits(truth: Tracks, seen: Tracks, within_m: float) -> int:
    """IDTP of Ristani et al. (2016): the heads found when each person has one id for the whole recording."""
    together = np.zeros((truth.ids.max(initial=0) + 1, seen.ids.max(initial=0) + 1), int)
    for rows, others, distance_m in _frames(truth, seen):
        together[np.ix_(truth.ids[rows], seen.ids[others])] += distance_m <= within_m
    return int(together[linear_sum_assignment(together, maximize=True)].sum())


def _distance_m(truth_m: Floats, seen_m: Floats) -> Floats:
    """Along the floor where a height is unknown."""
    x, y, z = np.moveaxis(truth_m - seen_m, -1, 0)
    return np.asarray(np.sqrt(x**2 + y**2 + np.nan_to_num(z) ** 2))


@dataclass(frozen=True)
class HeadScore:
    """Counts and raw errors, so that recordings can be pooled."""

    frames: int
    heads: int
    ghosts: int
    id_switches: int
    id_hits: int
    most_people: int  # that were reported at once
    lingered_s: float  # the last person, after the last row of the truth
    position_error_m: Floats  # one for each head found
    within_two_sigma: int  # of the yaws
    yaw_error_deg: Sequence[Floats]  # in blocks of one person and `BLOCK_S`
    trunk_error_deg: Floats  # one for each head found where both know it
    posture_right: Bools  # likewise

    @classmethod
    def of(
        cls,
        truth: Tracks,
        seen: Tracks,
        found_by: Ints,
        replayed: Collection[int],
        within_m: float = FOUND_WITHIN_M,
        label_error_deg: float = 0.0,
    ) -> Self:
        """Score the `replayed` frames that `truth` lists. With no rows, it says that all are empty.

        `label_error_deg` is the standard deviation of a true yaw that has no `yaw_sigma_deg` of its own.
        """
        frames = sorted(set(replayed) & set(truth.frame.tolist()) if len(truth) else replayed)
        heads = np.flatnonzero(found_by != MISSED)
        finders = found_by[heads]
        error_deg = np.abs(wrap(truth.yaw_deg[heads] - seen.yaw_deg[finders]))
        blocks: dict[tuple[int, float], list[float]] = {}
        for head, error in zip(heads, error_deg, strict=True):
            if not np.isnan(error):
                blocks.setdefault((truth.ids[head], truth.time_s[head] // BLOCK_S), []).append(error)
        label_deg = np.nan_to_num(truth.yaw_sigma_deg[heads], nan=label_error_deg)
        trunk_deg = np.abs(wrap(truth.trunk_yaw_deg[heads] - seen.trunk_yaw_deg[finders]))
        postures = np.array([truth.posture[heads], seen.posture[finders]])
        return cls(
            frames=len(frames),
            heads=int(np.isin(truth.frame, frames).sum()),
            ghosts=int(np.isin(seen.frame, frames).sum()) - len(heads),
            id_switches=_id_switches(truth, seen, found_by),
            id_hits=_id_hits(truth, seen, within_m),
            most_people=int(np.bincount(seen.frame).max(initial=0)),
            lingered_s=float((seen.time_s - truth.time_s.max(initial=0)).max(initial=0)),
            position_error_m=_distance_m(truth.position_m[heads], seen.position_m[finders]),
            within_two_sigma=int((error_deg <= 2 * np.hypot(seen.yaw_sigma_deg[finders], label_deg)).sum()),
            yaw_error_deg=[np.array(block) for block in blocks.values()],
            trunk_error_deg=trunk_deg[np.isfinite(trunk_deg)],
            posture_right=np.equal(*postures[:, (postures != UNKNOWN_POSTURE).all(axis=0)]),
        )

    @classmethod
    def pooled(cls, scores: Sequence[Self]) -> Self:
        return cls(
            sum(score.frames for score in scores),
            sum(score.heads for score in scores),
            sum(score.ghosts for score in scores),
            sum(score.id_switches for score in scores),
            sum(score.id_hits for score in scores),
            max(score.most_people for score in scores),
            max(score.lingered_s for score in scores),
            np.concatenate([score.position_error_m for score in scores]),
            sum(score.within_two_sigma for score in scores),
            [block for score in scores for block in score.yaw_error_deg],
            np.concatenate([score.trunk_error_deg for score in scores]),
            np.concatenate([score.posture_right for score in scores]),
        )

    def figures(self) -> dict[str, float | list[float] | None]:
        """The figures by name. One that has nothing to rest on is None."""
        found = len(self.position_error_m)
        error_deg = np.concatenate([np.empty(0), *self.yaw_error_deg])
        return {
            "frames": self.frames,
            "heads": self.heads,
            "found": found,
            "found_share": ratio(found, self.heads),
            "ghosts": self.ghosts,
            "ghosts_per_frame": ratio(self.ghosts, self.frames),
            "id_switches": self.id_switches,
            "idf1": ratio(2 * self.id_hits, self.heads + found + self.ghosts),
            "position_error_m": ratio(self.position_error_m.sum(), found),
            "yaws": len(error_deg),
            "yaw_error_deg": ratio(error_deg.sum(), len(error_deg)),
            "yaw_error_interval_deg": bootstrap_interval(self.yaw_error_deg),
            "within_10_deg": ratio((error_deg <= 10).sum(), len(error_deg)),
            "within_20_deg": ratio((error_deg <= 20).sum(), len(error_deg)),
            "within_2_sigma": ratio(self.within_two_sigma, len(error_deg)),
            "trunk_error_deg": ratio(self.trunk_error_deg.sum(), len(self.trunk_error_deg)),
            "posture_right": ratio(self.posture_right.sum(), len(self.posture_right)),
            "most_people": self.most_people,
            "lingered_s": self.lingered_s,
        }


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def bootstrap_interval(blocks: Sequence[Floats]) -> list[float] | None:
    """The 95% interval of the mean of all values, by drawing whole blocks."""
    if len(blocks) < 2:
        return None
    sums, sizes = np.array([(block.sum(), len(block)) for block in blocks]).T
    rng = np.random.default_rng(0)
    draws = (
        rng.integers(len(blocks), size=(AT_ONCE, len(blocks))) for _ in range(BOOTSTRAP_DRAWS // AT_ONCE)
    )
    means = [sums[some].sum(axis=1) / sizes[some].sum(axis=1) for some in draws]
    return [float(limit) for limit in np.percentile(means, [2.5, 97.5])]


def _id_switches(truth: Tracks, seen: Tracks, found_by: Ints) -> int:
    """How often a person's id changed within one visit, which ends at a listed frame without them."""
    switches = 0
    last_id: dict[int, int] = {}
    for _, rows in truth.frames():
        people = truth.ids[rows].tolist()
        last_id = {person: last_id[person] for person in people if person in last_id}
        for person, finder in zip(people, found_by[rows], strict=True):
            if finder != MISSED:
                id_ = int(seen.ids[finder])
                switches += last_id.get(person, id_) != id_
                last_id[person] = id_
    return switches
