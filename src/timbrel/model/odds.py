"""Whether a glance is enough to name a hit, given what the stream has held lately.

All of it is in log odds. In a performance, where taught hits keep coming at their usual level,
little is needed and labels come at once. In a quiet room, or amid clatter, much is needed.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from timbrel.features.onset import GLANCE_FRAMES

# What each glance needs. An early answer cannot be taken back, so it has to be surer.
NEEDED_ODDS = (4.4, 2.3, 1.5, 1.1, 0.9)
# The last glance asks only whether the sound is taught: there is no more to wait for.
LAST_ODDS = 0.0
# A glance that is surer than the one before is believed by half.
CARRIED_DOUBT = 0.55
# Strangeness costs odds from a typical example's upward, and past a limit it is a veto.
STRANGE_FROM = -0.5
EARLY_TOLERANCE, LAST_TOLERANCE = 0.05, 0.28
TOLERANCE_BY_TRUST = 0.11
ODDS_BY_TOLERANCE = 4
# Steady noise flickers by several dB, so a small rise over what came before proves little.
CLEAR_CONTRAST_DB = 15
ODDS_BY_CONTRAST_DB = 0.22
# Breaths, lip noises and echoes are far fainter than the hits around them.
FAINT_DB = 9.5
OTHER_LABEL_FAINT_DB = 22
ODDS_BY_FAINT_DB = 0.65
MOST_FAINT_ODDS = 6
LEVEL_MEMORY_FRAMES = 10_000
# Trust is the log ratio of recent taught to recent strange sounds, which fade in 9 s.
TRUST_MEMORY_FRAMES = 4500
TRUST_GAIN = 4
STRANGE_WEIGHT = 0.1
LEAST_TRUST, MOST_TRUST = -5, 1.8
LAST_TRUST_GAIN = 1.4


def log_odds(chance: np.ndarray) -> np.ndarray:
    return np.log((chance + 1e-9) / (1 - chance + 1e-9))


@dataclass(slots=True)
class Candidate:
    """An onset, and what its glances have shown so far."""

    onset: int
    before_db: float = 0.0
    peaks_db: list[float] = field(default_factory=list)
    """One for each glance."""
    chances: np.ndarray = field(default_factory=lambda: np.zeros(0))
    label: int = -1
    label_odds: float = math.inf
    taught_odds: float = math.inf
    strangeness: float = 0.0

    @property
    def frame(self) -> int:
        return self.onset + GLANCE_FRAMES[len(self.peaks_db) - 1]

    @property
    def contrast_db(self) -> float:
        return self.peaks_db[-1] - self.before_db

    def see(
        self,
        chances: np.ndarray,
        label: int,
        odds: float,
        taught_odds: float,
        strangeness: float,
        peak_db: float,
    ) -> None:
        earlier = self.label_odds if self.label in (label, -1) else 0
        self.label_odds = odds + CARRIED_DOUBT * min(earlier - odds, 0)
        self.taught_odds = taught_odds + CARRIED_DOUBT * min(self.taught_odds - taught_odds, 0)
        self.chances, self.label, self.strangeness = chances, label, strangeness
        self.peaks_db.append(peak_db)


class Context:
    """What a stream has held lately."""

    def __init__(self, tolerance: float, labels: int, *, known: float = 0) -> None:
        self._tolerance = tolerance
        # A lone label has no rivals to take other hits, so trust would hand it all of them.
        self._most_trust = MOST_TRUST if labels > 1 else 0
        self._known, self._strange = known, 0.0
        self._frame = 0
        self._usual: dict[int, tuple[int, list[float]]] = {}

    def accepts(self, hit: Candidate, *, last: bool) -> bool:
        fading = math.exp((self._frame - hit.frame) / TRUST_MEMORY_FRAMES)
        ratio = (1 + fading * self._known) / (1 + fading * self._strange)
        trust = max(LEAST_TRUST, min(TRUST_GAIN * math.log(ratio), self._most_trust))
        if last:
            return self.is_taught(hit, trust)
        limit = self._tolerance + EARLY_TOLERANCE + TOLERANCE_BY_TRUST * trust
        odds = hit.label_odds + trust + ODDS_BY_TOLERANCE * min(self._tolerance, 0)
        needed = NEEDED_ODDS[len(hit.peaks_db) - 1]
        return hit.strangeness <= limit and odds - self._doubt(hit) >= needed

    def is_taught(self, hit: Candidate, trust: float = 0) -> bool:
        limit = self._tolerance + LAST_TOLERANCE + TOLERANCE_BY_TRUST * trust
        odds = hit.taught_odds + LAST_TRUST_GAIN * trust + ODDS_BY_TOLERANCE * self._tolerance
        return hit.strangeness <= limit and odds - self._doubt(hit) >= LAST_ODDS

    def remember(self, hit: Candidate, *, known: bool) -> None:
        """Counts a sound, with its longest glance as hindsight."""
        fading = math.exp((self._frame - hit.frame) / TRUST_MEMORY_FRAMES)
        self._frame = hit.frame
        self._known = fading * self._known + known
        self._strange = fading * self._strange + STRANGE_WEIGHT * (not known)
        if known:
            _, usual_db = self._usual.get(hit.label, (0, hit.peaks_db))
            pairs = zip(hit.peaks_db, usual_db, strict=True)
            self._usual[hit.label] = hit.frame, [0.3 * new + 0.7 * old for new, old in pairs]

    def _doubt(self, hit: Candidate) -> float:
        doubt = hit.strangeness - STRANGE_FROM
        doubt += ODDS_BY_CONTRAST_DB * max(CLEAR_CONTRAST_DB - hit.contrast_db, 0)
        if not self._usual:
            return doubt
        if hit.label in self._usual:
            (frame, usual_db), allowed_db = self._usual[hit.label], FAINT_DB
        else:
            (frame, usual_db), allowed_db = max(self._usual.values()), OTHER_LABEL_FAINT_DB
        under_db = max(usual_db[len(hit.peaks_db) - 1] - hit.peaks_db[-1] - allowed_db, 0)
        fading = math.exp((frame - hit.frame) / LEVEL_MEMORY_FRAMES)
        return doubt + fading * min(ODDS_BY_FAINT_DB * under_db, MOST_FAINT_ODDS)
