"""Tracks CSVs: head poses over time, as written by a tracker or saved from a spreadsheet."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from roomgaze.core.arrays import Floats, Ints
from roomgaze.core.errors import InputError
from roomgaze.core.people import POSTURES, UNKNOWN_POSTURE, People
from roomgaze.files.table import Row, read_columns

COLUMNS = ("frame", "time_s", "person", "x", "y", "z", "yaw_deg", "pitch_deg")
YES_OR_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
MAX_FRAME_ROWS = 64  # the work of a tick grows with the cube of this
MAX_FRAME = 2**53  # above this, a float skips whole numbers
MAX_COORDINATE_M = 1000.0
MAX_TIME_S = 1e10  # admits Unix time in seconds, but not in milliseconds


@dataclass(frozen=True)
class Tracks:
    """A tracks CSV as parallel arrays, with an entry a row, sorted by frame and id. NaN is unknown."""

    frame: Ints
    time_s: Floats
    ids: Ints  # 1, 2, ... in order of first appearance
    names: tuple[str, ...]  # the `person` column
    position_m: Floats  # (rows, 3)
    yaw_deg: Floats
    yaw_sigma_deg: Floats
    pitch_deg: Floats
    posture: Ints  # as in People
    trunk_yaw_deg: Floats
    target: tuple[str, ...]  # a target's name, a `person` value, "none", or "" where there is no label
    speaking: Floats = field(default_factory=lambda: np.empty(0))  # as in People

    def __post_init__(self) -> None:
        if not len(self.speaking):
            object.__setattr__(self, "speaking", np.full(len(self), np.nan))

    def __len__(self) -> int:
        return len(self.frame)

    def frames(self) -> Iterator[tuple[int, slice]]:
        """Each listed frame's index, with its rows."""
        starts = np.unique(self.frame, return_index=True)[1].tolist()
        for start, stop in pairwise([*starts, len(self)]):
            yield int(self.frame[start]), slice(start, stop)

    def ticks(self) -> Iterator[tuple[int, float, People]]:
        """Each listed frame's index, time and people."""
        for frame, rows in self.frames():
            people = People(
                self.ids[rows],
                self.position_m[rows],
                self.yaw_deg[rows],
                self.yaw_sigma_deg[rows],
                self.pitch_deg[rows],
                self.posture[rows],
                self.trunk_yaw_deg[rows],
                self.speaking[rows],
            )
            yield frame, float(self.time_s[rows.start]), people


def read_tracks(path: Path | str) -> Tracks:
    """Read a tracks CSV or a truth.csv. Its rows may come in any order, and there may be none."""
    lines, cells = read_columns(Path(path), COLUMNS, _PARSERS)
    people, targets = _spelt_alike(cells.pop("person"), cells.pop("target"))
    frame, names = np.array(cells.pop("frame"), int), sorted(set(people))
    ranks = np.array(list(map({name: rank for rank, name in enumerate(names)}.get, people)), int)
    firsts = dict.fromkeys(ranks[np.lexsort((ranks, frame))].tolist())
    ids = np.argsort(list(firsts))[ranks] + 1

    order = np.lexsort((ids, frame))
    column, rows = {name: np.array(values, float)[order] for name, values in cells.items()}, order.tolist()
    tracks = Tracks(
        frame=frame[order],
        time_s=column["time_s"],
        ids=ids[order],
        names=tuple(people[row] for row in rows),
        position_m=np.column_stack([column[axis] for axis in "xyz"]),
        yaw_deg=column["yaw_deg"] % 360.0,
        yaw_sigma_deg=column["yaw_sigma_deg"],
        pitch_deg=column["pitch_deg"],
        posture=column["posture"].astype(int),
        trunk_yaw_deg=column["trunk_yaw_deg"] % 360.0,
        target=tuple(targets[row] for row in rows),
        speaking=column["speaking"],
    )
    if fault := _sequence_fault(tracks, np.array(lines, int)[order]):
        raise InputError(f"{path}: {fault}")
    return tracks


