"""Naming a point by a linear fit to the labels."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from timbrel.classifiers.base import Classifier


class LeastSquares(Classifier):
    """Fits `X @ coef_.T + intercept_` to 1 for a class's own points and 0 for the rest.

    Two classes need one fit, for the second class, which wins above 0.5. More have a fit each,
    and the highest wins. A singular matrix gets the solution with the smallest coefficients.
    Probabilities are the fitted values, clipped at zero and scaled to sum to 1.
    """

    coef_: np.ndarray
    """(classes, features), or (1, features) for two classes."""
    intercept_: np.ndarray
    """One for each row of `coef_`."""

    def __init__(self, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    @classmethod
    def from_coefficients(cls, coef: np.ndarray, intercept: np.ndarray) -> Self:
        """A fitted classifier of the classes 0, 1, 2 and so on, given a row for each."""
        fitted, first = cls(), int(len(coef) == 2)
        fitted.coef_, fitted.intercept_ = coef[first:], intercept[first:]
        fitted.classes_, fitted.n_features_in_ = np.arange(len(coef)), coef.shape[1]
        return fitted

    def fitted_values(self, X: ArrayLike) -> np.ndarray:
        """(points, classes): near 1 for a point's own class, and near 0 for the rest."""
        return self._scores(self._checked(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The fitted values, (points, classes).

        For two classes, (points,): the fitted value less 0.5, so that the sign decides.
        """
        scores = self.fitted_values(X)
        return scores[:, 1] - 0.5 if len(self.classes_) == 2 else scores

    def _fit(self, points: np.ndarray, codes: np.ndarray, class_count: int) -> None:
        fitted_classes = [1] if class_count == 2 else np.arange(class_count)
        targets = (codes[:, None] == fitted_classes).astype(np.float64)
        point_mean, target_mean = np.zeros(points.shape[1]), np.zeros(targets.shape[1])
        if self.fit_intercept:
            # A plain mean leaves rounding error in a constant column, which would get fitted.
            point_mean = points[0] + (points - points[0]).mean(axis=0)
            target_mean = targets.mean(axis=0)
        self.coef_ = np.linalg.lstsq(points - point_mean, targets - target_mean)[0].T
        self.intercept_ = target_mean - self.coef_ @ point_mean

    def _scores(self, points: np.ndarray) -> np.ndarray:
        fitted = points @ self.coef_.T + self.intercept_
        return np.hstack([1 - fitted, fitted]) if len(self.classes_) == 2 else fitted

    def _weights(self, scores: np.ndarray) -> np.ndarray:
        # With no intercept every fit can be negative. The winner then takes all.
        best = scores.max(axis=1, keepdims=True)
        return np.where(best > 0, scores.clip(min=0), scores == best)
