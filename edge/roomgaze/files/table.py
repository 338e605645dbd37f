"""CSV tables as people and spreadsheets save them."""

import csv
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from roomgaze.core.errors import InputError

DELIMITERS = ",;\t"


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
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(path, file, columns)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a CSV file.") from None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f'{path}: this is not CSV text in UTF-8. Save it as "CSV UTF-8".') from None


def _rows(path: Path, lines: Iterator[str], columns: Sequence[str]) -> Iterator[Row]:
    header_line, delimiter, header = _find_header(path, lines, columns)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    needed = 1 + max(map(header.index, columns))
    for line, cells in enumerate(reader, header_line + 1):
        cells = [cell.strip() for cell in cells]
        row = Row(path, line, dict(zip(header, cells, strict=False)))
        if header_line + reader.line_num != line:
            raise row.error("a quotation mark is not closed on this line. Close or remove it.")
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if len(cells) < needed or any(cells[len(header) :]):
            raise row.error(
                f"{len(cells)} cells under {len(header)} column names. "
                "Give each column one cell; with decimal commas, separate cells by semicolons."
            )
        yield row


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
