"""The labelled examples in a training folder."""

import math
import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from timbrel.audio.annotations import OTHER, UNSCORED, Span, read_labels
from timbrel.audio.folders import as_label, composed, find_audio, is_audio, list_folder
from timbrel.audio.label_files import LabelFiles
from timbrel.audio.predictions import Predictions
from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import BACKGROUND

ONE_STROKE_S = 0.035  # Marks this close are of drums that were struck together.
POINT_LABEL_S = 1.0  # A point label marks an onset; few hits or words last longer than this.

Noting = Callable[[], AbstractContextManager]


@dataclass(frozen=True, slots=True)
class Example:
    """One labelled sound: a whole file, or the part between two times in seconds."""

    path: Path
    label: str
    start: float | None = None
    end: float | None = None
    at_onset: bool = field(default=False, compare=False)
    """Only the start was marked, so `end` is the latest that the sound can end."""
    together: frozenset[str] = frozenset()
    """Other labels that are marked at the same moment."""
    channel: int | None = None
    """The one to use, from 1. Otherwise they are mixed."""


def find_examples(
    folder: str | os.PathLike[str], channel: int | None = None, faults: list[str] | None = None
) -> list[Example]:
    """The examples in a folder of label folders and annotated recordings, in a fixed order.

    Given a list for `faults`, a faulty folder or label file is noted there, and the rest are found.
    """
    return [
        replace(example, channel=channel)
        for example in _find(Path(folder), partial(_noting, faults))
    ]


def examples_of(paths: Iterable[Path], label: str, channel: int | None = None) -> list[Example]:
    """Of recordings that lie in one label's folder."""
    label_files = LabelFiles()
    found = (each for path in paths for each in _examples_in(path, label_files.of(path), label))
    return [replace(example, channel=channel) for example in found]


def _examples_in(path: Path, label_file: Path | None, label: str) -> list[Example]:
    is_marked = label_file and read_labels(label_file, path)
    return _marked(path, label_file, label) if is_marked else [Example(path, label)]


@contextmanager
def _noting(faults: list[str] | None) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        if faults is None:
            raise
        faults.append(str(error))


def _find(folder: Path, noting: Noting) -> list[Example]:
    label_files = LabelFiles()
    if folder.is_file() and (examples := _marked(folder, label_files.of(folder), None)):
        return examples
    try:
        names, subfolders = list_folder(folder)
    except NotADirectoryError as error:
        raise DataError(f"{folder} is one file, with no labels. {_layout(Path('DIR'))}") from error
    except OSError as error:
        raise DataError(f"Cannot open the folder {folder}: {error.strerror}.") from error

    examples, loose, predictions = [], [], Predictions(folder)
    for name in names:
        path = folder / name
        with noting():
            if name in subfolders:
                examples += _examples_under(path, label_files, predictions, subfolders, noting)
            elif is_audio(str(path)):
                found = _marked(path, label_files.of(path), None)
                examples += found
                loose += [] if found else [name]
    if not examples:
        problem = "has audio but no subfolder with audio" if loose else "holds no labelled audio"
        raise DataError(f"{folder} {problem}. {_layout(folder)}")
    if loose:
        _warn(
            f"Passing over audio that is in no label's subfolder of {folder}: "
            f"{', '.join(loose[:5])}{f' and {len(loose) - 5} more' if len(loose) > 5 else ''}."
        )
    _mention_lookalikes({example.label for example in examples})
    return sorted(examples, key=lambda example: example.label)


def _layout(folder: Path) -> str:
    return (
        "Put the files of each label in a subfolder of that name:\n"
        f"  {folder / 'clap' / '1.wav'}\n  {folder / 'whistle' / '1.wav'}\n"
        "or put a label file beside a recording (take.txt for take.wav)."
    )


def _examples_under(
    subfolder: Path,
    label_files: LabelFiles,
    predictions: Predictions,
    siblings: set[str],
    noting: Noting,
) -> list[Example]:
    if subfolder.parent.resolve().is_relative_to(subfolder.resolve()):
        _warn(f"Passing over {subfolder}: it is a link back to a folder that it is in.")
        return []
    paths = list(find_audio([subfolder]))
    if not paths:
        _warn(f"The folder {subfolder} holds no audio, so it is not a label.")
        return []
    label = _label(subfolder.name, f"The folder {subfolder}")
    records, examples, guessed = (predictions, Predictions(subfolder)), [], False
    for path in paths:
        with noting():
            label_file = label_files.of(path)
            if label_file and any(record.origin(label_file) for record in records):
                guessed, label_file = True, None
            examples += _examples_in(path, label_file, label)
    if guessed:
        _warn(
            f"Passing over the label files that `timbrel tag` wrote in {subfolder}. "
            f"Until they are corrected, their recordings are examples of {label}."
        )
    _mention_contradictions(examples, label, {composed(name).strip() for name in siblings})
    return examples


def _mention_contradictions(examples: list[Example], label: str, folders: set[str]) -> None:
    """A folder of marked sessions is no label. But it may be one whose marks are wrong."""
    agreeing = {example.path for example in examples if example.label == label}
    others = [e for e in examples if e.path not in agreeing and e.label != BACKGROUND]
    if others and (agreeing or any(example.label in folders for example in others)):
        recordings = len({example.path for example in others})
        _warn(
            f"Marks overrule the folder {label} for {recordings} of its recordings: those of "
            f"{others[0].path} say {others[0].label}."
            + f" No example of {label} is left, so it is not taught." * (not agreeing)
            + " If the folder is right, remove those label files."
        )


def _marked(path: Path, label_file: Path | None, folder_label: str | None) -> list[Example]:
    """One example for each of a recording's marks."""
    spans = read_labels(label_file, path) if label_file else []
    strokes: dict[float, list[Span]] = {}
    for span in spans:
        start = next(reversed(strokes), -math.inf)
        strokes.setdefault(start if span.start < start + ONE_STROKE_S else span.start, []).append(
            span
        )
    examples = []
    for start, following in pairwise([*strokes, math.inf]):
        named = {}
        for span in strokes[start]:
            place, name = f"{label_file}, at {span.start:g} s", span.label
            label = BACKGROUND if name == OTHER else _label(name, place) if name else folder_label
            if not label:
                _warn(f"{place}: passing over a label with no text.")
            elif label != UNSCORED:
                named[label] = span
        for label, span in named.items():
            at_onset = span.end == span.start
            end = min(start + POINT_LABEL_S, following) if at_onset else span.end
            together = frozenset(named.keys() - {label, BACKGROUND})
            if label != BACKGROUND or not together:
                examples.append(Example(path, label, start, end, at_onset, together))
    return examples


def _label(name: str, place: str) -> str:
    try:
        return as_label(name) or name
    except DataError as error:
        raise DataError(f"{place}: {error}") from error


def _mention_lookalikes(labels: set[str]) -> None:
    # They are not merged: the chords Am and AM are different sounds.
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[label.casefold()].append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            _warn(f"{' and '.join(alike)} differ only in letter case, and are separate labels.")


def _warn(message: str) -> None:
    warnings.warn(message, TimbrelWarning, stacklevel=3)
