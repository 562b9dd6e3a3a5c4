"""Naming a point after the training points nearest to it."""

import numpy as np
from numpy.typing import ArrayLike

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

    def squared_distances(self, X: ArrayLike, nearest: int = 3) -> np.ndarray:
        """(points, classes): the mean over each class's `nearest` points among the k neighbours.

        A class with too few among them is taken to lie just beyond the last.
        """
        points = self._checked(X)
        distances, rows = self.tree_.query(points, min(self.k, len(self.tree_)))
        squared = np.square(distances).reshape(len(points), -1)
        codes, beyond = self.codes_[rows].reshape(squared.shape), 1.01 * squared[:, -1:]
        rank = np.tril(codes[:, :, None] == codes[:, None]).sum(axis=2)
        nearest = min(nearest, squared.shape[1])
        means = beyond.repeat(len(self.classes_), axis=1)
        nearer = (squared - beyond) * (rank <= nearest) / nearest
        np.add.at(means, (np.arange(len(points))[:, None], codes), nearer)
        return means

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
