"""Naming points, and saying how sure and how familiar each is."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from timbrel.classifiers import KDTree
from timbrel.errors import DataError

ClassifierName = Literal["centroid", "kdtree", "linear", "blend"]
"""Glances use "blend": the geometric mean of the centroid's and the tree's distances."""

# A label is as near as the mean of its 3 nearest examples among a point's 24 nearest.
NEIGHBOURS = 24
NEIGHBOURS_A_LABEL = 3
# Strangeness adds logs of three distances. That over all axes catches sounds from another
# world; the two in the learned space catch near relations of the taught ones.
LEARNED_SHARE = 0.3
RIVAL_SHARE = 0.3


class Verdicts(NamedTuple):
    """One row for each point."""

    probabilities: np.ndarray
    """For each label, supposing that the sound is a taught one."""
    taught: np.ndarray
    """The chance that it is a taught sound rather than background."""
    strangeness: np.ndarray
    """-1 for a typical example of the nearest label, 0 at the edge of what is familiar."""


def tolerance(strictness: float) -> float:
    """The greatest strangeness that still gets a label."""
    if not 0 <= strictness <= 1:
        raise DataError(f"strictness runs from 0 to 1, not {strictness}.")
    return 0.5 / strictness - 1 if strictness else math.inf


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Judge:
    """A classifier in its learned space. Classes after the first `labels` are background."""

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
    sharpness: float = 1.0
    typical: float = 0.0
    limit: float = 1.0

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
            and min(self.units.min(), self.sharpness, self.limit - self.typical) > 1e-12
            and abs(self.sharpness) + abs(self.limit) + abs(self.typical) < 1e12
        ):
            raise ValueError("a classifier's parts do not fit together")

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.table[:, :-1])

    def locate(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.projection

    def distances(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's squared distance from each class, in `units`; and its raw strangeness."""
        shifted = points - self.origin
        placed = (shifted @ self.projection).astype(np.float64)
        to_centroids = np.square(placed).sum(axis=1)[:, None] - 2 * placed @ self.centroids.T
        to_centroids += np.square(self.centroids, dtype=np.float64).sum(axis=1)
        if self.classifier == "centroid":
            squared = np.maximum(to_centroids, 0) / self.units
        elif self.classifier == "kdtree":
            squared = self._to_neighbours(placed) / self.units
        elif self.classifier == "blend":
            squared = (
                np.sqrt(np.maximum(to_centroids, 0) * self._to_neighbours(placed)) / self.units
            )
        else:
            fitted = placed @ self.table[:, :-1].T + self.table[:, -1]
            squared = np.exp(np.clip(4 * (1 - fitted), -30, 30))

        taught = squared[:, : self.labels]
        nearest, least = taught.argmin(axis=1), taught.min(axis=1) + 1
        overall = (np.square(shifted - self.centres[nearest]) * self.precisions[nearest]).sum(
            axis=1
        )
        strangeness = np.log(overall + 0.1) + LEARNED_SHARE * np.log(least)
        if self.labels > 1:
            strangeness += RIVAL_SHARE * np.log(least / (np.partition(taught, 1)[:, 1] + 1))
        return squared, strangeness

    def _to_neighbours(self, placed: np.ndarray) -> np.ndarray:
        distances, rows = self._tree.query(placed, min(NEIGHBOURS, len(self.table)))
        squared = np.square(distances).reshape(len(placed), 1, -1)
        codes = self.table[rows, -1].reshape(squared.shape)
        # A class with too few among the neighbours is taken to lie just beyond the last of them.
        own = np.where(codes == np.arange(len(self.centroids))[:, None], squared, np.inf)
        own = np.minimum(np.sort(own)[..., :NEIGHBOURS_A_LABEL], 1.01 * squared[..., -1:])
        return own.mean(axis=2)

    def calibrated(self, squared: np.ndarray, strangeness: np.ndarray) -> Verdicts:
        # Scores go by ratios of distances, so a point far from everything is sure of nothing.
        scores = -self.sharpness * np.log1p(squared)
        return Verdicts(
            softmax(scores[:, : self.labels]),
            softmax(scores)[:, : self.labels].sum(axis=1),
            (strangeness - self.limit) / (self.limit - self.typical),
        )

    def assess(self, points: np.ndarray) -> Verdicts:
        return self.calibrated(*self.distances(points))
