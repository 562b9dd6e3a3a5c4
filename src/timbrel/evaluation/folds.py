"""Dividing examples into folds so that no test clip has a twin among the training clips."""

import hashlib
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

from timbrel.audio.examples import Example
from timbrel.audio.files import AudioFile
from timbrel.audio.split import Split
from timbrel.errors import AudioError, TimbrelWarning

FOLDS = 5  # Each model sees four fifths of the examples, and so is nearly as good as the final one.


class Fold(NamedTuple):
    """Indices of examples."""

    train: list[int]
    test: list[int]


def make_folds(
    examples: Sequence[Example], split: Split | None, progress: Callable[[str, int, int], None]
) -> list[Fold]:
    """Every example is in the test part of one fold, unless the split gives it no fold."""
    paths = list(dict.fromkeys(example.path for example in examples))
    digests = {}
    for done, path in enumerate(paths):
        progress("Looking for copies", done, len(paths))
        digests[path] = _audio_digest(path)
    recordings = [digests[example.path] for example in examples]
    if split and split.column == "fold":
        return _hold_out(split.values, recordings)
    groups = _join(recordings, split.values) if split else recordings
    return _hold_out(deal(groups, [example.label for example in examples]), recordings)


def _audio_digest(path: Path) -> str:
    """Of the samples, so that a WAV and its FLAC copy are known for the same recording."""
    digest = hashlib.sha256()
    # Training reads the file again, and reports whatever is wrong with it.
    try:
        with warnings.catch_warnings(action="ignore"), AudioFile(path) as audio:
            for block in audio.blocks():
                digest.update(block.tobytes())
    except AudioError:
        return str(path)
    return digest.hexdigest()


def _join(recordings: list[str], groups: Sequence[str | None]) -> list[Hashable]:
    """Merges the groups that share a recording."""
    parents: dict[Hashable, Hashable] = {}

    def root(node: Hashable) -> Hashable:
        while parents.setdefault(node, node) != node:
            node = parents[node]
        return node

    for recording, group in zip(recordings, groups, strict=True):
        if group is not None:
            parents[root(recording)] = root(("group", group))
    return [root(recording) for recording in recordings]


def deal(groups: Sequence[Hashable], labels: Sequence[Hashable], folds: int = FOLDS) -> list[int]:
    """The fold of each item. Groups go whole, the largest first, where their labels have room.

    Neighbours by name are often takes from one session, so they are dealt in runs.
    """
    members: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for group, label in zip(groups, labels, strict=True):
        members[group][label] += 1
    totals = Counter(labels)
    dealt: list[Counter[Hashable]] = [Counter() for _ in range(folds)]
    fold_of = {}
    for group in sorted(members, key=lambda group: -members[group].total()):
        counts = members[group]
        crowding = [
            (
                sum(
                    max((fold[name] + n) / totals[name] - 1 / folds, 0)
                    for name, n in counts.items()
                ),
                not any(fold[name] for name in counts),
                fold.total(),
            )
            for fold in dealt
        ]
        fold_of[group] = crowding.index(min(crowding))
        dealt[fold_of[group]].update(counts)
    return [fold_of[group] for group in groups]


def deal_recordings(
    recordings: Sequence[Hashable], parts: Sequence[Hashable], labels: Sequence[int], folds: int
) -> tuple[list[int], set[int]]:
    """The fold of each item, and the labels that have one recording, and so cannot be scored.

    Such a label is dealt by the parts of its recording, which is good enough to calibrate on.
    """
    counts = Counter(label for label, _ in set(zip(labels, recordings, strict=True)))
    unproven = {label for label, count in counts.items() if count == 1}
    items = zip(recordings, parts, labels, strict=True)
    groups = [(label, part) if label in unproven else whole for whole, part, label in items]
    return deal(groups, labels, folds), unproven


def _hold_out(fold_names: Sequence[Hashable | None], recordings: list[str]) -> list[Fold]:
    folds, withheld = [], set()
    for name in dict.fromkeys(name for name in fold_names if name is not None):
        test = [i for i, other in enumerate(fold_names) if other == name]
        tested = {recordings[i] for i in test}
        twins = {i for i, recording in enumerate(recordings) if recording in tested}
        folds.append(Fold([i for i in range(len(recordings)) if i not in twins], test))
        withheld |= twins.difference(test)
    if withheld:
        warnings.warn(
            f"The split puts the same audio in more than one fold ({len(withheld)} clips). "
            "No clip is tested by a model that has heard its copy.",
            TimbrelWarning,
            stacklevel=2,
        )
    return folds
