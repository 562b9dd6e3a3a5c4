"""From candidates' points to the terms that the policy weighs."""

from typing import NamedTuple

import numpy as np

from timbrel.detection.candidates import (
    DIGITAL_SILENCE_DB,
    ONSET_WINDOWS,
    ONSET_WINDOWS_MS,
    ROLL_WINDOW,
    Candidates,
    Window,
)
from timbrel.detection.context import Context
from timbrel.detection.detector import Detector
from timbrel.detection.policy import Terms
from timbrel.detection.scores import Scores, WindowScorer
from timbrel.detection.tracks import SAME_SOUND_MS
from timbrel.features.sound import SILENCE_DB

# A score beyond this, either way, is no surer.
SUREST_SCORE = 5
# Standing further than this out of the room proves no more. A lasting sound that has become the
# noise floor stands out as far as it comes within this of its taught level.
CLEAR_DB = 20
# Held out from so few, examples understate how much a sound varies. Fewer or more are alike.
FEW_EXAMPLES = (5, 9)
# Each sliding window keeps this share of the means before it.
KEPT_SHARE = 0.65


class Evidence(NamedTuple):
    """Candidates of one window that may be of a label. One can appear for several labels.

    Those of a roll have only `sets`.
    """

    window: Window
    candidates: Candidates
    labels: np.ndarray
    probabilities: np.ndarray
    """(candidates, labels)"""
    terms: np.ndarray
    """(terms, candidates)"""
    sets: np.ndarray | None
    """(candidates, sets): their log likelihoods, if the window has a classifier of sets."""


