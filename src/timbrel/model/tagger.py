"""Naming the point of a whole sound, or saying that it is unknown."""

import math
from dataclasses import dataclass

import numpy as np

from timbrel.classifiers.calibration import Calibration, margins
from timbrel.classifiers.scorer import Scorer

# How far the margin over the background may fall short, for each unit of novelty that is let by.
MARGIN_BY_TOLERANCE = 0.3


@dataclass(frozen=True, eq=False)
class Tagger:
    scorer: Scorer
    calibration: Calibration
    background: Scorer | None = None
    """The labels against the background that ships with Timbrel."""
    least_margins: tuple[float, ...] = ()
    """What each label needs over that background. It is low for a label that resembles it."""

    def __post_init__(self) -> None:
        if len(self.least_margins) != (self.background.labels if self.background else 0):
            raise ValueError("its background does not fit its labels")

    def assess(self, point: np.ndarray, strictness: float) -> tuple[np.ndarray, bool]:
        """Each label's chance, and whether the sound is a taught one."""
        tolerance = 0.5 / strictness - 1 if strictness else math.inf
        [chances], [taught], [novelty] = self.calibration.verdicts(
            self.scorer.distances(point[None])
        )
        known = novelty <= tolerance and taught >= min(strictness, 0.9)
        if known and self.background:
            best = chances.argmax()
            margin = margins(self.background.distances(point[None]))[0, best]
            known = margin >= self.least_margins[best] - MARGIN_BY_TOLERANCE * tolerance
        return chances, bool(known)