def _filled(row: Row, column: str) -> str:
    if not row.cells[column]:
        raise row.error(f"{column} is empty. Fill it in, or remove the row.")
    return row.cells[column]


def _frame(row: Row, column: str) -> int:
    text, frame = _filled(row, column), row.number(column)
    if not (frame.is_integer() and 0 <= frame < MAX_FRAME):
        raise row.error(f"frame is {text}. Number the frames 0, 1, 2 and so on.")
    return int(frame)


def _time_s(row: Row, column: str) -> float:
    text, time_s = _filled(row, column), row.number(column)
    if abs(time_s) > MAX_TIME_S:
        raise row.error(f"time_s is {text}, which is no time. Give it in seconds.")
    return time_s


def _posture(row: Row, column: str) -> int:
    if not (text := row.cells[column]):
        return UNKNOWN_POSTURE
    if text.lower() not in POSTURES:
        raise row.error(f"posture is {text!r}. Write {' or '.join(POSTURES)}; unknown is empty.")
    return POSTURES.index(text.lower())


def _speaking(row: Row, column: str) -> float:
    text = row.cells[column]
    chance = YES_OR_NO[text.lower()] if text.lower() in YES_OR_NO else row.number(column)
    if chance < 0 or chance > 1:
        raise row.error(f"speaking is {text}. Write 1, 0 or a chance between them; unknown is empty.")
    return chance


_PARSERS: dict[str, Callable[[Row, str], object]] = {
    "frame": _frame,
    "time_s": _time_s,
    "person": _filled,
    **dict.fromkeys("xyz", partial(Row.number, limit=MAX_COORDINATE_M)),
    "yaw_deg": Row.number,
    "yaw_sigma_deg": partial(Row.number, limit=360),
    "pitch_deg": partial(Row.number, limit=90),
    "trunk_yaw_deg": Row.number,
    "speaking": _speaking,
    "posture": _posture,
    "target": lambda row, column: row.cells[column],
}


def _spelt_alike(people: Sequence[str], targets: Sequence[str]) -> tuple[list[str], list[str]]:
    """A person's name may differ in letter case, and in whether its accents are split off, as on macOS."""
    composed = partial(unicodedata.normalize, "NFC")
    first: dict[str, str] = {}
    names = {name: first.setdefault(composed(name).casefold(), name) for name in dict.fromkeys(people)}
    known = {composed(name): name for name in first.values()}
    labels = {target: known.get(composed(target), target) for target in set(targets)}
    return [names[name] for name in people], [labels[target] for target in targets]


def _sequence_fault(tracks: Tracks, lines: Ints) -> str | None:
    """What only shows between rows."""
    frame, time_s = tracks.frame, tracks.time_s
    same_frame, step_s = np.diff(frame) == 0, np.diff(time_s)
    for row in np.flatnonzero(same_frame & (np.diff(tracks.ids) == 0)) + 1:
        return (
            f"line {lines[row]}: {tracks.names[row]!r} is already in frame {frame[row]}, "
            f"on line {lines[row - 1]}. Remove one of the two rows."
        )
    for row in np.flatnonzero(same_frame & (step_s != 0)) + 1:
        return (
            f"line {lines[row]}: frame {frame[row]} is at {time_s[row]} s here, but at {time_s[row - 1]} s "
            f"on line {lines[row - 1]}. Give all rows of a frame the same time_s."
        )
    for row in np.flatnonzero(step_s < 0) + 1:
        return (
            f"line {lines[row]}: frame {frame[row]} is at {time_s[row]} s, before frame {frame[row - 1]} "
            f"on line {lines[row - 1]}. Make time_s rise with the frame."
        )
    for row in np.flatnonzero(frame[MAX_FRAME_ROWS:] == frame[:-MAX_FRAME_ROWS]) + MAX_FRAME_ROWS:
        return (
            f"line {lines[row]}: frame {frame[row]} has more than {MAX_FRAME_ROWS} people. Use a file a room."
        )
    return None
