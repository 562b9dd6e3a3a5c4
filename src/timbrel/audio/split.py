"""Tables that say which fold or group each file belongs to."""

import csv
import os
import posixpath
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from timbrel.audio.examples import Example
from timbrel.audio.folders import composed
from timbrel.audio.text_tables import as_number, read_lines, split_cells
from timbrel.errors import DataError, TimbrelWarning

PATH_COLUMNS = ("path", "filepath", "file", "filename")
Column = Literal["fold", "group"]
SPLIT_COLUMNS: tuple[Column, ...] = ("fold", "group")
HEADER_LINES = 30  # Titles and notes may stand above the header.
_NO_VALUE = re.compile(r"nan|n/a|#n/a|#.*[!?]")  # What failed formulas leave in a cell.


class Split(NamedTuple):
    """A table's column, with one value for each example: None where the table gives none."""

    column: Column
    values: list[str | None]


class _Row(NamedTuple):
    line: int
    path: str
    value: str


def read_split(table_path: str | os.PathLike[str], examples: Sequence[Example]) -> Split:
    """Reads the `fold` column, or failing that the `group` column, for these examples.

    A row's path is relative to the table, or is any ending of an example's path.
    """
    table = Path(table_path)
    column, rows = _read_rows(table)
    files = {example.path for example in examples}
    by_ending = defaultdict(list)
    for file in sorted(files):
        for ending in _endings(_plain(file.absolute())):
            by_ending[ending.casefold()].append(file)

    chosen: dict[Path, _Row] = {}
    strays = []
    for row in rows:
        matches = _files_named(row.path, table.absolute().parent, by_ending)
        if len(matches) > 1:
            raise DataError(
                f"{table}, line {row.line}: {row.path} could be {matches[0]} or {matches[1]}. "
                "Give its folder too."
            )
        if not matches:
            strays.append(row)
        elif (first := chosen.setdefault(matches[0], row)).value != row.value:
            raise DataError(
                f"{table}: lines {first.line} and {row.line} put {row.path} in different {column}s."
            )
    if not chosen:
        raise DataError(f"No path in {table}, such as {rows[0].path}, is among the examples.")
    if strays:
        warnings.warn(
            f"{table}: {len(strays)} of its rows name no example, such as {strays[0].path} "
            f"on line {strays[0].line}.",
            TimbrelWarning,
            stacklevel=2,
        )
    return Split(column, [chosen[e.path].value if e.path in chosen else None for e in examples])


def _plain(path: str | Path) -> str:
    return posixpath.normpath(composed(str(path)).replace("\\", "/"))


def _endings(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[first:]) for first in range(len(parts)))


def _files_named(path: str, table_folder: Path, by_ending: dict[str, list[Path]]) -> list[Path]:
    plain = _plain(path)
    # The table may have been written on another computer, so leading folders may differ,
    # but a file of the same name in another label's folder is another file.
    shortened = [ending for ending in _endings(plain) if "/" in ending]
    for ending in (_plain(table_folder / plain), plain, *shortened):
        if matches := by_ending.get(ending.casefold()):
            same_case = [file for file in matches if _plain(file.absolute()).endswith(ending)]
            return same_case or matches
    return []


def _read_rows(table: Path) -> tuple[Column, list[_Row]]:
    lines = read_lines(table)
    header_line, delimiter, header = _find_header(table, lines)
    reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True)
    records = []
    try:
        for cells in reader:
            line = header_line + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise DataError(
                    f"{table}, line {line} has more cells than the header. "
                    f"Put quotes around a value that holds {delimiter!r}."
                )
            records.append((line, dict(zip(header, map(str.strip, cells), strict=False))))
    except csv.Error as error:
        raise DataError(f"{table}, line {header_line + reader.line_num}: {error}.") from error
    path_column = next(name for name in PATH_COLUMNS if name in header)
    for column in SPLIT_COLUMNS:
        rows = [
            _Row(line, record[path_column], _canonical(record[column]))
            for line, record in records
            if record.get(path_column) and record.get(column)
        ]
        for row in rows:
            if _NO_VALUE.fullmatch(row.value):
                raise DataError(f"{table}, line {row.line}: {row.value} is not a {column}.")
        if rows:
            return column, rows
    raise DataError(f"{table} has no row with both a path and a fold or a group.")


def _find_header(table: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        for delimiter in ",;\t|":
            cells = split_cells(line, delimiter)
            names = ["".join(filter(str.isalnum, cell.casefold())) for cell in cells]
            if set(names) & set(PATH_COLUMNS) and set(names) & set(SPLIT_COLUMNS):
                return number, delimiter, names
    raise DataError(
        f"{table} needs a header row with a column called path, and one called fold or group. "
        f"It begins with {lines[0][:80]!r}."
    )


def _canonical(value: str) -> str:
    """One spelling for 1, 1.0 and 1,0, and for Anna and anna."""
    number = as_number(value)
    if value.isascii() and value.isdigit():
        return value.lstrip("0") or "0"
    if number is not None and number.is_integer():
        return str(int(number))
    return composed(value).casefold()
