"""Naming a point after the class whose centre is nearest."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from timbrel.classifiers.base import Classifier
from timbrel.errors import DataError


class NearestCentroid(Classifier):
    """Each class is the mean, or the median, of its points. Distance is Euclidean.

    Probabilities treat the classes as equally likely round Gaussians of one variance.
    """

    centroids_: np.ndarray
    """(classes, features)"""
    variance_: float
    """The mean squared distance, along one axis, of a training point from its centroid."""

    def __init__(self, centroid: Literal["mean", "median"] = "mean") -> None:
        self.centroid = centroid

    def squared_distances(self, X: ArrayLike) -> np.ndarray:
        """(points, classes): from each point to each centroid."""
        points = self._checked(X)
        shared = np.square(points - self.centroids_[0]).sum(axis=1, keepdims=True)
        return np.maximum(shared - 2 * self._scores(points), 0)

    def _fit(self, points: np.ndarray, codes: np.ndarray, class_count: int) -> None:
        if self.centroid not in ("mean", "median"):
            raise DataError(f"centroid must be 'mean' or 'median', not {self.centroid!r}.")
        centre = getattr(np, self.centroid)
        self.centroids_ = np.array([centre(points[codes == c], axis=0) for c in range(class_count)])
        # With one point a class there is no spread within classes: borrow that between them.
        within = np.mean((points - self.centroids_[codes]) ** 2)
        self.variance_ = float(within or self.centroids_.var(axis=0).mean() or 1.0)
        # Measured from one of the centroids, so that data far from zero keeps its precision.
        self._offsets = self.centroids_ - self.centroids_[0]
        self._half_squares = np.square(self._offsets).sum(axis=1) / 2

    def _scores(self, points: np.ndarray) -> np.ndarray:
        # Minus half the squared distance, less a term that is the same for every class.
        return (points - self.centroids_[0]) @ self._offsets.T - self._half_squares

    def _weights(self, scores: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp((scores - scores.max(axis=1, keepdims=True)) / self.variance_)
