"""How well heads were found, followed and oriented."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from roomgaze.core.arrays import Floats, Ints
from roomgaze.files.tracks import Tracks
from roomgaze.geometry.angles import wrap

FOUND_WITHIN_M = 0.25
BLOCK_S = 5.0  # one person's errors within this time are alike, so the bootstrap draws them together
BOOTSTRAP_DRAWS = 2000
MISSED = -1


def match_heads(truth: Tracks, seen: Tracks) -> Ints:
    """For each row of `truth`, the row of `seen` that found that head, or `MISSED`. One finds one at most."""
    found_by = np.full(len(truth), MISSED)
    seen_rows = dict(seen.frames())
    for frame, rows in truth.frames():
        if (others := seen_rows.get(frame)) is not None:
            distance_m = _distance_m(truth.position_m[rows, None], seen.position_m[others])
            near = distance_m <= FOUND_WITHIN_M
            heads, finders = linear_sum_assignment(np.where(near, distance_m, near.size))
            paired = near[heads, finders]
            found_by[rows.start + heads[paired]] = others.start + finders[paired]
    return found_by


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
    most_people: int  # that were reported at once
    lingered_s: float  # the last person, after the last row of the truth
    position_error_m: Floats  # one for each head found
    within_two_sigma: int  # of the yaws
    yaw_error_deg: Sequence[Floats]  # in blocks of one person and `BLOCK_S`

    @classmethod
    def of(cls, truth: Tracks, seen: Tracks, found_by: Ints, replayed: Collection[int]) -> Self:
        """Score the `replayed` frames that `truth` lists. With no rows, it says that all are empty."""
        frames = sorted(set(replayed) & set(truth.frame.tolist()) if len(truth) else replayed)
        heads = np.flatnonzero(found_by != MISSED)
        finders = found_by[heads]
        error_deg = np.abs(wrap(truth.yaw_deg[heads] - seen.yaw_deg[finders]))
        blocks: dict[tuple[int, float], list[float]] = {}
        for head, error in zip(heads, error_deg, strict=True):
            if not np.isnan(error):
                blocks.setdefault((truth.ids[head], truth.time_s[head] // BLOCK_S), []).append(error)
        return cls(
            frames=len(frames),
            heads=int(np.isin(truth.frame, frames).sum()),
            ghosts=int(np.isin(seen.frame, frames).sum()) - len(heads),
            id_switches=_id_switches(truth, seen, found_by),
            most_people=int(np.bincount(seen.frame).max(initial=0)),
            lingered_s=float((seen.time_s - truth.time_s.max(initial=0)).max(initial=0)),
            position_error_m=_distance_m(truth.position_m[heads], seen.position_m[finders]),
            within_two_sigma=int((error_deg <= 2 * seen.yaw_sigma_deg[finders]).sum()),
            yaw_error_deg=[np.array(block) for block in blocks.values()],
        )

    @classmethod
    def pooled(cls, scores: Sequence[Self]) -> Self:
        return cls(
            sum(score.frames for score in scores),
            sum(score.heads for score in scores),
            sum(score.ghosts for score in scores),
            sum(score.id_switches for score in scores),
            max(score.most_people for score in scores),
            max(score.lingered_s for score in scores),
            np.concatenate([score.position_error_m for score in scores]),
            sum(score.within_two_sigma for score in scores),
            [block for score in scores for block in score.yaw_error_deg],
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
            "position_error_m": ratio(self.position_error_m.sum(), found),
            "yaws": len(error_deg),
            "yaw_error_deg": ratio(error_deg.sum(), len(error_deg)),
            "yaw_error_interval_deg": bootstrap_interval(self.yaw_error_deg),
            "within_10_deg": ratio((error_deg <= 10).sum(), len(error_deg)),
            "within_20_deg": ratio((error_deg <= 20).sum(), len(error_deg)),
            "within_2_sigma": ratio(self.within_two_sigma, len(error_deg)),
            "most_people": self.most_people,
            "lingered_s": self.lingered_s,
        }


def ratio(part: float, whole: int) -> float | None:
    return float(part / whole) if whole else None


def bootstrap_interval(blocks: Sequence[Floats]) -> list[float] | None:
    """The 95% interval of the mean of all values, by drawing whole blocks."""
    if len(blocks) < 2:
        return None
    sums, sizes = np.array([(block.sum(), len(block)) for block in blocks]).T
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(blocks), size=len(blocks)) for _ in range(BOOTSTRAP_DRAWS))
    means = [sums[draw].sum() / sizes[draw].sum() for draw in draws]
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
