"""Sounds that coincide. Each set of labels that can sound together is a class of its own."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from timbrel.classifiers.calibration import softmax
from timbrel.classifiers.scorer import Scorer
from timbrel.detection.candidates import Window
from timbrel.detection.context import MEMORY_MS

# The onset window that always looks for sets. The others do so only while a kit is played.
WATCHING = Window("onset", 24)
# A mouth sound can seem a little like two others. Only real pairs lead by these log odds.
CLEAR_LEAD = 3.5
# Beyond this squared distance from a centroid, going further proves less and less.
TAIL_DISTANCE = 3
# What a stroke of a roll gains in log odds, from well out in that tail to the centroid.
ODDS_BY_NEARNESS = 10
# A kit is being played while this share of the recent strokes, less one, were clearly sets.
KIT_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class SetScorer:
    """For one window. An empty set stands for an onset within a sound that is dying away."""

    window: Window
    scorer: Scorer
    inverse_temperature: float
    members: np.ndarray
    """(classes, labels): 1 where the class holds the label."""
    log_prior: np.ndarray

    def __post_init__(self) -> None:
        classes = len(self.scorer.centroids)
        if (
            (self.members.ndim, len(self.members), self.log_prior.shape) != (2, classes, (classes,))
            or not np.isin(self.members, (0, 1)).all()
            or not 0 < self.inverse_temperature < 1e6
        ):
            raise ValueError("a classifier of sets does not fit its labels")

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.members.sum(axis=1)

    @cached_property
    def labels(self) -> np.ndarray:
        """For each label, whether any set holds it."""
        return self.members.sum(axis=0) > 0

    def log_likelihoods(self, points: np.ndarray) -> np.ndarray:
        """(points, classes)"""
        squared = self.scorer.distances(points).learned
        return -self.inverse_temperature * np.log1p(squared / TAIL_DISTANCE)

    def presence(self, log_likelihoods: np.ndarray) -> np.ndarray:
        """(points, labels): a label's chance is the sum over the sets that hold it."""
        return softmax(log_likelihoods + self.log_prior) @ self.members

    def taught_odds(self, log_likelihoods: np.ndarray) -> np.ndarray:
        """For a stroke that follows a taught one: the log odds that it is one too."""
        return (log_likelihoods.max(axis=1) / self.inverse_temperature + 1) * ODDS_BY_NEARNESS

    def lead(self, log_likelihoods: np.ndarray) -> np.ndarray:
        """How much likelier several labels are than one or none, in log odds."""
        several = np.where(self.sizes > 1, log_likelihoods, -np.inf).max(axis=1)
        return several - np.where(self.sizes > 1, -1e9, log_likelihoods).max(axis=1)


class Kit:
    """Whether the stream has lately been a kit, whose hits coincide, or sounds made one at a time.

    Like the context, it goes by scores and never by decisions.
    """

    def __init__(self) -> None:
        self._times_ms, self._sums = [0], [(0.0, 0.0)]
        """After each stroke: the fading numbers of clear sets, and of all strokes."""

    def remember(self, now_ms: np.ndarray, taught: np.ndarray, lead: np.ndarray) -> None:
        """`taught` is each stroke's chance of being a taught sound."""
        del self._times_ms[:-200], self._sums[:-200]
        for time_ms, chance, odds in np.column_stack((now_ms, taught, lead)).tolist():
            kept, (sets, strokes) = (
                math.exp((self._times_ms[-1] - time_ms) / MEMORY_MS),
                self._sums[-1],
            )
            self._times_ms.append(time_ms)
            self._sums.append((kept * sets + chance * (odds > CLEAR_LEAD), kept * strokes + chance))

    def is_played(self, start_ms: np.ndarray) -> np.ndarray:
        return np.array([self._is_played(ms) for ms in start_ms.tolist()], bool)

    def _is_played(self, time_ms: int) -> bool:
        last = max(bisect_right(self._times_ms, time_ms) - 1, 0)
        sets, strokes = self._sums[last]
        return sets - KIT_SHARE * strokes > math.exp(
            min((time_ms - self._times_ms[last]) / MEMORY_MS, 99)
        )
