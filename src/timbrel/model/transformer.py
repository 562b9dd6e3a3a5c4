"""Audio to points, as a step of a scikit-learn pipeline."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from timbrel.features.recipe import Recipe, axis_names
from timbrel.model.measuring import Audio, each_of, point_of


class AudioToPoints(TransformerMixin, BaseEstimator):
    """Takes paths, or arrays at `rate`, and gives a row for each. It has nothing to learn."""

    def __init__(self, rate: int | None = None, features: str = "full") -> None:
        self.rate, self.features = rate, features

    def fit(self, X: Iterable[Audio], y: object = None) -> Self:
        return self

    def transform(self, X: Iterable[Audio]) -> np.ndarray:
        recipe = Recipe.named(self.features)
        points = [point_of(audio, self.rate, recipe) for audio in each_of(X)]
        return np.reshape(points, (len(points), len(axis_names(recipe))))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array(axis_names(Recipe.named(self.features)), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
