"""CSV tables as people and spreadsheets save them."""

import csv
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from roomgaze.core.errors import InputError
from roomgaze.core.progress import progress

DELIMITERS = ",;\t"
BATCH_ROWS = 20_000  # held as text at once

_Cells: TypeAlias = tuple[int, list[str], list[str]]  # a row's line, the header, and the row's cells


class Row(NamedTuple):
    """One row of a table, which knows its place for error messages."""

    path: Path
    line: int
    cells: dict[str, str]  # by the column's name in lower case

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}: line {self.line}: {message}")

    def number(self, column: str, limit: float = math.inf) -> float:
        """A cell as a number: NaN if it is empty, or if there is no such column."""
        text = self.cells.get(column, "")
        if not text:
            return math.nan
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text!r}, not a number. Write one; unknown is empty.")
        if abs(value) > limit:
            raise self.error(f"{column} is {text}, beyond ±{limit:g}. Use metres and degrees.")
        return value


def read_rows(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The rows under the header, which must name `columns` and may name others."""
    for line, header, cells in _read(path, columns):
        yield Row(path, line, dict(zip(header, map(str.strip, cells), strict=False)))


def read_columns(
    path: Path, columns: Sequence[str], parsers: Mapping[str, Callable[[Row, str], Any]]
) -> tuple[list[int], dict[str, list[Any]]]:
    """As `read_rows`, for long tables. Returns the rows' lines, and the values of each column in `parsers`.

    A parser gets a row that holds only its own column, and that column's name. It is not asked again about
    a text that it has just seen.
    """
    all_lines, values = list[int](), {name: list[Any]() for name in parsers}
    rows = progress(_read(path, columns), path.name, unit=" rows")
    while batch := list(islice(rows, BATCH_ROWS)):
        lines, headers, cells = zip(*batch, strict=True)
        texts = dict(zip(headers[0], zip_longest(*cells, fillvalue=""), strict=False))
        for name, parse in parsers.items():
            own = texts.get(name) or [""] * len(lines)
            first_lines = dict(zip(reversed(own), reversed(lines), strict=True))
            parsed = {
                text: parse(Row(path, first_lines[text], {name: text.strip()}), name)
                for text in dict.fromkeys(own)
            }
            values[name] += map(parsed.__getitem__, own)
        all_lines += lines
    return all_lines, values


def _read(path: Path, columns: Sequence[str]) -> Iterator[_Cells]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(path, file, columns)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a CSV file.") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f'{path}: this is not CSV text in UTF-8. Save it as "CSV UTF-8".') from None


def _rows(path: Path, lines: Iterator[str], columns: Sequence[str]) -> Iterator[_Cells]:
    header_line, delimiter, header = _find_header(path, lines, columns)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    needed = 1 + max(map(header.index, columns))
    for line, cells in enumerate(reader, header_line + 1):
        if header_line + reader.line_num != line:
            raise Row(path, line, {}).error(
                "a quotation mark is not closed on this line. Close or remove it."
            )
        if len(cells) != len(header) or cells[0].strip().lower() in ("", header[0]):  # few rows need a look
            words = [cell.strip().lower() for cell in cells]
            if not any(words) or words == header:
                continue
            if len(words) < needed or any(words[len(header) :]):
                raise Row(path, line, {}).error(
                    f"{len(cells)} cells under {len(header)} column names. "
                    "Give each column one cell; with decimal commas, separate cells by semicolons."
                )
        yield line, header, cells


def _find_header(path: Path, lines: Iterator[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """Skip any title. Returns the header's line number, the delimiter, and the column names."""
    for line, text in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if len(set(header) & set(columns)) < len(columns) / 2:
                continue
            place = Row(path, line, {})
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise place.error(f'there are two columns "{twice[0]}". Remove one.')
            if missing := [name for name in columns if name not in header]:
                raise place.error(f'no column "{missing[0]}". Add it; unknown cells stay empty.')
            return line, delimiter, header
    raise InputError(f"{path}: no line names the columns. Start the file with: {','.join(columns)}")
