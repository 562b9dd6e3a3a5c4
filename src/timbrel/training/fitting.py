"""Fitting a scorer to labelled points, and one for each fold that has not seen that fold."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from timbrel.classifiers import LeastSquares, NearestCentroid
from timbrel.classifiers.lda import Moments, axis_variances, learn_projection
from timbrel.classifiers.scorer import ClassifierName, Distances, Scorer

# Shrinkage is halfway between its two ends at this many recordings.
HALFWAY_RECORDINGS = 50
# More points than this place the clusters no better.
MOST_CLUSTERED = 5000


@dataclass(frozen=True)
class Plan:
    """How one sort of scorer is fitted."""

    shrinkage: tuple[float, float]
    """With endless recordings and with none: the fewer, the less their covariance is trusted."""
    most_points: int
    """To store in a tree."""
    leeway: float = 0
    """New sounds lie further from a centre that was learned from few recordings than from one
    learned from many. A class of n recordings reaches 1 + leeway / n as far, in squared distance.
    """
    plain: bool = False
    """Points stay in their own space, and only clean ones are learned from."""


@dataclass
class LabelledPoints:
    """Points to learn from, a row each."""

    points: np.ndarray
    codes: np.ndarray
    """A label's number; after the labels', that of a cluster of background."""
    weights: np.ndarray
    groups: np.ndarray
    """Rows from one recording share a group."""
    folds: np.ndarray
    clean: np.ndarray
    """As recorded, and not an augmented copy."""

    def __getitem__(self, rows: np.ndarray) -> LabelledPoints:
        return LabelledPoints(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def join(parts: list[LabelledPoints]) -> LabelledPoints:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return LabelledPoints(*map(np.concatenate, columns))


def cluster(points: np.ndarray, count: int) -> np.ndarray:
    """A few rounds of k-means on standardised axes, starting from runs of neighbouring rows."""
    points = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-3)
    some = points[:: len(points) // MOST_CLUSTERED + 1]
    codes = np.arange(len(some)) * count // len(some)
    for _ in range(5):
        codes = NearestCentroid().fit(some, codes).predict(some)
    return np.unique(NearestCentroid().fit(some, codes).predict(points), return_inverse=True)[1]


def thinned(rows: np.ndarray, codes: np.ndarray, most: int) -> np.ndarray:
    """At most about `most` of the rows, evenly spaced, taken from the large classes only."""
    classes = np.unique(codes[rows])
    parts = [rows[codes[rows] == code] for code in classes]
    share = max(most // len(classes), 1)
    return np.concatenate(
        [p[np.linspace(0, len(p) - 1, min(len(p), share), dtype=int)] for p in parts]
    )


class Fitter:
    """Learns the LDA once for each fold; any classifier can then be fitted in its space."""

    def __init__(self, data: LabelledPoints, labels: int, plan: Plan) -> None:
        self.data, self.labels, self.plan = data, labels, plan
        self._origin = data.points.mean(axis=0, dtype=np.float64).astype(np.float32)
        points = data.points - self._origin
        self._scale = np.sqrt(np.einsum("ij,ij->j", points, points) / len(points)) + 1e-3
        points /= self._scale

        self.classes = max(labels, data.codes.max() + 1)
        members = np.unique(data.codes + self.classes * data.groups) % self.classes
        self._reach = 1 + plan.leeway / np.bincount(members, minlength=self.classes).clip(1)
        self._reach /= self._reach.mean()
        least, most = plan.shrinkage
        recordings = len(np.unique(data.groups[data.codes < labels]))
        self._shrinkage = least + (most - least) / (1 + recordings / HALFWAY_RECORDINGS)

        held = {fold: data.folds == fold for fold in np.unique(data.folds).tolist()}
        parts = {
            fold: Moments.of(points[rows], data.codes[rows], data.weights[rows], self.classes)
            for fold, rows in held.items()
        }
        whole = reduce(Moments.plus, parts.values())
        self._whole = self._centroid_scorer(whole, np.arange(len(points)))
        self._trials = {
            fold: self._centroid_scorer(whole.plus(parts[fold], -1), np.flatnonzero(~rows))
            for fold, rows in held.items()
            if len(held) > 1
        }

    def scorer(self, classifier: ClassifierName, without_fold: int | None = None) -> Scorer:
        scorer, rows = (
            self._whole if without_fold is None else self._trials.get(without_fold, self._whole)
        )
        if classifier == "centroid":
            return scorer
        rows = self._stored(rows)
        placed, codes = scorer.locate(self.data.points[rows]), self.data.codes[rows]
        table = (
            np.column_stack((placed, codes))
            if classifier == "kdtree"
            else self._line(placed, codes)
        )
        return replace(scorer, classifier=classifier, table=table.astype(np.float32))

    def held_out(
        self, classifier: ClassifierName, points: np.ndarray, folds: np.ndarray
    ) -> Distances:
        """Each point's distances, by the scorer that has not seen its fold."""
        found = Distances(*(np.empty((len(points), n)) for n in (self.classes, self.labels)))
        for fold in np.unique(folds).tolist():
            rows = folds == fold
            found.learned[rows], found.overall[rows] = self.scorer(classifier, fold).distances(
                points[rows]
            )
        return found

    def _stored(self, rows: np.ndarray) -> np.ndarray:
        """The labels and the background each have room of their own, or one would crowd it."""
        sides = (
            rows[self.data.codes[rows] < self.labels],
            rows[self.data.codes[rows] >= self.labels],
        )
        return np.concatenate(
            [thinned(s, self.data.codes, self.plan.most_points) for s in sides if len(s)]
        )

    def _centroid_scorer(self, moments: Moments, rows: np.ndarray) -> tuple[Scorer, np.ndarray]:
        data, pooled = self.data, axis_variances(moments)
        centres = moments.centres * self._scale
        if self.plan.plain:
            has_clean = np.isin(data.codes[rows], data.codes[rows][data.clean[rows]])
            rows = rows[data.clean[rows] | ~has_clean]
            found = NearestCentroid().fit(data.points[rows], data.codes[rows])
            origin, projection = np.zeros_like(self._origin), np.eye(len(self._origin), dtype="f4")
            centres += self._origin
            centres[found.classes_] = found.centroids_
            units = np.full(self.classes, pooled @ np.square(self._scale))
        else:
            origin = self._origin
            projection = learn_projection(moments, self._shrinkage) / self._scale[:, None]
            units = projection.shape[1] * self._reach
        centroids = centres @ projection
        # A class that this fold never saw is put out of reach.
        centroids[moments.weight < 1e-3] = 1e4
        spreads = (moments.variances[: self.labels] + pooled) / 2 * np.square(self._scale)
        scorer = Scorer(
            *("centroid", self.labels, origin, projection, centroids, centres[: self.labels]),
            precisions=1 / (spreads * len(origin)),
            table=np.zeros((0, projection.shape[1] + 1), np.float32),
            units=units.astype(np.float32),
        )
        return scorer, rows

    def _line(self, placed: np.ndarray, codes: np.ndarray) -> np.ndarray:
        # Repeating the small classes keeps the large ones from winning by number alone.
        most = np.bincount(codes).max()
        sizes = {c: most if c < self.labels else (codes == c).sum() for c in np.unique(codes)}
        even = np.concatenate([np.resize(np.flatnonzero(codes == c), n) for c, n in sizes.items()])
        line = LeastSquares().fit(placed[even], codes[even])
        fits = np.column_stack((line.coef_, line.intercept_))
        if len(line.classes_) == 2:
            fits = np.vstack((np.eye(fits.shape[1])[-1] - fits, fits))
        table = np.zeros((self.classes, fits.shape[1]))
        table[line.classes_] = fits
        return table
