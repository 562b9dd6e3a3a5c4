"""Models of whole sounds, fitted to measured clips and cross-validated on them."""

from collections import Counter, defaultdict
from dataclasses import replace
from statistics import median, median_low
from typing import cast

import numpy as np

from timbrel.dsp.bands import TOP_HZ
from timbrel.errors import DataError
from timbrel.events import BACKGROUND
from timbrel.features.pieces import first_piece
from timbrel.features.recipe import Recipe
from timbrel.model.judge import ClassifierName
from timbrel.model.listener import Ears
from timbrel.model.model import Model
from timbrel.model.summary import Kind, Summary
from timbrel.training.casting import STRANGERS
from timbrel.training.clips import Clip, Piece
from timbrel.training.fitting import NOTHING, Fitted, Fitter, Lessons, Plan
from timbrel.training.strangers import stranger

WHOLE = Plan(
    folds=5,
    clean_weight=3,
    shrinkage=(0.15, 0.65),
    most_points=6000,
    familiar_share=0.945,
    leeway=3,
)
# The tree has to be better by this many standard errors before it is worth its size.
TREE_MARGIN = 1.0


def _with_strangers(lessons: Lessons, recipe: Recipe) -> Lessons:
    """A lone label has no rivals to be told from, so synthetic noises stand in for them."""
    rate, numbers = 2 * TOP_HZ, np.arange(STRANGERS)
    sounds = (
        first_piece(stranger(number, rate), rate, recipe.top_hz) for number in range(STRANGERS)
    )
    return Lessons(
        np.vstack((lessons.points, *map(recipe.point, sounds))),
        np.append(lessons.codes, np.full(STRANGERS, NOTHING)),
        np.append(lessons.groups, lessons.groups.max() + 1 + numbers),
        np.append(lessons.clean, np.zeros(STRANGERS, bool)),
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
        plain = recipe.families == ("classic",)
        if len(self.labels) == 1 and not plain:
            lessons = _with_strangers(lessons, recipe)
        self._fitter = Fitter(lessons, len(self.labels), replace(WHOLE, plain=plain))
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
        pieces: dict[str, list[Piece]] = defaultdict(list)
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
