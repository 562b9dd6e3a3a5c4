"""What a stream has held lately: a performance, nearly all of it taught, or a busy room.

It goes by the scores of earlier onsets and never by decisions, so events cannot breed events.
"""

from typing import NamedTuple

import numpy as np

from timbrel.detection.candidates import ONSET_WINDOWS_MS, Candidates

# Onsets this close are remembered as one sound, unless the later one is this much louder.
ONE_SOUND_MS = 160
LOUDER_DB = 10
# A sound's weight fades with its age, and by ten times for each 14 dB under the candidate.
MEMORY_MS = 12_000
WEIGHT_DB = 14
REMEMBERED = 48
# Before anything is heard, it is as if half a sound had been, with this chance of being taught.
PRIOR_SOUNDS, PRIOR_SHARE = 0.5, 0.3
# Log odds of being taught, for each unit of score.
ODDS_BY_SCORE = 2.5

_SETTLED_MS = ONE_SOUND_MS + ONSET_WINDOWS_MS[-1]


class Past(NamedTuple):
    """The sounds before each of some candidates."""

    taught_share: np.ndarray
    untaught: np.ndarray
    """The log of their weighted number."""
    usual_score: np.ndarray
    under_db: np.ndarray
    """How far the candidate is under recent sounds of its label."""


class Context:
    def __init__(self, labels: int) -> None:
        self._sounds = np.tile([-1e9, -200, -9, -1], (REMEMBERED, 1))
        """A row a sound: its start, its level, its best score, and that score's label."""
        self._onsets = np.full((1, 1 + labels), -np.inf)
        """A row an onset: its start, and its score for each label."""

    def remember(self, onsets: Candidates, scores: np.ndarray, labels: np.ndarray) -> None:
        """Takes the longest onset window's candidates, their scores and their likeliest labels."""
        gained = 10 ** (onsets.level_db / 10.0) - 10 ** (onsets.before_db / 10.0)
        columns = onsets.start_ms, 10 * np.log10(np.maximum(gained, 1e-14))
        sounds = [self._sounds[-1].tolist()]
        for new in np.column_stack(
            (*columns, scores[np.arange(len(labels)), labels], labels)
        ).tolist():
            (start_ms, level_db, score, _), last = new, sounds[-1]
            if start_ms >= last[0] + ONE_SOUND_MS or level_db >= last[1] + LOUDER_DB:
                sounds.append(new)
            elif level_db > last[1] - LOUDER_DB:
                last[1:] = max(level_db, last[1]), *(new if score > last[2] else last)[2:]
        # A sliding window looks back from where its sound began, so more are kept than are used.
        self._sounds = np.concatenate((self._sounds[-3 * REMEMBERED : -1], sounds))
        rows = np.column_stack((onsets.start_ms, scores))
        self._onsets = np.concatenate((self._onsets[-3 * REMEMBERED :], rows))

    def before(self, start_ms: np.ndarray, level_db: np.ndarray, labels: np.ndarray) -> Past:
        stops = self._sounds[:, 0].searchsorted(start_ms - _SETTLED_MS, "right")
        sounds = self._sounds.take(stops[:, None] + np.arange(-REMEMBERED, 0), axis=0, mode="clip")
        times_ms, levels_db, scores, their_labels = sounds.transpose(2, 0, 1)
        fading, over_db = (
            np.exp((times_ms - start_ms[:, None]) / MEMORY_MS),
            levels_db - level_db[:, None],
        )
        weights = fading * 10 ** (np.minimum(over_db, 0) / WEIGHT_DB)
        chances = 1 / (1 + np.exp(-ODDS_BY_SCORE * scores))
        taught, total = np.vecdot(weights, chances), weights.sum(axis=1)
        alike = fading * chances * (their_labels == labels[:, None])
        return Past(
            (taught + PRIOR_SOUNDS * PRIOR_SHARE) / (total + PRIOR_SOUNDS),
            np.log1p(total - taught),
            np.vecdot(weights, scores.clip(-2, 2)) / (total + PRIOR_SOUNDS),
            np.vecdot(alike, over_db) / (alike.sum(axis=1) + PRIOR_SOUNDS),
        )

    def onset_scores(self, found: Candidates, labels: np.ndarray, within_ms: int) -> np.ndarray:
        """Each label's best score at an onset near the start of each candidate."""
        onset_ms = self._onsets[:, :1]
        near = abs(onset_ms - found.start_ms) < within_ms
        near &= onset_ms + ONSET_WINDOWS_MS[-1] <= found.now_ms
        return np.where(near, self._onsets[:, 1 + labels], -np.inf).max(axis=0)