class Examiner:
    """Scores one stream's candidates, in order of time."""

    def __init__(self, detector: Detector, least_score: float) -> None:
        self._detector, self._least_score = detector, least_score
        self._context = Context(len(detector.profiles))
        self._traits = np.array(
            [
                (p.sustained, p.lasting, p.window_ms, p.level_db, p.examples)
                for p in detector.profiles
            ],
            float,
        )
        self._means = {each: np.zeros((2, len(detector.profiles))) for each in detector.scorers}
        self._set_sums = np.zeros(1)

    def examine(self, found: dict[Window, Candidates]) -> list[Evidence]:
        scored = [
            (each, candidates, each.scores(each.scorer.distances(candidates.points)))
            for each in self._detector.scorers
            if (candidates := found.get(each.window))
        ]
        for each, candidates, scores in scored:
            if each.window == ONSET_WINDOWS[-1]:
                # The opening of a word, or of rain, says little of whether it is a taught one.
                certain = np.where(self._traits[:, 0], -SUREST_SCORE, scores.score)
                certain -= np.maximum(scores.novelty, 0)
                certain -= self._detector.policy.remoteness_doubt * np.maximum(scores.remoteness, 0)
                labels = scores.probability.argmax(axis=1)
                self._context.remember(
                    candidates, certain.clip(-SUREST_SCORE, SUREST_SCORE), labels
                )
        evidence = [some for one in scored if (some := self._evidence(*one))]
        if strokes := found.get(ROLL_WINDOW):
            sets = self._detector.sets_by_window[ROLL_WINDOW].log_likelihoods(strokes.points)
            nothing = np.zeros((0, len(strokes)))
            evidence.append(Evidence(ROLL_WINDOW, strokes, nothing, nothing, nothing, sets))
        return evidence

    def _evidence(self, scorer: WindowScorer, found: Candidates, scores: Scores) -> Evidence | None:
        sliding = scorer.window.sort == "sliding"
        possible = scores.probability == scores.probability.max(axis=1, keepdims=True)
        if sliding:
            means = self._follow_means(scorer, scores)
            possible |= self._traits[:, 0] * means[1] > 1 / SUREST_SCORE
        possible &= (scores.score > self._least_score) & (found.level_db > SILENCE_DB)[:, None]
        rows, labels = possible.nonzero()
        of_sets, sets = self._detector.sets_by_window.get(scorer.window), None
        if of_sets and sliding:
            sets = self._follow_sets(of_sets.log_likelihoods(found.points), found.level_db)[rows]
        elif of_sets and len(rows):
            sets = of_sets.log_likelihoods(found.points[rows])
        if not len(rows):
            return None
        found, own = found[rows], Scores(*(column[rows, labels] for column in scores))
        terms = self._terms(scorer, found, labels, own, means[:, rows, labels] if sliding else None)
        return Evidence(
            scorer.window, found, labels, scores.probability[rows], np.array(terms), sets
        )

    def _follow_means(self, scorer: WindowScorer, scores: Scores) -> np.ndarray:
        """(2, candidates, labels): the running means of the score and of the probability."""
        means = np.stack((scores.score.clip(-SUREST_SCORE, SUREST_SCORE), scores.probability))
        for latest in means.transpose(1, 0, 2):
            latest += KEPT_SHARE * (self._means[scorer] - latest)
            self._means[scorer] = latest
        return means

    def _follow_sets(self, log_likelihoods: np.ndarray, level_db: np.ndarray) -> np.ndarray:
        """Their running means, in which a window counts by its amplitude."""
        amplitudes = 10 ** (level_db[:, None].astype(float) / 20)
        sums = np.hstack((log_likelihoods * amplitudes, amplitudes))
        for latest in sums:
            latest += KEPT_SHARE * self._set_sums
            self._set_sums = latest
        return sums[:, :-1] / sums[:, -1:]

    def _terms(
        self,
        scorer: WindowScorer,
        found: Candidates,
        labels: np.ndarray,
        own: Scores,
        means: np.ndarray | None,
    ) -> Terms:
        sustained, lasting, window_ms, taught_db, examples = self._traits[labels].T
        one, zero = np.ones(len(labels)), np.zeros(len(labels))
        peak_db = found.level_db + scorer.rise_db[labels]
        past = self._context.before(found.start_ms, peak_db, labels)
        score, chance = own.score.clip(-SUREST_SCORE, SUREST_SCORE), own.probability
        lone = one * (len(self._traits) == 1)
        few = (1 - lone) * (3 / np.sqrt(examples.clip(*FEW_EXAMPLES)) - 1)
        contrast_db, audible_db = found.level_db - found.before_db, found.level_db - found.floor_db
        # Against digital silence even a room's hiss stands out, so that proves nothing.
        opening = found.before_db < DIGITAL_SILENCE_DB
        as_taught_db = np.maximum(sustained, opening) * (peak_db - taught_db + CLEAR_DB)
        audible_db = np.maximum(audible_db, as_taught_db)
        contrast_db = np.where(opening, audible_db, contrast_db)
        if means is None:
            audible_db = np.maximum(audible_db, contrast_db)
            span = np.log(ONSET_WINDOWS_MS[-1] / ONSET_WINDOWS_MS[0])
            early = one * np.log(ONSET_WINDOWS_MS[-1] / scorer.window.length_ms) / span
            partial, at_onset, means = sustained, zero, np.array((zero, zero))
        else:
            early, partial = zero, window_ms > scorer.window.length_ms
            at_onset = self._context.onset_scores(found, labels, SAME_SOUND_MS)
        return Terms(
            one=one,
            score=score,
            shortfall=np.minimum(score, 0),
            log_probability=np.log(chance + 0.003),
            lead=(1 - lone) * np.log((chance + 0.001) / (1.001 - chance)),
            novelty=own.novelty.clip(-1, 3),
            remoteness=own.remoteness.clip(-1, 3),
            contrast=contrast_db.clip(0, CLEAR_DB) / 10,
            audibility=audible_db.clip(0, CLEAR_DB) / 10,
            faintness=past.under_db.clip(0, CLEAR_DB) / 10,
            taught_share=past.taught_share,
            performing=np.maximum(past.taught_share - 0.4, 0),
            untaught=past.untaught,
            usual_score=past.usual_score,
            untaught_performing=past.untaught * past.taught_share,
            lone=lone,
            lone_performing=lone * past.taught_share,
            lone_untaught=lone * past.untaught,
            few=few,
            few_performing=few * past.taught_share,
            sustained=sustained,
            lasting=lasting,
            partial=partial,
            early=early,
            early_score=early * score,
            early_few=early * few,
            early_performing=early * past.taught_share,
            centred=found.centred * (1 - lasting),
            onset_score=np.maximum(at_onset, -3) * (1 - sustained),
            lasting_score=lasting * means[0],
            lasting_probability=lasting * (means[1] - chance),
        )
