"""Learning a space in which plain distance tells classes apart."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Moments:
    """Weighted sums over labelled points. They subtract, so leaving a fold out costs little."""

    weight: np.ndarray
    """(classes,)"""
    sums: np.ndarray
    """(classes, axes)"""
    squares: np.ndarray
    """(classes, axes)"""
    products: np.ndarray
    """(axes, axes)"""

    @classmethod
    def of(
        cls, points: np.ndarray, codes: np.ndarray, weights: np.ndarray, classes: int
    ) -> Moments:
        member = ((codes == np.arange(classes)[:, None]) * weights).astype(np.float32)
        scaled = points * np.sqrt(weights, dtype=np.float32)[:, None]
        return cls(
            member.sum(axis=1), member @ points, member @ np.square(points), scaled.T @ scaled
        )

    def plus(self, other: Moments, sign: int = 1) -> Moments:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Moments(*(mine + theirs if sign > 0 else mine - theirs for mine, theirs in pairs))

    @property
    def centres(self) -> np.ndarray:
        return self.sums / np.maximum(self.weight, 1e-6)[:, None]

    @property
    def variances(self) -> np.ndarray:
        """(classes, axes)"""
        mean_squares = self.squares / np.maximum(self.weight, 1e-6)[:, None]
        return np.maximum(mean_squares - np.square(self.centres), 0)


def learn_projection(moments: Moments, shrinkage: float) -> np.ndarray:
    """The (axes, classes - 1) matrix into a space where each class is a unit ball.

    It whitens by the covariance within classes, shrunk toward its diagonal, and keeps only the
    directions in which the centres differ: the most telling first.
    """
    centres, total = moments.centres, moments.weight.sum()
    covariance = (moments.products - moments.sums.T @ centres) * ((1 - shrinkage) / total)
    covariance[np.diag_indices_from(covariance)] += shrinkage * axis_variances(moments)
    present = centres[moments.weight > 1e-3]
    # A lone class has no other centre to differ from, so the origin stands in for one.
    apart = present - present.mean(axis=0) if len(present) > 1 else present + 1
    solved = np.linalg.solve(covariance, apart.T).astype(np.float64)
    strength, directions = np.linalg.eigh(apart @ solved)
    kept = np.argsort(-strength)[: max(len(present) - 1, 1)]
    scale = np.sqrt(np.maximum(strength[kept], 1e-6 * strength.max() + 1e-9))
    return (solved @ directions[:, kept] / scale).astype(np.float32)


def axis_variances(moments: Moments) -> np.ndarray:
    """Each axis's variance within classes, for points scaled to unit variance over all.

    The offset keeps an axis that happens not to vary in a few examples from ruling the rest.
    """
    within = moments.weight @ moments.variances / moments.weight.sum()
    return np.square(np.sqrt(within) + 0.05)
