"""Fitting a judge to labelled points, and calibrating it on points that it was not fitted to."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from timbrel.classifiers import LeastSquares, NearestCentroid
from timbrel.classifiers.lda import Moments, axis_variances, learn_projection
from timbrel.model.judge import ClassifierName, Judge, Verdicts, softmax

NOTHING = -1
# Background is many different sounds, so it is split into classes of about this many points.
POINTS_A_CLUSTER = 25
MOST_CLUSTERS = 12
# A lone label has only its limit to keep other sounds out, so it gives up more of its copies.
LONE_FAMILIAR_SHARE = 0.75
SHARPNESSES = np.geomspace(0.3, 30, 19)


@dataclass(frozen=True)
class Plan:
    """How one sort of judge is fitted."""

    folds: int
    clean_weight: int
    """An untouched example counts as much as this many augmented copies."""
    shrinkage: tuple[float, float]
    """With endless recordings and with none: the fewer, the less their covariance is trusted."""
    most_points: int
    """To store in a tree, and to check it on."""
    familiar_share: float
    """Of held-out examples. The strangest of them would be called unknown."""
    leeway: float = 0
    """New sounds lie further from a centre that was learned from few recordings than from one
    learned from many. A class of n recordings reaches 1 + leeway / n as far, in squared distance.
    """
    plain: bool = False
    """Points stay in their own space, and only clean ones are learned from."""


@dataclass
class Lessons:
    """Points to learn from, a row each."""

    points: np.ndarray
    codes: np.ndarray
    """A label's number, or NOTHING for background."""
    groups: np.ndarray
    """Rows from one recording share a group, and so a fold."""
    clean: np.ndarray


@dataclass
class Fitted:
    judge: Judge
    rows: np.ndarray
    """The lessons that were held out."""
    verdicts: Verdicts
    """What was said of them by judges that had not seen their recordings."""
    unproven: set[int]
    """The labels with a single recording, of which only copies could be held out."""


def cluster(points: np.ndarray, count: int) -> np.ndarray:
    """A few rounds of k-means, starting from runs of neighbouring rows."""
    codes = np.arange(len(points)) * count // len(points)
    for _ in range(6):
        codes = NearestCentroid().fit(points, codes).predict(points)
    return np.unique(codes, return_inverse=True)[1]


