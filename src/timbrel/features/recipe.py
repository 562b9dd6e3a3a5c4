"""The feature families, and the recipe that joins some of them into a point.

A saved model names its families, so a released family's values never change: add a new one.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from timbrel.dsp.bands import TOP_HZ
from timbrel.errors import DataError
from timbrel.features import cepstrum, classic, contour, envelope, modulation, tonality
from timbrel.features.sound import Sound

FAMILIES = {
    "classic": classic.measure,
    "modulation": modulation.measure,
    "cepstrum": cepstrum.measure,
    "contour": contour.measure,
    "envelope": envelope.measure,
    "tonality": tonality.measure,
}
FEATURE_SETS = {"classic": ("classic",), "full": tuple(FAMILIES)}


@dataclass(frozen=True)
class Recipe:
    """Which families make up a point, and the highest frequency that they hear."""

    families: tuple[str, ...]
    top_hz: float = TOP_HZ

    def __post_init__(self) -> None:
        distinct = len(set(self.families)) == len(self.families)
        if self.families[:1] != ("classic",) or not distinct or not 3000 <= self.top_hz <= TOP_HZ:
            raise ValueError("its features are not valid")

    @classmethod
    def named(cls, features: str, top_hz: float = TOP_HZ) -> Recipe:
        if features not in list(FEATURE_SETS):
            raise DataError(f"features must be 'full' or 'classic', not {features!r}.")
        return cls(FEATURE_SETS[features], top_hz)

    def parts(self, sound: Sound) -> list[tuple[str, np.ndarray]]:
        return [part for family in self.families for part in FAMILIES[family](sound).items()]

    def point(self, sound: Sound) -> np.ndarray:
        return np.concatenate([values for _, values in self.parts(sound)], axis=None, dtype="f4")


@cache
def axis_names(recipe: Recipe) -> tuple[str, ...]:
    """A name for each value of the recipe's points, such as "bass" or "onset_2_11"."""
    blank = Sound(np.ones((1, 513), np.float32), np.ones((1, 64), np.float32), 31.25, recipe.top_hz)
    return tuple(
        "_".join([name, *map(str, index)])
        for name, values in recipe.parts(blank)
        for index in np.ndindex(values.shape)
    )
