"""Fitting a judge to labelled points, and calibrating it on points that it was not fitted to."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from timbrel.classifiers import LeastSquares, NearestCentroid
from timbrel.classifiers.metric import Moments, axis_variances, learn_projection
from timbrel.model.judge import ClassifierName, Judge, Verdicts, softmax

FOLDS = 5
# An untouched clip counts as much as this many augmented copies.
CLEAN_WEIGHT = 3
BACKGROUND_CLUSTERS = 12
MOST_STORED_POINTS = 6000
MOST_CHECKED_POINTS = 6000
# This share of held-out examples counts as familiar.
FAMILIAR_SHARE = 0.965
SHARPNESSES = np.geomspace(0.3, 30, 25)
NOTHING = -1
SH = (0.15, 0.5, 50)


@dataclass
class Lessons:
    """Points to learn from, a row each."""

    points: np.ndarray
    codes: np.ndarray
    """A label's number, or NOTHING for background."""
    groups: np.ndarray
    """Rows from one recording share a group, and so a fold."""
    clean: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Lessons":
        return Lessons(*(column[rows] for column in vars(self).values()))


@dataclass
class Fitted:
    judge: Judge
    rows: np.ndarray
    """The lessons that were held out."""
    verdicts: Verdicts
    """What was said of them by judges that had not seen their recordings."""
    cross_validated: bool
    """False if some label has a single recording, so that only its copies could be held out."""


def cluster(points: np.ndarray, count: int) -> np.ndarray:
    """A few rounds of k-means from evenly spaced rows. Background is many different sounds."""
    codes = np.arange(len(points)) * count // len(points)
    for _ in range(6):
        codes = NearestCentroid().fit(points, codes).predict(points)
    return np.unique(codes, return_inverse=True)[1]


def deal_folds(lessons: Lessons, folds: int) -> tuple[np.ndarray, bool]:
    """Deals each label's recordings round the folds. A label's only recording is never left out."""
    fold_of: dict[int, int] = {}
    lone = np.zeros(len(lessons.codes), bool)
    for code in np.unique(lessons.codes)[::-1]:
        rows = lessons.codes == code
        groups = np.unique(lessons.groups[rows]).tolist()
        for group in groups:
            fold_of.setdefault(group, len(fold_of) % folds)
        if len({fold_of[group] for group in groups}) == 1:
            lone |= rows
    dealt = np.array([fold_of[group] for group in lessons.groups.tolist()])
    by_row = np.arange(len(dealt)) % folds
    return np.where(lone, by_row, dealt), not (lone & (lessons.codes != NOTHING)).any()


