"""The labelled examples in a training folder."""

import os
import warnings
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from timbrel.audio.annotations import OTHER, UNSCORED, label_file_for, read_labels
from timbrel.audio.folders import as_label, find_audio, is_audio, list_folder
from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import BACKGROUND

POINT_LABEL_S = 1.0  # A point label marks an onset; few hits or words last longer than this.


@dataclass(frozen=True, slots=True)
class Example:
    """One labelled sound: a whole file, or the part between two times in seconds."""

    path: Path
    label: str
    start: float | None = None
    end: float | None = None
    at_onset: bool = field(default=False, compare=False)
    """Only the start was marked, so `end` is the latest that the sound can end."""


def find_examples(folder: str | os.PathLike[str]) -> list[Example]:
    """The examples in a folder of label folders and annotated recordings, in a fixed order."""
    folder = Path(folder)
    if folder.is_file() and (examples := _examples_in(folder, None)):
        return examples
    try:
        names, subfolders = list_folder(folder)
    except NotADirectoryError as error:
        raise DataError(f"{folder} is one file, with no labels. {_layout(Path('DIR'))}") from error
    except OSError as error:
        raise DataError(f"Cannot open the folder {folder}: {error.strerror}.") from error

    examples, loose = [], []
    for name in names:
        path = folder / name
        if name in subfolders:
            examples += _examples_under(path)
        elif is_audio(str(path)):
            found = _examples_in(path, None)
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
        "or put an Audacity label file beside a recording (take.txt for take.wav)."
    )


def _examples_under(subfolder: Path) -> list[Example]:
    if subfolder.parent.resolve().is_relative_to(subfolder.resolve()):
        _warn(f"Passing over {subfolder}: it is a link back to a folder that it is in.")
        return []
    paths = list(find_audio([subfolder]))
    if not paths:
        _warn(f"The folder {subfolder} holds no audio, so it is not a label.")
        return []
    label = _label(subfolder.name, f"The folder {subfolder}")
    return [example for path in paths for example in _examples_in(path, label)]


def _examples_in(path: Path, folder_label: str | None) -> list[Example]:
    """One example for each of a recording's annotations, or else the whole under its folder."""
    label_file = label_file_for(path)
    spans = read_labels(label_file) if label_file else []
    if not spans:
        return [Example(path, folder_label)] if folder_label else []
    starts = [span.start for span in spans]
    examples = []
    for start, end, name in spans:
        if name == UNSCORED:
            continue
        place = f"{label_file}, at {start:g} s"
        label = BACKGROUND if name == OTHER else _label(name, place) if name else folder_label
        if not label:
            _warn(f"{place}: passing over a label with no text.")
            continue
        if at_onset := end == start:
            following = bisect_right(starts, start)
            end = min([start + POINT_LABEL_S, *starts[following : following + 1]])
        examples.append(Example(path, label, start, end, at_onset))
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
