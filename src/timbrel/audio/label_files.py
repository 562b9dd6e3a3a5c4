"""Finding the label file that is meant for a recording, however it was named."""

import os
import re
import warnings
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from timbrel.audio.annotations import holds_labels, recordings_named_in
from timbrel.audio.folders import composed, has_audio_extension
from timbrel.errors import DataError, TimbrelWarning

# What editors, spreadsheets, Raven and BirdNET put after the recording's name.
_ENDING = re.compile(
    r"([._ -](labels?|annotations?|(table\.\d+\.)?selections|(birdnet\.)?selection\.table))?"
    r"(\.(txt|csv|tsv|lab))+$"
)
_UNREADABLE = re.compile(r"\.(xlsx?|ods|numbers|docx|rtf|textgrid|eaf|svl|jams)$")


class _Listing(NamedTuple):
    """A folder's files, under the plain names of the recordings that they may be for."""

    tables: dict[str, list[str]]
    unreadable: dict[str, list[str]]
    recordings: set[str]
    """Their names, with and without the extension, as they are spelt."""


def _plain(name: str) -> str:
    return composed(name).casefold()


class LabelFiles:
    """For one search. It lists each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, _Listing] = {}

    def of(self, recording: Path) -> Path | None:
        folder, own = recording.parent, {recording.stem, recording.name}
        listing = self._listings.get(folder) or self._listings.setdefault(folder, _list(folder))
        keys = {_plain(name) for name in own}
        names = {name for key in keys for name in listing.tables.get(key, ())} - {recording.name}
        exact = {name for name in names if Path(name).stem in own}
        names = exact | {name for name in names if Path(name).stem not in listing.recordings}
        tables = [folder / name for name in sorted(names) if holds_labels(folder / name)]
        usual = [t for t in tables if t.name in exact and t.suffix.lower() == ".txt"]
        if len(tables) > 1 and not usual:
            raise DataError(
                f"{tables[0]} and {tables[1].name} both hold labels for {recording.name}. "
                "Keep one of them."
            )
        chosen = next(iter(usual or tables), None)
        for table in tables:
            if table != chosen:
                _warn(f"Passing over {table}: {recording.name} has its labels in {chosen}.")
        for name in (n for key in keys for n in listing.unreadable.get(key, ()) if not chosen):
            _warn(
                f"Passing over {folder / name}. If it holds labels for {recording.name}, "
                "save it as text: a start, an end and a label on each line."
            )
        return chosen


def _list(folder: Path) -> _Listing:
    listing = _Listing(defaultdict(list), defaultdict(list), set())
    with suppress(OSError), os.scandir(folder) as entries:
        for name in (e.name for e in entries if e.is_file() and not e.name.startswith("._")):
            plain = _plain(name)
            if has_audio_extension(name):
                listing.recordings.update((name, Path(name).stem))
            elif ending := _ENDING.search(plain):
                named = map(_plain, recordings_named_in(folder / name)) if ending[1] else ()
                whole = re.sub(r"(\.(txt|csv|tsv|lab))+$", "", plain)
                for key in {plain[: ending.start()], whole, *named}:
                    listing.tables[key].append(name)
            elif ending := _UNREADABLE.search(plain):
                listing.unreadable[plain[: ending.start()]].append(name)
    return listing


def _warn(message: str) -> None:
    warnings.warn(message, TimbrelWarning, stacklevel=3)