def deal_folds(lessons: Lessons, folds: int) -> tuple[np.ndarray, set[int]]:
    """Each row's fold, and the labels whose only recording had to be split across folds.

    Neighbours by name are often takes from one session, so they are dealt in runs.
    """
    fold_of: dict[int, int] = {}
    lone = set()
    for code in np.unique(lessons.codes)[::-1].tolist():
        groups, turn = np.unique(lessons.groups[lessons.codes == code]).tolist(), len(fold_of)
        for place, group in enumerate(groups):
            fold_of.setdefault(group, (turn + place * folds // max(len(groups), folds)) % folds)
        if len({fold_of[group] for group in groups}) == 1:
            lone.add(code)
    dealt = np.array([fold_of[group] for group in lessons.groups.tolist()])
    by_row = np.arange(len(dealt)) % folds
    return np.where(np.isin(lessons.codes, list(lone)), by_row, dealt), lone - {NOTHING}


def thinned(rows: np.ndarray, codes: np.ndarray, most: int) -> np.ndarray:
    """At most about `most` of the rows, evenly spaced, taken from the large classes only."""
    classes = np.unique(codes[rows])
    parts = [rows[codes[rows] == code] for code in classes]
    share = max(most // len(classes), 1)
    return np.concatenate(
        [p[np.linspace(0, len(p) - 1, min(len(p), share), dtype=int)] for p in parts]
    )


class Fitter:
    """Learns the metric once for each fold; any classifier can then be fitted in it."""

    def __init__(self, lessons: Lessons, labels: int, plan: Plan) -> None:
        self.lessons, self.labels, self.plan = lessons, labels, plan
        self.origin = lessons.points.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.points = lessons.points - self.origin
        self.scale = np.sqrt(np.einsum("ij,ij->j", self.points, self.points) / len(self.points))
        self.scale += 1e-3
        self.points /= self.scale

        self.codes = lessons.codes.copy()
        if (background := self.codes == NOTHING).any():
            count = int(np.clip(background.sum() // POINTS_A_CLUSTER, 1, MOST_CLUSTERS))
            self.codes[background] = labels + cluster(self.points[background], count)
        self.classes = max(labels, self.codes.max() + 1)
        self.weights = self._weights()
        self.folds, self.unproven = deal_folds(lessons, plan.folds)
        members = np.unique(np.column_stack((self.codes, lessons.groups)), axis=0)[:, 0]
        self.reach = 1 + plan.leeway / np.bincount(members, minlength=self.classes).clip(1)
        self.reach /= self.reach.mean()
        least, most = plan.shrinkage
        recordings = len(np.unique(lessons.groups[~background]))
        self.shrinkage = least + (most - least) / (1 + recordings / 50)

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
        weights = np.where(self.lessons.clean, self.plan.clean_weight, 1.0)
        totals = np.bincount(self.codes, weights)
        return weights / np.sqrt(totals[self.codes] / totals.max())

    def _centroid_judge(self, moments: Moments, rows: np.ndarray) -> tuple[Judge, np.ndarray]:
        pooled = axis_variances(moments)
        centres = moments.centres * self.scale
        if self.plan.plain:
            rows = rows[
                self.lessons.clean[rows]
                | ~np.isin(self.codes[rows], self.codes[rows][self.lessons.clean[rows]])
            ]
            found = NearestCentroid().fit(self.lessons.points[rows], self.codes[rows])
            origin, projection = np.zeros_like(self.origin), np.eye(len(self.origin), dtype="f4")
            centres += self.origin
            centres[found.classes_] = found.centroids_
            units = np.full(self.classes, pooled @ np.square(self.scale))
        else:
            origin = self.origin
            projection = learn_projection(moments, self.shrinkage) / self.scale[:, None]
            units = projection.shape[1] * self.reach
        centroids = centres @ projection
        # A class that this fold never saw is put out of reach.
        centroids[moments.weight < 1e-3] = 1e4
        spreads = (moments.variances[: self.labels] + pooled) / 2 * np.square(self.scale)
        judge = Judge(
            *("centroid", self.labels, origin, projection, centroids, centres[: self.labels]),
            precisions=1 / (spreads * len(origin)),
            table=np.zeros((0, projection.shape[1] + 1), np.float32),
            units=units.astype(np.float32),
        )
        return judge, rows

    def _with_classifier(self, judge: Judge, rows: np.ndarray, classifier: ClassifierName) -> Judge:
        if classifier == "centroid":
            return judge
        rows = thinned(rows, self.codes, self.plan.most_points)
        placed, codes = judge.locate(self.lessons.points[rows]), self.codes[rows]
        if classifier != "linear":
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
            # Every clean whole clip needs its answer; of the rest, a sample calibrates as well.
            always = self.lessons.clean[rows] * (classifier != "blend")
            every = -(-len(self.codes) // self.plan.most_points)
            checked.append(rows[always | (rows % every == 0) | (rows == rows[0])])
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
        return Fitted(judge, rows, judge.calibrated(squared, strangeness), self.unproven)

    def _sharpness(self, rows: np.ndarray, squared: np.ndarray) -> float:
        """The one that predicts held-out answers best. Targets stop short of 1, as data does."""
        codes, logs = self.codes[rows], np.log1p(squared)
        right = (np.arange(self.classes) == codes[:, None]) | (
            (np.arange(self.classes) >= self.labels) & (codes[:, None] >= self.labels)
        )
        doubt = 0.5 / (len(np.unique(self.lessons.groups[rows])) + 2)
        weights = np.where(self.lessons.clean[rows], self.plan.clean_weight**2, 1.0)
        losses = []
        for sharpness in SHARPNESSES:
            chance = (softmax(-sharpness * logs) * right).sum(axis=1).clip(1e-9, 1 - 1e-9)
            losses.append(-weights @ ((1 - doubt) * np.log(chance) + doubt * np.log1p(-chance)))
        return float(SHARPNESSES[np.argmin(losses)])

    def _familiar_range(self, rows: np.ndarray, strangeness: np.ndarray) -> tuple[float, float]:
        taught = self.codes[rows] < self.labels
        own, clean = strangeness[taught], self.lessons.clean[rows][taught]
        typical = float(np.median(own))
        share = self.plan.familiar_share
        limit = float(np.quantile(own, share if self.labels > 1 else LONE_FAMILIAR_SHARE))
        if clean.any():
            limit = max(limit, float(np.quantile(own[clean], share)))
        # Copies of one recording differ less than two recordings do.
        return typical, max(limit, typical + 0.3) + (0.7 if self.unproven else 0)
