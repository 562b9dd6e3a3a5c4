"""Figures for whole clips, from each clip's true label and the result that a model gave it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from timbrel.audio.examples import Example
from timbrel.errors import DataError
from timbrel.events import UNKNOWN, Result

Z_95 = 1.959964
SUSPECT_CONFIDENCE = 0.5  # A clip is suspect when another label is more likely right than not.


class Answer(NamedTuple):
    example: Example
    result: Result


@dataclass(frozen=True)
class LabelScore:
    clips: int
    precision: float | None
    """Of the clips given this label as `nearest`, the share that have it."""
    recall: float | None
    """Of the clips that have this label, the share given it as `nearest`."""
    unknown: float | None


@dataclass(frozen=True)
class Suspect:
    """A clip that sounds more like another label than like its own."""

    path: str
    start: float | None
    label: str
    nearest: str
    confidence: float


@dataclass(frozen=True)
class ClipScore:
    """Shares run from 0 to 1. All but `unknown` and `untaught_labelled` count `nearest`."""

    clips: int
    accuracy: float
    interval: tuple[float, float]
    """The 95 % Wilson interval of the accuracy."""
    unknown: float
    labels: dict[str, LabelScore]
    confusion: list[list[int]]
    """A row for each true label and a column for each `nearest`, in the order of `labels`."""
    silent: int
    """Clips with no `nearest`. They count as wrong, and are not in `confusion`."""
    untaught: int
    """Clips of background, or of labels that the model was not taught."""
    untaught_labelled: int
    suspects: list[Suspect]
    folds: int | None = None
    untested: int = 0
    """Clips that could not be read, or that cross-validation could only train on."""
    classifiers: dict[str, float] = field(default_factory=dict)
    """The accuracy of each classifier on the same folds."""


def share(count: float, total: float) -> float | None:
    return count / total if total else None


def wilson_interval(right: int, total: int) -> tuple[float, float]:
    middle = (right + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(right * (total - right) / total + Z_95**2 / 4) / (total + Z_95**2)
    return max(0.0, middle - half), min(1.0, middle + half)


def score_clips(answers: Sequence[Answer], labels: Sequence[str]) -> ClipScore:
    """`labels` are the taught ones. Clips of any other label should be called unknown."""
    taught = [answer for answer in answers if answer.example.label in labels]
    if not taught:
        raise DataError("There is no readable clip of a taught label to score.")
    untaught = [result for example, result in answers if example.label not in labels]
    pairs = Counter((example.label, result.nearest) for example, result in taught)
    clips = Counter(example.label for example, _ in taught)
    given = Counter(result.nearest for _, result in taught)
    unknown = Counter(example.label for example, result in taught if result.label == UNKNOWN)
    right = sum(pairs[label, label] for label in labels)
    suspects = [
        Suspect(str(example.path), example.start, example.label, result.label, result.confidence)
        for example, result in taught
        if result.label not in (UNKNOWN, example.label) and result.confidence > SUSPECT_CONFIDENCE
    ]
    return ClipScore(
        clips=len(taught),
        accuracy=right / len(taught),
        interval=wilson_interval(right, len(taught)),
        unknown=unknown.total() / len(taught),
        labels={
            label: LabelScore(
                clips[label],
                precision=share(pairs[label, label], given[label]),
                recall=share(pairs[label, label], clips[label]),
                unknown=share(unknown[label], clips[label]),
            )
            for label in labels
        },
        confusion=[[pairs[true, nearest] for nearest in labels] for true in labels],
        silent=given[None],
        untaught=len(untaught),
        untaught_labelled=sum(result.label != UNKNOWN for result in untaught),
        suspects=sorted(suspects, key=lambda suspect: -suspect.confidence),
    )