def thinned(rows: np.ndarray, codes: np.ndarray, most: int) -> np.ndarray:
    """At most about `most` of the rows, evenly spaced, taken from the large classes only."""
    classes = np.unique(codes[rows])
    parts = [rows[codes[rows] == code] for code in classes]
    share = max(most // len(classes), 1)
    return np.concatenate(
        [p[np.linspace(0, len(p) - 1, min(len(p), share), dtype=int)] for p in parts]
    )


class Fitter:
    """Learns the metric once for each fold; any classifier can then be fitted in it.

    With `plain`, points stay in their own space and only clean ones are learned from.
    """

    def __init__(self, lessons: Lessons, labels: int, *, plain: bool, folds: int = FOLDS) -> None:
        self.lessons, self.labels, self.plain = lessons, labels, plain
        self.origin = lessons.points.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.points = lessons.points - self.origin
        self.scale = np.sqrt(np.einsum("ij,ij->j", self.points, self.points) / len(self.points))
        self.scale += 1e-3
        self.points /= self.scale

        self.codes = lessons.codes.copy()
        if (background := self.codes == NOTHING).any():
            count = int(np.clip(background.sum() // 25, 1, BACKGROUND_CLUSTERS))
            self.codes[background] = labels + cluster(self.points[background], count)
        self.classes = max(labels, self.codes.max() + 1)
        self.weights = self._weights()
        self.folds, self.cross_validated = deal_folds(lessons, folds)
        # The fewer the recordings, the less their covariance can be trusted.
        self.shrinkage = SH[0] + SH[1] * SH[2] / (
            SH[2] + len(np.unique(lessons.groups[~background]))
        )

        held = [np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds)]
        parts = [
            Moments.of(self.points[r], self.codes[r], self.weights[r], self.classes) for r in held
        ]
        whole = reduce(Moments.plus, parts)
        self.whole = self._centroid_judge(whole, np.arange(len(self.codes)))
        self.trials = [
            (
                self._centroid_judge(
                    whole.plus(part, -1), np.delete(np.arange(len(self.codes)), rows)
                ),
                rows,
            )
            for part, rows in zip(parts, held, strict=True)
            if len(held) > 1
        ] or [(self.whole, held[0])]

    def _weights(self) -> np.ndarray:
        """Large classes count for more than small ones, but not in proportion."""
        weights = np.where(self.lessons.clean, CLEAN_WEIGHT, 1.0)
        totals = np.bincount(self.codes, weights)
        return weights / np.sqrt(totals[self.codes] / totals.max())

    def _centroid_judge(self, moments: Moments, rows: np.ndarray) -> tuple[Judge, np.ndarray]:
        pooled = axis_variances(moments)
        centres = moments.centres * self.scale
        if self.plain:
            rows = rows[
                self.lessons.clean[rows]
                | ~np.isin(self.codes[rows], self.codes[rows][self.lessons.clean[rows]])
            ]
            found = NearestCentroid().fit(self.lessons.points[rows], self.codes[rows])
            origin, projection = np.zeros_like(self.origin), np.eye(len(self.origin), dtype="f4")
            centres += self.origin
            centres[found.classes_] = found.centroids_
            unit = float(pooled @ np.square(self.scale))
        else:
            origin = self.origin
            projection = learn_projection(moments, self.shrinkage) / self.scale[:, None]
            unit = float(projection.shape[1])
        centroids = centres @ projection
        # A class that this fold never saw is put out of reach.
        centroids[moments.weight < 1e-3] = 1e4
        spreads = (moments.variances[: self.labels] + pooled) / 2 * np.square(self.scale)
        judge = Judge(
            *("centroid", self.labels, origin, projection, centroids, centres[: self.labels]),
            precisions=1 / (spreads * len(origin)),
            table=np.zeros((0, projection.shape[1] + 1), np.float32),
            unit=unit,
        )
        return judge, rows

    def _with_classifier(self, judge: Judge, rows: np.ndarray, classifier: ClassifierName) -> Judge:
        if classifier == "centroid":
            return judge
        rows = thinned(rows, self.codes, MOST_STORED_POINTS)
        placed, codes = judge.locate(self.lessons.points[rows]), self.codes[rows]
        if classifier == "kdtree":
            table = np.column_stack((placed, codes))
        else:
            # Repeating the small classes keeps the large ones from winning by number alone.
            even = np.concatenate(
                [
                    np.resize(np.flatnonzero(codes == code), np.bincount(codes).max())
                    for code in np.unique(codes)
                ]
            )
            line = LeastSquares().fit(placed[even], codes[even])
            fits = np.column_stack((line.coef_, line.intercept_))
            if len(line.classes_) == 2:
                fits = np.vstack((np.eye(fits.shape[1])[-1] - fits, fits))
            table = np.zeros((self.classes, fits.shape[1]))
            table[line.classes_] = fits
        return replace(judge, classifier=classifier, table=table.astype(np.float32))

    def fit(self, classifier: ClassifierName) -> Fitted:
        checked, results = [], []
        for trial, rows in self.trials:
            copies = rows[~self.lessons.clean[rows]]
            if len(copies):
                copies = thinned(copies, self.codes, MOST_CHECKED_POINTS // len(self.trials))
            checked.append(np.concatenate((rows[self.lessons.clean[rows]], copies)))
            judge = self._with_classifier(*trial, classifier)
            results.append(judge.distances(self.lessons.points[checked[-1]]))
        rows = np.concatenate(checked)
        squared, strangeness = map(np.concatenate, zip(*results, strict=True))
        typical, limit = self._familiar_range(rows, strangeness)
        judge = replace(
            self._with_classifier(*self.whole, classifier),
            sharpness=self._sharpness(rows, squared),
            typical=typical,
            limit=limit,
        )
        return Fitted(judge, rows, judge.calibrated(squared, strangeness), self.cross_validated)

    def _sharpness(self, rows: np.ndarray, squared: np.ndarray) -> float:
        """The one that predicts held-out answers best. Targets stop short of 1, as data does."""
        codes, logs = self.codes[rows], np.log1p(squared)
        right = (np.arange(self.classes) == codes[:, None]) | (
            (np.arange(self.classes) >= self.labels) & (codes[:, None] >= self.labels)
        )
        doubt = 0.5 / (len(np.unique(self.lessons.groups[rows])) + 2)
        weights = np.where(self.lessons.clean[rows], CLEAN_WEIGHT**2, 1.0)
        losses = []
        for sharpness in SHARPNESSES:
            chance = (softmax(-sharpness * logs) * right).sum(axis=1).clip(1e-9, 1 - 1e-9)
            losses.append(-weights @ ((1 - doubt) * np.log(chance) + doubt * np.log1p(-chance)))
        return float(SHARPNESSES[np.argmin(losses)])

    def _familiar_range(self, rows: np.ndarray, strangeness: np.ndarray) -> tuple[float, float]:
        taught = self.codes[rows] < self.labels
        own, clean = strangeness[taught], self.lessons.clean[rows][taught]
        typical = float(np.median(own))
        limit = float(
            max(np.quantile(part, FAMILIAR_SHARE) for part in (own, own[clean]) if len(part))
        )
        # Copies of one recording differ less than two recordings do.
        return typical, max(limit, typical + 0.3) + (0 if self.cross_validated else 0.7)
