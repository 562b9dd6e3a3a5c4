"""Models of whole sounds, fitted to measured clips and cross-validated on them."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from timbrel.classifiers.calibration import (
    Calibration,
    fit_inverse_temperature,
    margins,
    raw_novelty,
)
from timbrel.classifiers.scorer import ClassifierName, Scorer
from timbrel.errors import DataError
from timbrel.evaluation.folds import FOLDS, deal_recordings
from timbrel.events import BACKGROUND
from timbrel.features.recipe import Recipe
from timbrel.model.model import Model
from timbrel.model.summary import Summary
from timbrel.model.tagger import Tagger
from timbrel.training.characters import characters_of
from timbrel.training.dataset import Clip
from timbrel.training.fitting import Fitter, LabelledPoints, Plan, cluster, thinned

PLAN = Plan(shrinkage=(0.15, 0.65), most_points=6000, leeway=3)
BACKGROUND_CODE = -1
# An untouched example counts as much as this many augmented copies.
CLEAN_WEIGHT = 3
# A label with no more files than this was recorded in takes, and learns each hit in them too.
FEW_TAKES = 5
# Background is many different sounds, so it is split into classes of about this many points.
POINTS_A_CLUSTER = 25
MOST_CLUSTERS = 12
# Of held-out examples, the share that is familiar. The most novel would be called unknown.
FAMILIAR_SHARE = 0.945
# A lone label has only its limit to keep near relations out, so it gives up more of its copies.
LONE_FAMILIAR_SHARE = 0.75
# Copies of one clip differ less than two clips do, so both limits are eased by this much.
LONE_CLIP_NOVELTY, LONE_CLIP_MARGIN = 0.7, 1.5
# The background gives way to a label until this share of its held-out points beats it.
OVER_BACKGROUND_SHARE = 0.98
# The tree has to be better by this many standard errors before it is worth its size.
TREE_MARGIN = 1.0


class Fitted(NamedTuple):
    scorer: Scorer
    calibration: Calibration
    answers: dict[int, int]
    """The cross-validated label of each clip that could be held out, by number."""


def _clustered(data: LabelledPoints, labels: int) -> LabelledPoints:
    """Splits the background into classes. Large classes weigh more, but not in proportion."""
    codes = data.codes.copy()
    if (background := codes == BACKGROUND_CODE).any():
        count = int(np.clip(background.sum() // POINTS_A_CLUSTER, 1, MOST_CLUSTERS))
        codes[background] = labels + cluster(data.points[background], count)
    weights = np.where(data.clean, CLEAN_WEIGHT, 1.0)
    totals = np.bincount(codes, weights)
    return replace(data, codes=codes, weights=weights / np.sqrt(totals[codes] / totals.max()))


def _with_background(
    data: LabelledPoints, points: np.ndarray, minutes: np.ndarray
) -> LabelledPoints:
    ones, groups = np.ones(len(points), int), data.groups.max() + 1 + np.arange(len(points))
    more = LabelledPoints(points, BACKGROUND_CODE * ones, ones, groups, minutes % FOLDS, ones < 0)
    return LabelledPoints.join([data, more])


class TaggerFitter:
    """A set of measured clips, from which a model can be fitted for each classifier."""

    def __init__(
        self,
        clips: list[Clip],
        recipe: Recipe,
        copies: int,
        background: tuple[np.ndarray, np.ndarray],
    ) -> None:
        self.clips, self.recipe = clips, recipe
        self.labels = tuple(sorted({clip.example.label for clip in clips} - {BACKGROUND}))
        if not self.labels:
            raise DataError("There is nothing to teach: every example is silent or background.")
        code_of = {label: code for code, label in enumerate(self.labels)}
        self.codes = [code_of.get(clip.example.label, BACKGROUND_CODE) for clip in clips]
        data, labels = self._points(copies), len(self.labels)
        plain = recipe.families == ("classic",)
        self._against_background: tuple[Scorer | None, tuple[float, ...]] = None, ()
        if labels == 1 and not plain:
            data = _with_background(data, *background)
        elif not plain:
            self._against_background = self._fit_background(data, background)
        self._fitter = Fitter(_clustered(data, labels), labels, replace(PLAN, plain=plain))
        self._fit = cache(self._fit_once)

    def model(self, classifier: str) -> Model:
        compared, scored = (
            {},
            len(self.labels) > 1 and not {*range(len(self.labels))} <= self._unproven,
        )
        if classifier == "auto":
            classifier = "centroid"
            if scored:
                centroid, tree = (self._right(name) for name in ("centroid", "kdtree"))
                compared = {"centroid": float(centroid.mean()), "kdtree": float(tree.mean())}
                if tree.sum() - centroid.sum() > TREE_MARGIN * np.sqrt((tree != centroid).sum()):
                    classifier = "kdtree"
        scorer, calibration, answers = self._fit(classifier)
        confusion = np.zeros((len(self.labels),) * 2, int)
        for number, code in answers.items():
            confusion[self.codes[number], code] += 1
        accuracy = float(np.trace(confusion) / confusion.sum()) if scored else None
        clips = dict(Counter(clip.example.label for clip in self.clips))
        summary = Summary(clips, *characters_of(self.clips), accuracy, confusion.tolist(), compared)
        held_out = [(self.clips[n].example, self.labels[code]) for n, code in answers.items()]
        tagger = Tagger(scorer, calibration, *self._against_background)
        return Model(self.labels, self.recipe, tagger, None, summary, held_out)

    def _points(self, copies: int) -> LabelledPoints:
        prints = [clip.fingerprint for clip in self.clips]
        recordings = [clip.recording for clip in self.clips]
        folds, self._unproven = deal_recordings(recordings, prints, self.codes, FOLDS)
        few = {code for code, count in Counter(self.codes).items() if count <= FEW_TAKES}
        blocks = [
            (number, points)
            for number, clip in enumerate(self.clips)
            for piece in clip.pieces
            for points in (
                np.vstack((piece.points[: copies + 1], *piece.shortened)),
                *(piece.hits if self.codes[number] in few else ()),
            )
        ]
        block_of = np.arange(len(blocks)).repeat([len(points) for _, points in blocks])
        self._clip_of = np.concatenate([[number] * len(points) for number, points in blocks])
        codes, dealt = np.array(self.codes)[self._clip_of], np.array(folds)[self._clip_of]
        # Of a label with one clip, only its pieces or else their copies can be held out.
        self._has_lone_clip = False
        for own in (codes == code for code in self._unproven):
            if len(set(dealt[own])) == 1:
                in_one = len(set(block_of[own])) < 3
                dealt[own] = (np.arange(len(codes)) if in_one else block_of)[own] % FOLDS
                self._has_lone_clip |= bool(in_one and codes[own][0] != BACKGROUND_CODE)
        numbers: dict[bytes, int] = {}
        return LabelledPoints(
            points=np.concatenate([points for _, points in blocks]),
            codes=codes,
            weights=np.ones(len(codes)),
            groups=np.array([numbers.setdefault(one, len(numbers)) for one in prints])[
                self._clip_of
            ],
            folds=dealt,
            clean=np.concatenate([np.arange(len(points)) == 0 for _, points in blocks]),
        )

    def _fit_background(
        self, data: LabelledPoints, background: tuple[np.ndarray, np.ndarray]
    ) -> tuple[Scorer, tuple[float, ...]]:
        """Apart from the labels' own space, which is left to tell one label from another."""
        labels = len(self.labels)
        own = data[thinned(np.flatnonzero(data.codes >= 0), data.codes, PLAN.most_points // 3)]
        both = _clustered(_with_background(own, *background), labels)
        fitter = Fitter(replace(both, folds=both.folds % 2), labels, replace(PLAN, leeway=0))
        held_out = margins(fitter.held_out("centroid", own.points, own.folds % 2))
        least = (
            np.quantile(held_out[own.codes == c, c], 1 - OVER_BACKGROUND_SHARE)
            for c in range(labels)
        )
        leeway = LONE_CLIP_MARGIN * self._has_lone_clip
        return fitter.scorer("centroid"), tuple(min(float(margin), 0) - leeway for margin in least)

    def _fit_once(self, name: str) -> Fitted:
        classifier, data, labels = cast(ClassifierName, name), self._fitter.data, len(self.labels)
        # Every clean clip needs its answer; of the rest, a sample calibrates as well as all.
        every = -(-len(data.codes) // PLAN.most_points)
        rows = np.flatnonzero(data.clean | (np.arange(len(data.codes)) % every == 0))
        held = data[rows]
        distances = self._fitter.held_out(classifier, held.points, held.folds)
        classes, codes = np.arange(self._fitter.classes), held.codes[:, None]
        calibration = Calibration(
            fit_inverse_temperature(
                distances.learned,
                right=(classes == codes) | ((classes >= labels) & (codes >= labels)),
                weights=np.where(held.clean, CLEAN_WEIGHT**2, 1.0),
                doubt=0.5 / (len(np.unique(held.groups)) + 2),
            ),
            *self._familiar_range(raw_novelty(distances), held),
        )
        chances = np.zeros((len(self.clips), labels))
        clean_chances = calibration.verdicts(distances).probabilities[held.clean]
        np.add.at(chances, self._clip_of[rows[held.clean]], clean_chances)
        answers = {
            number: code
            for number, code in enumerate(chances.argmax(axis=1).tolist())
            if self.codes[number] not in (BACKGROUND_CODE, *self._unproven)
        }
        return Fitted(self._fitter.scorer(classifier), calibration, answers)

    def _familiar_range(self, novelty: np.ndarray, held: LabelledPoints) -> tuple[float, float]:
        taught = held.codes < len(self.labels)
        own, clean = novelty[taught], novelty[taught & held.clean]
        typical = float(np.median(own))
        share = FAMILIAR_SHARE if len(self.labels) > 1 else LONE_FAMILIAR_SHARE
        limit = float(
            max(np.quantile(own, share), np.quantile(clean, FAMILIAR_SHARE), typical + 0.3)
        )
        return typical, limit + LONE_CLIP_NOVELTY * self._has_lone_clip

    def _right(self, classifier: str) -> np.ndarray:
        answers = self._fit(classifier).answers
        return np.array([self.codes[number] == code for number, code in answers.items()])
