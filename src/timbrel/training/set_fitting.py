"""Fitting one window's classifier of the sets of labels that sound together."""

import numpy as np

from timbrel.classifiers.calibration import fit_inverse_temperature
from timbrel.classifiers.scorer import ClassifierName
from timbrel.detection.candidates import Window
from timbrel.detection.sets import TAIL_DISTANCE, SetScorer
from timbrel.training.fitting import Fitter, LabelledPoints, Plan, cluster
from timbrel.training.mixtures import Mixed

STROKE_PLAN = Plan(shrinkage=(0.1, 0.1), most_points=1500)
SLIDING_PLAN = Plan(shrinkage=(0.4, 0.4), most_points=1500)
# A centroid of fewer points than this is mostly chance.
FEWEST_POINTS = 6
# What is no stroke makes empty sets, which count for less in the covariance.
MOST_OTHERS, MOST_CLUSTERS, EMPTY_WEIGHT = 800, 8, 0.3
# Each further hit makes a set this much less likely, in log odds, unless it was marked so.
COST_A_LABEL = 1.5


def fit_sets(
    window: Window,
    mixed: Mixed,
    others: np.ndarray,
    marked: set[frozenset[int]],
    classifier: ClassifierName,
) -> SetScorer | None:
    """`others` are points of what is no stroke at all. None if there is nothing to tell apart."""
    is_empty = ~mixed.members.any(axis=1)
    members, codes, counts = np.unique(mixed.members[~is_empty], False, True, True, axis=0)
    common = counts >= FEWEST_POINTS
    members, points = members[common], mixed.points[~is_empty][common[codes]]
    codes, weights = (common.cumsum() - 1)[codes[common[codes]]], np.ones(len(points))
    folds = np.arange(len(points)) * 2 // max(len(points), 1)
    for empty in (mixed.points[is_empty], others[:: len(others) // MOST_OTHERS + 1]):
        if clusters := min(len(empty) // (2 * FEWEST_POINTS), MOST_CLUSTERS):
            own = cluster(empty, clusters)
            points, codes = np.concatenate((points, empty)), np.append(codes, len(members) + own)
            weights = np.append(weights, np.full(len(own), EMPTY_WEIGHT))
            folds = np.append(folds, np.arange(len(own)) % 2)
            members = np.pad(members, ((0, own.max() + 1), (0, 0)))
    if len(members) < 2 or not members.any():
        return None
    data = LabelledPoints(points, codes, weights, groups=0 * codes, folds=folds, clean=codes < 0)
    fitter = Fitter(data, len(members), SLIDING_PLAN if window.sort == "sliding" else STROKE_PLAN)
    held = fitter.held_out(classifier, points, folds).learned / TAIL_DISTANCE
    right = codes[:, None] == np.arange(len(members))
    further = np.maximum(members.sum(axis=1) - 1, 0) * (window.sort != "sliding")
    unmarked = [frozenset(row.nonzero()[0].tolist()) not in marked for row in members]
    return SetScorer(
        *(
            window,
            fitter.scorer(classifier),
            fit_inverse_temperature(held, right, weights, doubt=0),
        ),
        members=members.astype(np.float32),
        log_prior=(-COST_A_LABEL * further * unmarked).astype(np.float32),
    )
