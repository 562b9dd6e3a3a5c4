"""Audacity label files: a start, an end and a label on each line."""

import os
import re
from pathlib import Path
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
_HAS_A_TIME = re.compile(r"\W*\d[\d.,:]*\W*(\d|$)|.*[\t;]\W*\d+[.,]?\d*\W*[\t;]")
GLANCE_BYTES = 2048  # Room for a title and a header above the first label.


class Span(NamedTuple):
    """A labelled stretch of a recording, in seconds. A point label ends where it starts."""

    start: float
    end: float
    label: str


def label_file_for(audio_path: str | os.PathLike[str]) -> Path | None:
    """The label file beside a recording: take.txt or take.wav.txt, unless it is just notes."""
    stem = os.path.splitext(audio_path)[0]  # noqa: PTH122
    for name in (f"{stem}.txt", f"{stem}.TXT", f"{audio_path}.txt"):
        if os.path.isfile(name) and name != os.fspath(audio_path):  # noqa: PTH113
            with Path(name).open("rb") as file:
                # Without its zero bytes UTF-16 is recognised too, and later refused by name.
                beginning = file.read(GLANCE_BYTES).replace(b"\0", b"")
            if _BEGINS_WITH_TWO_TIMES.search(beginning) or not re.search(rb"\w", beginning):
                return Path(name)
    return None


def read_labels(path: str | os.PathLike[str]) -> list[Span]:
    """A file's labels in order of time, "other" and "?" among them."""
    spans: list[Span] = []
    for number, line in enumerate(read_lines(Path(path)), 1):
        bare = line.strip().strip('\t;," \x1a')
        # Audacity puts a label's frequency range on a line that starts with a backslash.
        if not bare or bare.startswith(("\\", "# ")):
            continue
        span = _parse(line.strip())
        if span and 0 <= span.start <= span.end:
            spans.append(span)
        elif span:
            raise DataError(
                f"{path}, line {number}: a label cannot run from {span.start:g} to {span.end:g} s."
            )
        elif spans or _HAS_A_TIME.match(bare) or "duration" in bare.casefold():
            raise DataError(
                f"{path}, line {number}: expected a start and an end in seconds and then a "
                f"label, with tabs between them, but found {line[:80]!r}."
            )
    return sorted(spans)


def _parse(line: str) -> Span | None:
    for delimiter in "\t;, ":
        cells = split_cells(line.lstrip(delimiter), delimiter)
        if len(cells) < 2:
            continue
        start, end = as_number(cells[0]), as_number(cells[1])
        words = [cell for cell in cells[2:] if cell]
        if start is not None and end is not None and (len(words) < 2 or delimiter == " "):
            label = composed(" ".join(words))
            return Span(start, end, OTHER if label.casefold() == OTHER else label)
    return None
