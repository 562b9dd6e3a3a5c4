"""Label files: Audacity's, Raven's selection tables, and rows of a time and a label."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from timbrel.audio.folders import composed
from timbrel.audio.text_tables import as_number, read_lines, split_cells
from timbrel.errors import DataError

OTHER = "other"
UNSCORED = "?"

# Notes hold dates and counts, so after a mere space only a fraction passes for a time.
_BEGINS_WITH_TWO_TIMES = re.compile(
    rb'(?:^|[\r\n])\W*\d(?:[-+\d.,:eE]*"?(?:[\t;] *|,")|\d*[.,]\d+,? +)"?[\d.,]*\d'
    rb'[-+\d.,:eE]*(?:["\s;]|$)|(?:^|[\r\n])\W*[\d.]+,[\d.]+,'
)
_BEGINS_WITH_A_TIME = re.compile(rb'\W*\d+(?:[.,:]\d+\b|"?[\t;])')
_HAS_A_TIME = re.compile(r"\W*\d[\d.,:]*\W*(\d|$)|.*[\t;]\W*\d+[.,]?\d*\W*[\t;]|\W*\d+:\d")
GLANCE_BYTES = 2048  # Room for a title and a header above the first label.
# A header's names, as small letters alone, and the likeliest first.
COLUMNS = {
    "start": ("begintimes", "start", "starts", "starttime", "starttimes", "onset", "time"),
    "end": ("endtimes", "end", "ends", "endtime", "stop", "offset"),
    "label": (
        *("annotation", "label", "commonname", "species", "class", "calltype", "type"),
        *("tags", "tag", "name", "sound"),
    ),
    "file": ("beginfile", "beginpath", "path", "file", "filename"),
    "place": ("fileoffsets",),
    "number": ("selection",),
}


class Span(NamedTuple):
    """A labelled stretch of a recording, in seconds. A point label ends where it starts."""

    start: float
    end: float
    label: str


def holds_labels(path: Path) -> bool:
    """Whether a text file is a label file, even a faulty or an empty one, and not notes."""
    with path.open("rb") as file:
        # Without its zero bytes UTF-16 is recognised too, and later refused by name.
        beginning = file.read(GLANCE_BYTES).replace(b"\0", b"")
    lines = [line for line in beginning.splitlines() if re.search(rb"\w", line)]
    timed = [line for line in lines if _BEGINS_WITH_A_TIME.match(line)]
    return bool(
        not lines
        or _BEGINS_WITH_TWO_TIMES.search(beginning)
        or _header(lines[0].decode(errors="ignore"))
        or (
            len(timed) >= len(lines) - 1 and (timed[1:] or re.search(rb"[\t;,]\S", b"".join(timed)))
        )
    )


def read_labels(path: str | os.PathLike[str], recording: Path | None = None) -> list[Span]:
    """A file's labels in order of time, "other" and "?" among them.

    Of a table that covers several recordings, those of `recording`.
    """
    rows = list(_rows(Path(path)))
    if recording and len({name for name, _ in rows}) > 1:
        own = composed(recording.name).casefold()
        rows = [(name, span) for name, span in rows if composed(name).casefold() == own]
    return sorted(span for _, span in rows)


def recordings_named_in(path: Path) -> set[str]:
    """By the file column of a table, if it has one."""
    try:
        return {name for name, _ in _rows(path) if name}
    except DataError:
        return set()


def _rows(path: Path) -> Iterator[tuple[str, Span]]:
    """Each label, after the name of its recording if the table gives that."""
    header, seen = None, set[object]()
    for number, line in enumerate(read_lines(path), 1):
        bare = line.strip().strip('\t;," \x1a')
        # Audacity puts a label's frequency range on a line that starts with a backslash.
        if not bare or bare.startswith(("\\", "# ")):
            continue
        if not seen and not header and (header := _header(line)):
            continue
        cells = _by_header(line, *header) if header else {}
        span = _selection(cells) if header else _parse(line.strip())
        if span and not 0 <= span.start <= span.end:
            raise DataError(
                f"{path}, line {number}: a label cannot run from {span.start:g} to {span.end:g} s."
            )
        if not span and (
            seen or header or _HAS_A_TIME.match(bare) or "duration" in bare.casefold()
        ):
            raise DataError(
                f"{path}, line {number}: expected a start and an end in seconds and then a "
                f"label, with tabs between them, but found {line[:80]!r}."
            )
        # Raven has a row for each view of a selection.
        if span and (key := (cells.get("number", number), span)) not in seen:
            seen.add(key)
            yield PureWindowsPath(cells.get("file", "")).name, span


def _header(line: str) -> tuple[str, dict[str, int]] | None:
    """A header's delimiter, and the places of its columns."""
    for delimiter in "\t;,":
        names = ["".join(filter(str.isalpha, c.casefold())) for c in split_cells(line, delimiter)]
        places = {
            column: names.index(name)
            for column, choices in COLUMNS.items()
            for name in reversed(choices)
            if name in names
        }
        if "start" in places and ("end" in places or len(names) == len(places) > 1):
            # A column that the user added has no unit after it, and is none of Raven's own.
            added = [
                place
                for place, cell in enumerate(split_cells(line, delimiter))
                if place not in places.values()
                and cell
                and not re.search(r"\)$|^View|^Channel|^(Begin|End) ", cell)
            ]
            return delimiter, ({"label": added[0]} if added else {}) | places
    return None


def _by_header(line: str, delimiter: str, places: dict[str, int]) -> dict[str, str]:
    cells = split_cells(line, delimiter)
    return {column: cells[place] for column, place in places.items() if place < len(cells)}


def _selection(cells: dict[str, str]) -> Span | None:
    start = as_number(cells.get("start", ""))
    end = as_number(cells["end"]) if cells.get("end") else start
    if start is None or end is None:
        return None
    # In a table of several files, Begin Time runs on through them all.
    if (place := as_number(cells.get("place", ""))) is not None:
        start, end = place, round(place + end - start, 6)
    return _span(start, end, cells.get("label", ""))


def _parse(line: str) -> Span | None:
    rows = [(split_cells(line.lstrip(each), each), each) for each in "\t;, "]
    for cells, delimiter in rows:
        start, end = (as_number(cell) for cell in [*cells, "", ""][:2])
        words = [cell for cell in cells[2:] if cell]
        if start is not None and end is not None and (len(words) < 2 or delimiter == " "):
            return _span(start, end, " ".join(words))
    for cells, delimiter in rows:
        start, words = as_number([*cells, ""][0]), [cell for cell in cells[1:] if cell]
        is_named = all(as_number(word) is None and "\t" not in word for word in words[:1])
        if (
            start is not None
            and is_named
            and (len(words) < 2 or (delimiter == " " and "." in cells[0]))
        ):
            return _span(start, start, " ".join(words))
    return None


def _span(start: float, end: float, label: str) -> Span:
    label = composed(label)
    return Span(start, end, OTHER if label.casefold() == OTHER else label)
