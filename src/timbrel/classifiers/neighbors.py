"""Naming a point after the training points nearest to it."""

import numpy as np

from timbrel.classifiers.base import Classifier
from timbrel.classifiers.checks import check_k
from timbrel.classifiers.kdtree import KDTree


class NearestNeighbors(Classifier):
    """The k nearest training points have a vote each. A probability is a share of the votes."""

    tree_: KDTree
    codes_: np.ndarray
    """For each row of the tree, its label's place in `classes_`."""

    def __init__(self, k: int = 1) -> None:
        self.k = k

    def _fit(self, points: np.ndarray, codes: np.ndarray, class_count: int) -> None:
        check_k(self.k)
        self.tree_, self.codes_ = KDTree(points), codes

    def _scores(self, points: np.ndarray) -> np.ndarray:
        _, rows = self.tree_.query(points, min(self.k, len(self.tree_)))
        votes = np.zeros((len(points), len(self.classes_)))
        voters = self.codes_[rows].reshape(len(points), -1)
        np.add.at(votes, (np.arange(len(points))[:, None], voters), 1)
        return votes

    def _weights(self, scores: np.ndarray) -> np.ndarray:
        return scores
