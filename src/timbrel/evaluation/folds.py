"""Dividing examples into folds so that no test clip has a twin among the training clips."""

import hashlib
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
    return _hold_out(_deal(groups, [example.label for example in examples]), recordings)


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


def _deal(groups: Sequence[Hashable], labels: list[str]) -> list[int]:
    """Gives each group, largest first, to the fold that has least of its labels."""
    members: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for group, label in zip(groups, labels, strict=True):
        members[group][label] += 1
    totals = Counter(labels)
    names = list(members)
    shuffled = [names[i] for i in np.random.default_rng(0).permutation(len(names))]
    dealt: list[Counter[str]] = [Counter() for _ in range(FOLDS)]
    fold_of = {}
    for group in sorted(shuffled, key=lambda group: -members[group].total()):
        counts = members[group]
        crowding = [
            (sum(n * fold[label] / totals[label] ** 2 for label, n in counts.items()), fold.total())
            for fold in dealt
        ]
        fold_of[group] = crowding.index(min(crowding))
        dealt[fold_of[group]].update(counts)
    return [fold_of[group] for group in groups]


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
