"""What the three classifiers share: scikit-learn's conventions, without importing it."""

import inspect
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from timbrel.classifiers.checks import as_labels, as_matrix
from timbrel.errors import DataError


class Classifier(ABC):
    """A constructor only stores options. `fit` sets the attributes that end in an underscore."""

    classes_: np.ndarray
    """The labels, sorted if they have an order. Columns of `predict_proba` follow them."""
    n_features_in_: int

    @abstractmethod
    def _fit(self, points: np.ndarray, codes: np.ndarray, class_count: int) -> None:
        """Learns from checked points and the number of each one's class."""

    @abstractmethod
    def _scores(self, points: np.ndarray) -> np.ndarray:
        """(points, classes). The highest in a row wins."""

    @abstractmethod
    def _weights(self, scores: np.ndarray) -> np.ndarray:
        """Numbers in proportion to the classes' probabilities."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learns from X, (points, features), and y, a label for each point."""
        points = as_matrix(X)
        classes, codes = _number_classes(as_labels(y, len(points)))
        self._fit(points, codes, len(classes))
        self.classes_, self.n_features_in_ = classes, points.shape[1]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each row. A tie goes to the first in `classes_`."""
        winners = self._scores(self._checked(X)).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """(points, classes). Each row sums to 1."""
        weights = self._weights(self._scores(self._checked(X)))
        return weights / weights.sum(axis=1, keepdims=True)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose label is predicted correctly."""
        predicted = self.predict(X)
        correct = predicted == as_labels(y, len(predicted))
        weights = None if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(correct, weights=weights))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **options: Any) -> Self:
        if unknown := options.keys() - self.get_params().keys():
            raise DataError(
                f"{type(self).__name__} has no option {min(unknown)!r}. "
                f"It has: {', '.join(self.get_params())}."
            )
        vars(self).update(options)
        return self

    def _checked(self, X: ArrayLike) -> np.ndarray:
        if not hasattr(self, "classes_"):
            raise DataError(f"This {type(self).__name__} is not fitted yet: call fit(X, y) first.")
        return as_matrix(X, self.n_features_in_)

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is already loaded.
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({options})"


def _number_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different labels, and the place of each label among them."""
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)
    classes = list(dict.fromkeys(labels))
    with suppress(TypeError):  # Labels with no order, such as enums, stay as first seen.
        classes = sorted(classes)
    codes = {label: code for code, label in enumerate(classes)}
    return np.fromiter(classes, dtype=object), np.array([codes[label] for label in labels])
