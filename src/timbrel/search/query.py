"""What a search is for, what it is not for, and what has been filed already."""

import os
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from timbrel.audio.examples import Example, examples_of
from timbrel.audio.files import seconds_in
from timbrel.audio.folders import composed, find_audio, has_audio_extension, list_folder
from timbrel.audio.naming import cut_from
from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import BACKGROUND, Match
from timbrel.search.moments import overlap

# The newest of them are used: they are the answers to the latest search.
MOST_WANTED, MOST_UNWANTED = 60, 150
# Longer files beside the query are recordings, and not examples of something else.
LONGEST_EXAMPLE_S = 60


@dataclass
class Query:
    label: str
    wanted: list[Example]
    unwanted: list[Example] = field(default_factory=list)
    filed: list[Example] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._files = {example.path.resolve() for example in self.filed if example.start is None}
        self._spans: dict[object, list[Match]] = defaultdict(list)
        """By the real path of a marked recording, or by the stem of one that was cut from."""
        for example in self.filed:
            if example.start is not None and example.end is not None:
                self._spans[example.path.resolve()].append(Match("", example.start, example.end, 0))
            elif origin := cut_from(composed(example.path.name)):
                stem, start = origin
                self._spans[stem].append(Match("", start, start + seconds_in(example.path), 0))

    def holds_file(self, path: str) -> bool:
        return Path(path).resolve() in self._files

    def holds(self, match: Match) -> bool:
        keys = Path(match.path).resolve(), composed(Path(match.path).stem)
        return any(overlap(match, span) for key in keys for span in self._spans.get(key, ()))


def read_query(path: Path, searched: Sequence[str], channel: int | None) -> Query:
    if not path.is_dir():
        examples = [Example(path, path.stem, channel=channel)]
        return Query(path.stem, examples, filed=examples)
    folder = Path(os.path.abspath(path))  # noqa: PTH100
    label = composed(folder.name).strip()
    filed = examples_of(find_audio([path]), label, channel)
    if not any(example.label == label for example in filed):
        raise DataError(f"There is no example of {label} in {path}.")
    places = [Path(one).resolve() for one in searched]
    with suppress(OSError), warnings.catch_warnings(action="ignore", category=TimbrelWarning):
        for name in sorted(list_folder(folder.parent)[1] - {folder.name}):
            other = folder.parent / name
            if not any(place.is_relative_to(other.resolve()) for place in places):
                filed += _examples_beside(other, channel)
    return query_of(label, filed)


def query_of(label: str, filed: list[Example]) -> Query:
    """For one label of a training folder."""
    newest = sorted(filed, key=_modified_ns, reverse=True)
    wanted = [example for example in newest if example.label == label][:MOST_WANTED]
    others = [
        example for example in newest if example.label != label and label not in example.together
    ]
    others.sort(key=lambda example: example.label != BACKGROUND)
    return Query(label, wanted, others[:MOST_UNWANTED], filed)


def _modified_ns(example: Example) -> int:
    return example.path.stat().st_mtime_ns if example.path.exists() else 0


def _examples_beside(folder: Path, channel: int | None) -> list[Example]:
    """Its subfolders are not entered, since the query may lie in a home folder."""
    with suppress(OSError, DataError):
        paths = [folder / name for name in list_folder(folder)[0] if has_audio_extension(name)]
        label = (
            BACKGROUND if folder.name.casefold() == BACKGROUND else composed(folder.name).strip()
        )
        short = (p for p in paths if label == BACKGROUND or seconds_in(p) < LONGEST_EXAMPLE_S)
        return examples_of(short, label, channel)
    return []
