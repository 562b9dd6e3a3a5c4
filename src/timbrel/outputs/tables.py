"""The layouts of results as text. Each record is one line, so that rows can be written at once."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from timbrel.audio.files import seconds_in
from timbrel.outputs.records import Record
from timbrel.outputs.text import printable

MAX_TEXT_WIDTH = 60  # One very long name should not push every row off the screen.
NUMBER_WIDTH = 9  # Holds the seconds of a day, to the millisecond.
_FORMULA = re.compile(r"\s*[=+\-@]")
_NEEDS_QUOTES = re.compile('[",;]')


class Layout:
    """Turns records into lines, and knows those lines again when a run is resumed."""

    header = ""
    rows = 0
    """How many records have been laid out."""

    def line(self, record: Record) -> str:
        """The text for one record, with its newline, or nothing if it has no place here."""
        raise NotImplementedError

    def whole(self, records: Iterable[Record]) -> bytes:
        return (self.header + "".join(map(self.line, records))).encode()

    def is_about(self, line: str, path: str) -> bool:
        """Whether a line that was written earlier belongs to this file."""
        return False

    def is_error(self, line: str) -> bool:
        """Whether a line that was written earlier reports a file that could not be read."""
        return False


class JsonLines(Layout):
    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns

    def line(self, record: Record) -> str:
        shown = record if "error" in record else {name: record[name] for name in self._columns}
        return json.dumps(shown) + "\n"

    def is_about(self, line: str, path: str) -> bool:
        return line.startswith(f'{{"path": {json.dumps(path)},')

    def is_error(self, line: str) -> bool:
        return ', "error": "' in line


class Csv(Layout):
    """`marked` starts with a byte-order mark, without which Excel garbles accents."""

    def __init__(self, columns: Sequence[str], *, marked: bool = False) -> None:
        self._columns = [*columns, "error"]
        self.header = "\ufeff" * marked + ",".join(map(self._cell, self._columns)) + "\n"

    @staticmethod
    def _cell(value: object) -> str:
        if not isinstance(value, str):
            return "" if value is None else str(value)
        text = _spreadsheet_text(value)
        # Semicolons are quoted too: spreadsheets in many countries split cells at them.
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    def line(self, record: Record) -> str:
        return ",".join([self._cell(record.get(name)) for name in self._columns]) + "\n"

    def is_about(self, line: str, path: str) -> bool:
        return line.startswith(self._cell(path) + ",")

    def is_error(self, line: str) -> bool:
        return not line.endswith(",\n")


class Table(Layout):
    """Aligned columns. `texts` gives all that each text column may hold; the rest are numbers."""

    def __init__(self, columns: Sequence[str], texts: Mapping[str, Iterable[str]]) -> None:
        self._texts = set(texts)
        self._widths = {name: max(len(name), NUMBER_WIDTH) for name in columns}
        for name in self._texts.intersection(columns):
            widest = max(_screen_width(printable(text)) for text in (name, *texts[name]))
            self._widths[name] = min(widest, MAX_TEXT_WIDTH)
        self.header = self._row({name: name for name in columns})

    def _cell(self, name: str, value: object) -> str:
        if isinstance(value, float):
            value = f"{value:.{1 if name == 'level_db' else 3}f}"
        text = "-" if value is None else printable(str(value))
        padding = " " * (self._widths[name] - _screen_width(text))
        return text + padding if name in self._texts else padding + text

    def _row(self, record: Record) -> str:
        return "  ".join([self._cell(name, record[name]) for name in self._widths]).rstrip() + "\n"

    def line(self, record: Record) -> str:
        if "error" in record:
            return f"{self._cell('path', record['path'])}  (not read)\n"
        return self._row(record)

    def is_about(self, line: str, path: str) -> bool:
        return line.startswith(self._cell("path", path) + "  ")

    def is_error(self, line: str) -> bool:
        return line.endswith("  (not read)\n")


class AudacityLabels(Layout):
    """The label track of one recording."""

    extension = ".txt"

    def line(self, record: Record) -> str:
        if "error" in record:
            return ""
        return f"{record['start']:.6f}\t{record['end']:.6f}\t{printable(record['label'])}\n"


class RavenSelections(Layout):
    """A Raven selection table. Each selection covers all frequencies."""

    extension = ".selections.txt"
    header = (
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
        "Begin Path\tFile Offset (s)\tAnnotation\tConfidence\n"
    )

    def __init__(self, files: Sequence[str] = ()) -> None:
        self._files, self._latest, self._begins_s = iter(files), "", {"": 0.0}

    def _begin_s(self, path: str) -> float:
        """Raven opens several files end to end, and counts its times through them all."""
        while path not in self._begins_s and (following := next(self._files, None)):
            begins_s = self._begins_s[self._latest] + (
                seconds_in(self._latest) if self._latest else 0
            )
            self._begins_s.setdefault(following, begins_s)
            self._latest = following
        return self._begins_s.get(path, 0)

    def line(self, record: Record) -> str:
        if "error" in record:
            return ""
        self.rows += 1
        start, end = (f"{self._begin_s(record['path']) + record[n]:.6f}" for n in ("start", "end"))
        place = (self.rows, "Spectrogram 1", 1, start, end, 0.0, record["rate"] / 2)
        offset = f"{record['start']:.6f}"
        about = (self._path(record["path"]), offset, _spreadsheet_text(record["label"]))
        return "\t".join(map(str, (*place, *about, record["confidence"]))) + "\n"

    @staticmethod
    def _path(path: str) -> str:
        return printable(str(Path(path).absolute()))

    def is_about(self, line: str, path: str) -> bool:
        return f"\t{self._path(path)}\t" in line


TRACKS: dict[str, type[AudacityLabels | RavenSelections]] = {
    "audacity": AudacityLabels,
    "raven": RavenSelections,
}


def choose_layout(
    format: str, columns: Sequence[str], texts: Mapping[str, Sequence[str]], *, saved: bool
) -> Layout:
    """The layout for a format's name. `saved` means that it goes to a file, not down a pipe."""
    if format in TRACKS:
        return RavenSelections(texts["path"]) if format == "raven" else AudacityLabels()
    if format == "csv":
        plain = all(text.isascii() for column in texts.values() for text in column)
        return Csv(columns, marked=saved and not plain)
    return JsonLines(columns) if format == "jsonl" else Table(columns, texts)


def _spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" * bool(_FORMULA.match(text)) + printable(text)


def _screen_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
