"""Accept or wait. Its numbers are fitted by `scripts/fit_policy.py`, and saved in each model.

A candidate's terms are weighed three times: for the log odds that it is a taught sound; for those
that its label is then right; and for the log odds of both that are needed to answer now. An early
answer cannot be taken back, so it needs more.
"""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

POLICY_FILE = Path(__file__).with_name("policies.json")
# Strictness moves the log odds by this much at either end of its range.
STRICTNESS_ODDS = 8

Weights = dict[str, float]
Numbers = np.ndarray | float


class Terms(NamedTuple):
    """The evidence on some candidates, each for one label. All of it is bounded."""

    one: np.ndarray
    # The candidate against the label. See `Scores`.
    score: np.ndarray
    shortfall: np.ndarray
    """The score, where it is negative."""
    log_probability: np.ndarray
    lead: np.ndarray
    """The log odds of the label against the others."""
    novelty: np.ndarray
    remoteness: np.ndarray
    # Its level, in tens of dB.
    contrast: np.ndarray
    """Over what came just before."""
    audibility: np.ndarray
    """Over the noise floor."""
    faintness: np.ndarray
    """Under recent sounds of the label."""
    # The stream's recent past. See `Past`.
    taught_share: np.ndarray
    performing: np.ndarray
    """The part of that share over 0.4."""
    untaught: np.ndarray
    usual_score: np.ndarray
    untaught_performing: np.ndarray
    """A name that ends in `_performing` is of a product with the taught share."""
    # The label, as training found it.
    lone: np.ndarray
    """It has no other label as a rival."""
    lone_performing: np.ndarray
    lone_untaught: np.ndarray
    few: np.ndarray
    """It has rivals, but few examples."""
    few_performing: np.ndarray
    sustained: np.ndarray
    lasting: np.ndarray
    partial: np.ndarray
    """The window holds only a part of such a sound."""
    # Onset windows only.
    early: np.ndarray
    """From 1 for the shortest to 0 for the longest."""
    early_score: np.ndarray
    early_few: np.ndarray
    early_performing: np.ndarray
    # Sliding windows only.
    centred: np.ndarray
    onset_score: np.ndarray
    """For a short sound, the score at its onset."""
    lasting_score: np.ndarray
    """For a lasting sound, the mean score of the latest windows."""
    lasting_probability: np.ndarray


@dataclass(frozen=True)
class Rule:
    """For one sort of window. Each part has a weight for some of the `Terms`, by name."""

    taught: Weights
    right: Weights
    needed: Weights
    needed_by_ms: dict[int, float]
    """More that is needed, by the window's length."""

    def __post_init__(self) -> None:
        names = {*self.taught, *self.right, *self.needed}
        parts = self.taught, self.right, self.needed, self.needed_by_ms
        if not names <= {*Terms._fields} or not all(
            abs(n) < 1e3 for p in parts for n in p.values()
        ):
            raise ValueError("its policy is not valid")

    @cached_property
    def _matrix(self) -> np.ndarray:
        parts = self.taught, self.right, self.needed
        return np.array([[part.get(name, 0) for name in Terms._fields] for part in parts])

    def weigh(
        self, terms: np.ndarray, length_ms: int, strictness: Numbers, *, last: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """For (terms, candidates): each one's chance of being right, and whether that is enough.

        When it is the `last` look that a latency cap allows, more likely than not is enough.
        """
        taught, right, needed = self._matrix @ terms
        wrong = np.exp(-right) * (1 - terms[Terms._fields.index("lone")])
        needed = 0 if last else needed + self.needed_by_ms.get(length_ms, 0)
        return verdict(taught, wrong, needed, strictness)

    def taught_odds(self, terms: np.ndarray) -> np.ndarray:
        return self._matrix[0] @ terms


def verdict(
    taught: np.ndarray, wrong: np.ndarray, needed: Numbers, strictness: Numbers
) -> tuple[np.ndarray, np.ndarray]:
    """From the log odds of being taught, and the plain odds of the label then being wrong."""
    # Strictness is mostly a prior on being taught: a lax one still waits for the right label.
    shift = odds_shift(strictness)
    against = (1 + np.exp(0.75 * shift - taught)) * (1 + wrong) - 1
    return 1 / ((1 + np.exp(-taught)) * (1 + wrong)), against < np.exp(-needed - 0.25 * shift)


@dataclass(frozen=True)
class Policy:
    onset: Rule
    sliding: Rule
    holding_score: float
    """A sound that has its name keeps it while its windows score this."""
    least_score: float
    """Candidates that score less are not weighed."""
    remoteness_doubt: float = 0.0
    """What remoteness takes off an onset's score when it is remembered."""
    sets_needed_by_ms: dict[int, float] = field(default_factory=dict)
    """The log odds that a label of a set needs while a kit is played, by the window's length."""
    roll_needed: float = 0.0
    """The same for a stroke that closely follows one that was named."""
    pair_lead: float = 0.0
    """When no kit is played, how much likelier than one label a set has to be."""
    lasting_lead: float = 0.0
    """The same for two lasting sounds."""
    set_odds: float = 0.0
    """A set of hits is unlike any one label, so this is added to its log odds of being taught."""

    def __post_init__(self) -> None:
        numbers = self.holding_score, self.least_score, self.remoteness_doubt, self.set_odds
        if not all(
            abs(n) < 1e3
            for n in (
                *numbers,
                self.roll_needed,
                self.pair_lead,
                self.lasting_lead,
                *self.sets_needed_by_ms.values(),
            )
        ):
            raise ValueError("its policy is not valid")


def odds_shift(strictness: Any) -> Any:
    return STRICTNESS_ODDS * (2 * strictness - 1)


@cache
def fitted_policy(name: Literal["current", "format 1"]) -> Policy:
    return msgspec.json.decode(POLICY_FILE.read_bytes(), type=dict[str, Policy])[name]
