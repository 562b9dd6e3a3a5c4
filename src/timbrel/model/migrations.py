"""Models of format 1, as today's tagger and detector. The names here are that format's own."""

import math
from dataclasses import dataclass, fields

import numpy as np

from timbrel.classifiers.calibration import NO_RIVAL, Calibration
from timbrel.classifiers.scorer import ClassifierName, Scorer
from timbrel.detection.candidates import ONSET_WINDOWS, Window
from timbrel.detection.detector import Detector, Profile
from timbrel.detection.policy import fitted_policy
from timbrel.detection.scores import WindowScorer
from timbrel.features.recipe import Recipe
from timbrel.model.summary import Summary
from timbrel.model.tagger import Tagger

# Format 1 measured neither of these, so each kind gets what the old listener allowed.
PAUSE_MS = {"hit": 0, "bounded": 150, "lasting": 150}
BODY_MS = 60
LONG_PAUSE_MS, PAUSING_SECONDS = 800, 3
# Its classifier of words saw them whole, so they get roomy windows.
WORD_WINDOWS_MS = (384, 640, 1024, 2048)
LASTING_WINDOW_MS = 1024
# In the old classifier's log odds: where the threshold lies, and what makes a score of 1.
THRESHOLD_ODDS, UNIT_ODDS = 2, 2
PLAIN_UNIT = 0.7


@dataclass(frozen=True, eq=False)
class Judge:
    classifier: ClassifierName
    labels: int
    origin: np.ndarray
    projection: np.ndarray
    centroids: np.ndarray
    centres: np.ndarray
    precisions: np.ndarray
    table: np.ndarray
    units: np.ndarray
    sharpness: float = 1.0
    typical: float = 0.0
    limit: float = 1.0

    def scorer(self) -> Scorer:
        return Scorer(*(getattr(self, field.name) for field in fields(Scorer)))

    def calibration(self) -> Calibration:
        return Calibration(self.sharpness, self.typical, self.limit)

    def for_window(self, window: Window) -> WindowScorer:
        scorer, known = self.scorer(), self.calibration()
        ones = np.ones(scorer.labels, np.float32)
        if len(scorer.centroids) > scorer.labels:
            threshold, unit = np.array([THRESHOLD_ODDS, UNIT_ODDS]) / known.inverse_temperature
        else:
            # With no background to beat, a typical example scores 1.
            threshold, unit = NO_RIVAL - math.log(2) - PLAIN_UNIT, PLAIN_UNIT
        return WindowScorer(
            *(window, scorer, known.inverse_temperature),
            threshold=ones * float(threshold),
            unit=ones * float(unit),
            typical_novelty=ones * math.log(2),
            typical_remoteness=ones * known.typical_novelty,
            rise_db=0 * ones,
        )


@dataclass(frozen=True)
class Ears:
    glances: tuple[Judge, ...]
    words: Judge | None
    windows: Judge | None


@dataclass(frozen=True)
class Format1:
    labels: tuple[str, ...]
    recipe: Recipe
    judge: Judge
    ears: Ears
    summary: Summary

    def tagger(self) -> Tagger:
        return Tagger(self.judge.scorer(), self.judge.calibration())

    def detector(self) -> Detector:
        profiles, ears = tuple(map(self._profile, self.labels)), self.ears
        scorers = list(map(Judge.for_window, ears.glances, ONSET_WINDOWS, strict=False))
        for length_ms, lasting in sorted({(p.window_ms, p.lasting) for p in profiles}):
            # A model of hits alone had none for words, so that for whole sounds stands in.
            judge = (lasting and ears.windows) or ears.words or self.judge
            scorers.append(judge.for_window(Window("sliding", length_ms)))
        return Detector(self.recipe, tuple(scorers), profiles, fitted_policy("format 1"))

    def _profile(self, label: str) -> Profile:
        summary = self.summary
        kind, seconds = summary.kinds[label], summary.seconds[label]
        fitting = [ms for ms in WORD_WINDOWS_MS if ms >= 1200 * seconds] or [LASTING_WINDOW_MS]
        return Profile(
            length_ms=1000 * seconds,
            body_ms=BODY_MS,
            pause_ms=LONG_PAUSE_MS if seconds > PAUSING_SECONDS else PAUSE_MS[kind],
            sustained=kind != "hit",
            window_ms=min(fitting[0], LASTING_WINDOW_MS) if kind == "lasting" else fitting[0],
            level_db=summary.level_db[label],
            examples=summary.clips[label],
        )
