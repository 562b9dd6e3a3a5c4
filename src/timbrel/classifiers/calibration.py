"""From distances to chances, and to how novel a point is, as held-out points showed them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from timbrel.classifiers.scorer import Distances

# Novelty adds logs of three distances. That over all axes catches sounds from another world;
# the two in the learned space catch near relations of the taught ones.
LEARNED_SHARE = 0.3
RIVAL_SHARE = 0.3
# With no background to compare with, a point is measured against this log distance.
NO_RIVAL = 2.0
INVERSE_TEMPERATURES = np.geomspace(0.3, 100, 24)


class Verdicts(NamedTuple):
    """One row for each point."""

    probabilities: np.ndarray
    """For each label, supposing that the sound is a taught one."""
    taught: np.ndarray
    """The chance that it is a taught sound rather than background."""
    novelty: np.ndarray
    """-1 for a typical example of the nearest label, 0 at the edge of what is familiar."""


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def margins(distances: Distances) -> np.ndarray:
    """(points, labels): the log of how many times nearer each label is than any background."""
    logs, labels = np.log1p(distances.learned), distances.overall.shape[1]
    rivals = logs[:, labels:].min(axis=1, keepdims=True) if logs.shape[1] > labels else NO_RIVAL
    return rivals - logs[:, :labels]


def raw_novelty(distances: Distances) -> np.ndarray:
    labels = distances.overall.shape[1]
    taught = distances.learned[:, :labels]
    least = taught.min(axis=1) + 1
    overall = distances.overall[np.arange(len(taught)), taught.argmin(axis=1)]
    novelty = np.log(overall + 0.1) + LEARNED_SHARE * np.log(least)
    if labels > 1:
        novelty += RIVAL_SHARE * np.log(least / (np.partition(taught, 1)[:, 1] + 1))
    return novelty


def fit_inverse_temperature(
    squared: np.ndarray, right: np.ndarray, weights: np.ndarray, doubt: float
) -> float:
    """The one that best predicts `right`, a mask over classes. Targets stop `doubt` short of 1."""
    # With a row for each class, the sums run along memory.
    logs, right, losses = np.log1p(squared.T, order="C"), right.T.copy(), []
    logs -= logs.min(axis=0)
    for inverse_temperature in INVERSE_TEMPERATURES:
        odds = np.exp(-inverse_temperature * logs)
        chance = ((odds * right).sum(axis=0) / odds.sum(axis=0)).clip(1e-9, 1 - 1e-9)
        losses.append(-weights @ ((1 - doubt) * np.log(chance) + doubt * np.log1p(-chance)))
    return float(INVERSE_TEMPERATURES[np.argmin(losses)])


@dataclass(frozen=True)
class Calibration:
    inverse_temperature: float
    typical_novelty: float
    novelty_limit: float

    def __post_init__(self) -> None:
        spans = self.inverse_temperature, self.novelty_limit - self.typical_novelty
        if not (min(spans) > 1e-12 and sum(map(abs, vars(self).values())) < 1e12):
            raise ValueError("a classifier's calibration is out of range")

    def verdicts(self, distances: Distances) -> Verdicts:
        # Scores go by ratios of distances, so a point far from everything is sure of nothing.
        scores = -self.inverse_temperature * np.log1p(distances.learned)
        labels, limit = distances.overall.shape[1], self.novelty_limit
        return Verdicts(
            softmax(scores[:, :labels]),
            softmax(scores)[:, :labels].sum(axis=1),
            (raw_novelty(distances) - limit) / (limit - self.typical_novelty),
        )
