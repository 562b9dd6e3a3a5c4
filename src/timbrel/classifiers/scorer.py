"""A fitted classifier in its learned space, as plain arrays that a model file can hold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from timbrel.classifiers.centroid import NearestCentroid
from timbrel.classifiers.least_squares import LeastSquares
from timbrel.classifiers.neighbors import NearestNeighbors

ClassifierName = Literal["centroid", "kdtree", "linear", "blend"]
"""Only migrated models have "blend": the geometric mean of the first two's distances."""

# The tree finds this many neighbours, of which each class's three nearest count.
NEIGHBOURS = 24


class Distances(NamedTuple):
    """Squared, and about 1 for a typical member. One row for each point."""

    learned: np.ndarray
    """(points, classes), as the classifier has them."""
    overall: np.ndarray
    """(points, labels), along all axes: large for a sound from another world."""


@dataclass(frozen=True, eq=False)
class Scorer:
    """Classes after the first `labels` are clusters of background."""

    classifier: ClassifierName
    labels: int
    origin: np.ndarray
    projection: np.ndarray
    """(axes, learned axes), applied to a point less `origin`."""
    centroids: np.ndarray
    """(classes, learned axes)"""
    centres: np.ndarray
    """(labels, axes): each label's mean before projection, less `origin`."""
    precisions: np.ndarray
    """(labels, axes): weights that make the mean squared distance from a centre about 1."""
    table: np.ndarray
    """kdtree: a row a stored point, then its class. linear: a row a class, then its intercept."""
    units: np.ndarray
    """(classes,): a typical squared distance within each class, in the learned space."""

    def __post_init__(self) -> None:
        axes, (classes, learned) = len(self.origin), self.centroids.shape
        rows = {"centroid": 0, "linear": classes}.get(self.classifier, max(len(self.table), 1))
        shapes = (
            (self.origin, (axes,)),
            (self.projection, (axes, learned)),
            (self.centres, (self.labels, axes)),
            (self.precisions, (self.labels, axes)),
            (self.table, (rows, learned + 1)),
            (self.units, (classes,)),
        )
        if any(array.shape != shape for array, shape in shapes) or not (
            0 < self.labels <= classes
            and learned > 0
            and self.precisions.min() >= 0
            and self.units.min() > 1e-12
            and (self.classifier == "linear" or np.isin(self.table[:, -1], range(classes)).all())
        ):
            raise ValueError("a classifier's parts do not fit together")

    def locate(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.projection

    def distances(self, points: np.ndarray) -> Distances:
        shifted = points - self.origin
        on_squares, on_values, constant = self._overall_terms
        overall = np.square(shifted) @ on_squares + shifted @ on_values + constant
        return Distances(self._learned(shifted @ self.projection), np.maximum(overall, 0))

    @cached_property
    def _overall_terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weighted = self.precisions * self.centres
        return self.precisions.T, -2 * weighted.T, (weighted * self.centres).sum(axis=1)

    def _learned(self, places: np.ndarray) -> np.ndarray:
        if self.classifier == "linear":
            return np.exp(np.clip(4 * (1 - self._line.fitted_values(places)), -30, 30))
        if self.classifier == "centroid":
            return self._centroid.squared_distances(places) / self.units
        found = self._tree.squared_distances(places)
        squared = found.max(axis=1, keepdims=True).repeat(len(self.centroids), axis=1)
        squared[:, self._tree.classes_] = found
        if self.classifier == "blend":
            squared = np.sqrt(squared * self._centroid.squared_distances(places))
        return squared / self.units

    @cached_property
    def _centroid(self) -> NearestCentroid:
        return NearestCentroid().fit(self.centroids, np.arange(len(self.centroids)))

    @cached_property
    def _tree(self) -> NearestNeighbors:
        return NearestNeighbors(NEIGHBOURS).fit(self.table[:, :-1], self.table[:, -1].astype(int))

    @cached_property
    def _line(self) -> LeastSquares:
        return LeastSquares.from_coefficients(self.table[:, :-1], self.table[:, -1])
