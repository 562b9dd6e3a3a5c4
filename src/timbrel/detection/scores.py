"""How like each label a candidate is, on scales that mean the same for every model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from timbrel.classifiers.calibration import margins, softmax
from timbrel.classifiers.scorer import Distances, Scorer
from timbrel.detection.candidates import Window


class Scores(NamedTuple):
    """Each is (candidates, labels)."""

    score: np.ndarray
    """How much nearer to the label than to the background: 0 at the label's threshold."""
    probability: np.ndarray
    """Of the label, supposing that the sound is a taught one."""
    novelty: np.ndarray
    """The log of its distance from the label, in the learned space, over a typical example's."""
    remoteness: np.ndarray
    """The same along all axes."""


@dataclass(frozen=True, eq=False)
class WindowScorer:
    """The classifier of one window, and what held-out candidates showed of each label."""

    window: Window
    scorer: Scorer
    inverse_temperature: float
    threshold: np.ndarray
    """The margin over the background that only the background's closest sounds reach."""
    unit: np.ndarray
    """The margin that makes a score of 1."""
    typical_novelty: np.ndarray
    typical_remoteness: np.ndarray
    rise_db: np.ndarray
    """How much louder the sound has yet to get, after an onset window."""

    def __post_init__(self) -> None:
        by_label = self.threshold, self.unit, self.typical_novelty, self.typical_remoteness
        if any(array.shape != (self.scorer.labels,) for array in (*by_label, self.rise_db)) or not (
            self.unit.min() > 1e-6 and 0 < self.inverse_temperature < 1e6
        ):
            raise ValueError("a live classifier does not fit its labels")

    def scores(self, distances: Distances) -> Scores:
        logs = np.log1p(distances.learned[:, : self.scorer.labels])
        return Scores(
            (margins(distances) - self.threshold) / self.unit,
            softmax(-self.inverse_temperature * logs),
            logs - self.typical_novelty,
            np.log(distances.overall + 0.1) - self.typical_remoteness,
        )
