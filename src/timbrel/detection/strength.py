"""How hard a hit was struck, though it is named before its peak, or shares that with others."""

from collections import defaultdict, deque

import numpy as np

from timbrel.detection.detector import Detector
from timbrel.detection.tracks import Vote
from timbrel.features.attack import attack_of, expected_peak_db
from timbrel.features.onset import colour_of

REMEMBERED = 4


class Strength:
    """A drum's attack is much the same from stroke to stroke, so earlier ones tell the rest."""

    def __init__(self, rate: int, detector: Detector) -> None:
        self._rate, self._detector = rate, detector
        self._attacks = defaultdict[tuple[int, ...], deque](lambda: deque(maxlen=REMEMBERED))

    def remember(self, vote: Vote, samples: np.ndarray) -> None:
        self._attacks[vote.together or (vote.label,)].append(attack_of(samples, self._rate))

    def expected_peak_db(self, vote: Vote, samples: np.ndarray) -> float:
        """A set that has not been heard yet goes by its labels."""
        labels = vote.together or (vote.label,)
        attacks = [*self._attacks[labels]] or [a for n in labels for a in self._attacks[n,]]
        return expected_peak_db(samples, self._rate, attacks)

    def share_db(self, vote: Vote) -> float:
        """The label's part in a stroke of several, by the colours that each has alone."""
        if len(vote.together) < 2 or not vote.is_stroke:
            return 0
        sets, top_hz = self._detector.sets_by_window[vote.window], self._detector.recipe.top_hz
        # For a label that is never alone, the smallest set that holds it stands in.
        alone = np.where(sets.members[:, vote.together].T, sets.sizes, np.inf).argmin(axis=1)
        colours = colour_of(sets.scorer.centres[alone] + sets.scorer.origin, top_hz)
        heard, gains = colour_of(vote.point, top_hz), np.ones(len(alone))
        # Non-negative gains that fit in Itakura-Saito divergence, where faint bands count as much.
        for _ in range(20):
            fitted = gains @ colours
            gains *= np.sqrt((colours @ (heard / fitted**2)) / (colours @ (1 / fitted)))
        parts = gains * (colours @ (heard / (gains @ colours)))
        return float(10 * np.log10(parts[vote.together.index(vote.label)] / parts.sum() + 1e-4))
