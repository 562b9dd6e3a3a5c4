"""Fitting one window's classifier: the labels against the background, and against their tails."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from timbrel.classifiers.calibration import fit_inverse_temperature, margins
from timbrel.classifiers.scorer import ClassifierName, Distances
from timbrel.detection.candidates import Candidates, Window
from timbrel.detection.scores import WindowScorer
from timbrel.training.background import Sample
from timbrel.training.fitting import Fitter, LabelledPoints, Plan, cluster

FOLDS = 3
PLANS = {
    "onset": Plan(shrinkage=(0.03, 0.1), most_points=1500),
    "sliding": Plan(shrinkage=(0.15, 0.5), most_points=1500),
}
# The weights of the shipped background and of the user's own, against the labels' together.
BACKGROUND_WEIGHT, OWN_BACKGROUND_WEIGHT = 0.5, 0.25
POINTS_A_CLUSTER, MOST_CLUSTERS = 30, 16
# A label's threshold is the mean margin of the background's closest candidates: so many a minute.
CLOSEST_A_MINUTE = 4
# A sliding window's threshold is high only where the background resembles the label, and is
# then shrunk to this share.
THRESHOLD_SHARE = {"onset": 1.0, "sliding": 0.3}
# The score of a label's clearest candidates is this quantile of its held-out ones.
CLEAR_QUANTILE = 0.7
# A score of 1 is this share of the way from the background's usual margin to the threshold.
UNIT_SHARE = 0.5


@dataclass
class Rows:
    """Candidates from simulated streams."""

    candidates: Candidates
    codes: np.ndarray
    """A label's number, or -1 for the user's own background."""
    groups: np.ndarray
    folds: np.ndarray


class FittedWindow(NamedTuple):
    final: WindowScorer
    trials: list[WindowScorer]
    """For each fold, the one that has not seen it."""
    levels_db: np.ndarray
    """Each label's mean level in this window."""
    clear_scores: np.ndarray


def fit_window(
    window: Window, rows: Rows, shipped: Sample, labels: int, classifier: ClassifierName
) -> FittedWindow:
    fitter = Fitter(_labelled(rows, shipped, labels), labels, PLANS[window.sort])
    # A tree is slow to ask, and part of the background places the threshold nearly as well.
    asked = np.flatnonzero(shipped.minutes < (6 if classifier == "kdtree" else np.inf))
    points, minutes = shipped.candidates.points[: len(asked)], shipped.minutes[asked]
    theirs = np.sort(margins(fitter.held_out(classifier, points, minutes % FOLDS)), axis=0)
    threshold = theirs[-CLOSEST_A_MINUTE * (minutes[-1] + 1) :].mean(axis=0)
    unit = np.maximum(UNIT_SHARE * (threshold - theirs[len(theirs) // 2]), 0.05)

    own = np.flatnonzero(rows.codes >= 0)
    codes = rows.codes[own]
    held = fitter.held_out(classifier, rows.candidates.points[own], rows.folds[own])

    def typical(values: np.ndarray, quantile: float = 0.5) -> np.ndarray:
        """For each label, over its own candidates."""
        mine = (values[codes == code, code] for code in range(labels))
        return np.array([np.quantile(v, quantile) if len(v) else 0 for v in mine], np.float32)

    final = WindowScorer(
        *(window, fitter.scorer(classifier), _inverse_temperature(held, codes, labels)),
        threshold=np.minimum(threshold, THRESHOLD_SHARE[window.sort] * threshold).astype(
            np.float32
        ),
        unit=unit.astype(np.float32),
        typical_novelty=typical(np.log1p(held.learned)),
        typical_remoteness=typical(np.log(held.overall + 0.1)),
        rise_db=np.zeros(labels, np.float32),
    )
    trials = [replace(final, scorer=fitter.scorer(classifier, fold)) for fold in range(FOLDS)]
    sums = np.bincount(codes, rows.candidates.level_db[own], labels)
    levels_db = sums / np.bincount(codes, minlength=labels).clip(1)
    return FittedWindow(final, trials, levels_db, typical(final.scores(held).score, CLEAR_QUANTILE))


def _labelled(rows: Rows, shipped: Sample, labels: int) -> LabelledPoints:
    codes, other, count = rows.codes.copy(), rows.codes < 0, len(shipped.minutes)
    sizes = np.bincount(codes + 1, minlength=labels + 1).clip(1)
    weights = np.where(other, OWN_BACKGROUND_WEIGHT, 1 / labels) / sizes[codes + 1]
    if other.any():
        clusters = int(np.clip(other.sum() // POINTS_A_CLUSTER, 1, MOST_CLUSTERS))
        codes[other] = cluster(rows.candidates.points[other], clusters)
        codes[other] += labels + shipped.clusters.max() + 1
    return LabelledPoints(
        points=np.concatenate((rows.candidates.points, shipped.candidates.points)),
        codes=np.append(codes, labels + shipped.clusters),
        weights=np.append(count * weights, np.full(count, BACKGROUND_WEIGHT)),
        groups=np.append(rows.groups, np.zeros(count, int)),
        folds=np.append(rows.folds, shipped.minutes % FOLDS),
        clean=np.zeros(len(codes) + count, bool),
    )


def _inverse_temperature(held: Distances, codes: np.ndarray, labels: int) -> float:
    if labels == 1 or not len(codes):
        return 1.0
    right, weights = np.arange(labels) == codes[:, None], 1 / np.bincount(codes)[codes]
    return fit_inverse_temperature(held.learned[:, :labels], right, weights, doubt=0.01)
