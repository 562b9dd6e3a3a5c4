"""From labelled examples to a model."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import median, median_low
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from timbrel.analysis.bands import TOP_HZ
from timbrel.analysis.families import Recipe
from timbrel.analysis.segments import FRAME_SECONDS, PAUSE_FRAMES
from timbrel.audio.examples import Example, find_examples
from timbrel.audio.files import AudioFile
from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import BACKGROUND
from timbrel.model.judge import ClassifierName
from timbrel.model.listener import Ears
from timbrel.model.model import Model
from timbrel.model.summary import Kind, Summary
from timbrel.training.clips import Clip, measure_clip
from timbrel.training.ears import train_ears
from timbrel.training.fitting import NOTHING, Fitted, Fitter, Lessons, Plan
from timbrel.training.workers import Progress, spread

CLASSIFIERS = ("auto", "centroid", "kdtree", "linear")
# Augmented copies in all, shared among the clips: small sets need more of each.
COPIES = 1200
FEWEST_COPIES, MOST_COPIES = 3, 8
# Resamplers and converters roll off the top twentieth of the band.
USABLE_BAND = 0.95
# The tree has to be better by this many standard errors before it is worth its size.
TREE_MARGIN = 1.0
PARALLEL_FROM_CLIPS = 30
WHOLE = Plan(
    folds=5, clean_weight=3, shrinkage=(0.15, 0.65), most_points=6000, familiar_share=0.945
)


def train(
    examples: str | os.PathLike[str] | Sequence[Example],
    *,
    features: str = "full",
    classifier: str = "auto",
    progress: Progress | None = None,
) -> Model:
    """Trains on a folder with a subfolder for each label.

    `progress` is called with the stage's name, the steps done and the steps in all.
    """
    progress = progress or _ignore
    examples = (
        find_examples(examples) if isinstance(examples, str | os.PathLike) else list(examples)
    )
    with threadpool_limits(1):
        recipe, rate = _recipe(examples, features, [classifier])
        clips = _usable(_measure(examples, recipe, _copies(len(examples)), progress))
        progress("Fitting", 0, 1)
        course = Course(clips, recipe, _copies(len(examples)))
        model = course.model(classifier)
        if features == "classic":
            return _listening_with_own_judge(model)
        kinds = list(model.summary.kinds.values())
        parallel = len(clips) >= PARALLEL_FROM_CLIPS
        ears, delays, accuracy = train_ears(
            clips, course.groups, course.codes, kinds, recipe, rate, progress, parallel=parallel
        )
    delay_ms = dict(zip(model.labels, delays, strict=True))
    return replace(
        model, ears=ears, summary=replace(model.summary, delay_ms=delay_ms, live_accuracy=accuracy)
    )


def train_many(
    examples: Sequence[Example],
    folds: Sequence[Sequence[int]],
    *,
    features: str = "full",
    classifiers: Sequence[str] = ("auto",),
    progress: Progress | None = None,
) -> Iterator[dict[str, Model]]:
    """For each list of indices, a model for each classifier. They tag, but cannot listen."""
    recipe, _ = _recipe(examples, features, classifiers)
    used = sorted({index for fold in folds for index in fold})
    copies = _copies(min(map(len, folds)))
    with threadpool_limits(1):
        measured = _measure(
            [examples[index] for index in used], recipe, copies, progress or _ignore
        )
    _usable(measured)
    clips = dict(zip(used, measured, strict=True))
    for fold in folds:
        with threadpool_limits(1):
            course = Course([clips[i] for i in fold if clips[i].pieces], recipe, _copies(len(fold)))
            models = {name: course.model(name) for name in classifiers}
        yield models


def _ignore(stage: str, done: int, total: int) -> None:
    pass


def _copies(clips: int) -> int:
    return min(max(round(COPIES / max(clips, 1)), FEWEST_COPIES), MOST_COPIES)


def _recipe(
    examples: Sequence[Example], features: str, classifiers: Sequence[str]
) -> tuple[Recipe, int]:
    """Hears only the band that every label has, so that a sample rate cannot give a label away."""
    if unknown := set(classifiers) - set(CLASSIFIERS):
        raise DataError(
            f"classifier must be one of {', '.join(CLASSIFIERS)}, not {unknown.pop()!r}."
        )
    if all(example.label == BACKGROUND for example in examples):
        raise DataError(f"There is nothing to teach: add a label besides {BACKGROUND}.")
    paths = defaultdict(list)
    for example in examples:
        paths[example.label].append(example.path)
    lowest = []
    for label, own in paths.items():
        rates = []
        for path in own[:: len(own) // 50 + 1]:
            with AudioFile(path) as file:
                rates.append(file.rate)
        # One stray file does not narrow the band; a quarter of a label's files do.
        lowest += [sorted(rates)[len(rates) // 4]] * (label != BACKGROUND)
    rate = min(*lowest, 48_000)
    return Recipe.named(features, float(min(TOP_HZ, USABLE_BAND * rate / 2))), rate


def _measure(
    examples: Sequence[Example], recipe: Recipe, copies: int, progress: Progress
) -> list[Clip]:
    work = partial(measure_clip, recipe=recipe, copies=copies)
    return spread(
        work, examples, "Measuring", progress, parallel=len(examples) >= PARALLEL_FROM_CLIPS
    )


def _name(example: Example) -> str:
    return str(example.path) + ("" if example.start is None else f" at {example.start:g} s")


def _usable(clips: list[Clip]) -> list[Clip]:
    """Names the silent clips, which are left out, and audio that has two labels."""
    first_seen: dict[bytes, Example] = {}
    for clip in clips:
        example = clip.example
        if not clip.pieces:
            if example.label != BACKGROUND:
                warnings.warn(
                    f"{_name(example)} is silent, so it is left out.", TimbrelWarning, stacklevel=3
                )
        elif (twin := first_seen.setdefault(clip.fingerprint, example)).label != example.label:
            message = (
                f"The same audio has two labels: {_name(twin)} and {_name(example)}. Remove one."
            )
            warnings.warn(message, TimbrelWarning, stacklevel=3)
    usable = [clip for clip in clips if clip.pieces]
    audible = {clip.example.label for clip in usable} | {BACKGROUND}
    if audible == {BACKGROUND}:
        raise DataError("Every example is silent. Check the microphone, and record them again.")
    for label in sorted({clip.example.label for clip in clips} - audible):
        warnings.warn(
            f"All examples of {label} are silent, so it is not taught.",
            TimbrelWarning,
            stacklevel=3,
        )
    return usable


def _listening_with_own_judge(model: Model) -> Model:
    """Three axes cannot be told from a glance, so a classic model names a sound at its end."""
    summary = model.summary
    windows = model.judge if "lasting" in summary.kinds.values() else None
    pause = PAUSE_FRAMES[0] * FRAME_SECONDS
    delay_ms: dict[str, float | None] = {
        label: 1000 * (min(length, 1) + pause) for label, length in summary.seconds.items()
    }
    return replace(
        model, ears=Ears((), model.judge, windows), summary=replace(summary, delay_ms=delay_ms)
    )


class Course:
    """A set of measured clips, from which models of whole sounds are fitted."""

    def __init__(self, clips: list[Clip], recipe: Recipe, copies: int) -> None:
        self.clips, self.recipe = clips, recipe
        self.labels = tuple(sorted({clip.example.label for clip in clips} - {BACKGROUND}))
        if not self.labels:
            raise DataError("There is nothing to teach: every example is silent or background.")
        code_of = {label: code for code, label in enumerate(self.labels)}
        self.codes = [code_of.get(clip.example.label, NOTHING) for clip in clips]
        numbers: dict[bytes, int] = {}
        self.groups = [numbers.setdefault(clip.fingerprint, len(numbers)) for clip in clips]
        blocks = [
            (number, piece.points[: copies + 1])
            for number, clip in enumerate(clips)
            for piece in clip.pieces
        ]
        self._clip_of = np.concatenate([[number] * len(points) for number, points in blocks])
        lessons = Lessons(
            np.concatenate([points for _, points in blocks]),
            np.array(self.codes)[self._clip_of],
            np.array(self.groups)[self._clip_of],
            np.concatenate([np.arange(len(points)) == 0 for _, points in blocks]),
        )
        self._fitter = Fitter(
            lessons, len(self.labels), replace(WHOLE, plain=recipe.families == ("classic",))
        )
        self._fits: dict[str, Fitted] = {}

    def model(self, classifier: str) -> Model:
        compared = {}
        if classifier == "auto":
            classifier = "centroid"
            if not self._fitter.unproven and len(self.labels) > 1:
                centroid, tree = (self._right(name) for name in ("centroid", "kdtree"))
                compared = {"centroid": float(centroid.mean()), "kdtree": float(tree.mean())}
                if tree.sum() - centroid.sum() > TREE_MARGIN * np.sqrt((tree != centroid).sum()):
                    classifier = "kdtree"
        answers = {} if self._fitter.unproven else self._answers(classifier)
        confusion = np.zeros((len(self.labels),) * 2, int)
        for number, code in answers.items():
            confusion[self.codes[number], code] += 1
        scored = answers and len(self.labels) > 1
        accuracy = float(np.trace(confusion) / confusion.sum()) if scored else None
        clips = dict(Counter(clip.example.label for clip in self.clips))
        summary = Summary(clips, *self._characters(), accuracy, confusion.tolist(), compared)
        held_out = [
            (self.clips[number].example, self.labels[code]) for number, code in answers.items()
        ]
        return Model(
            self.labels,
            self.recipe,
            self._fit(classifier).judge,
            Ears((), None, None),
            summary,
            held_out,
        )

    def _fit(self, classifier: str) -> Fitted:
        if classifier not in self._fits:
            self._fits[classifier] = self._fitter.fit(cast(ClassifierName, classifier))
        return self._fits[classifier]

    def _answers(self, classifier: str) -> dict[int, int]:
        """The cross-validated label of each taught clip, by number."""
        fitted = self._fit(classifier)
        clean = self._fitter.lessons.clean[fitted.rows]
        chances = np.zeros((len(self.clips), len(self.labels)))
        np.add.at(chances, self._clip_of[fitted.rows[clean]], fitted.verdicts.probabilities[clean])
        return {
            number: code
            for number, code in enumerate(chances.argmax(axis=1).tolist())
            if self.codes[number] != NOTHING
        }

    def _right(self, classifier: str) -> np.ndarray:
        return np.array(
            [self.codes[number] == code for number, code in self._answers(classifier).items()]
        )

    def _characters(self) -> tuple[dict[str, Kind], dict[str, float], dict[str, float]]:
        """Each label's commonest kind, and its typical length and level."""
        pieces = defaultdict(list)
        for clip in self.clips:
            pieces[clip.example.label] += clip.pieces
        kinds, seconds, levels = {}, {}, {}
        for label in self.labels:
            votes = Counter(piece.kind for piece in pieces[label])
            kinds[label] = max(
                cast(list[Kind], ["hit", "lasting", "bounded"]), key=votes.__getitem__
            )
            seconds[label] = float(
                median_low(p.seconds for p in pieces[label] if p.kind == kinds[label])
            )
            levels[label] = round(median(piece.level_db for piece in pieces[label]), 1)
        return kinds, seconds, levels
