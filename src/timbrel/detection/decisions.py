"""From a stream's observations to the starts and ends of its sounds. It needs no samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from timbrel.detection.candidates import (
    DIGITAL_SILENCE_DB,
    LOOK_EVERY_MS,
    ROLL_WINDOW,
    Candidates,
    Observations,
    Window,
)
from timbrel.detection.detector import Detector, Settings
from timbrel.detection.evidence import Evidence, Examiner
from timbrel.detection.policy import Terms, odds_shift, verdict
from timbrel.detection.sets import WATCHING, Kit
from timbrel.detection.tracks import AUDIBLE_DB, UNTAUGHT, Change, Track, Tracker, Vote
from timbrel.dsp.frames import ONSET_FRAMES


class Decider:
    """For one unbroken run of audio. Nothing that starts before `deaf_ms` is named."""

    def __init__(self, detector: Detector, settings: Settings, deaf_ms: int = 0) -> None:
        self._detector, self._settings, self._deaf_ms = detector, settings, deaf_ms
        self._strictness = np.broadcast_to(settings.strictness, len(detector.profiles))
        laxer = min(odds_shift(self._strictness.min()) / 4, 0)
        self._examiner = Examiner(detector, detector.policy.least_score + laxer)
        self._kit = Kit()
        self._later: list[Vote] = []
        allowed = [w for w in detector.windows if w.length_ms <= settings.latency_ms]
        self._longest_ms = max(window.length_ms for window in allowed)
        rolls = detector.sets_by_window[ROLL_WINDOW] if ROLL_WINDOW in allowed else None
        rolling = set(np.flatnonzero(rolls.labels).tolist()) if rolls else ()
        self._tracker = Tracker(detector.profiles, self._longest_ms, rolling)
        onset = [window for window in allowed if window.sort == "onset"]
        self._noticing = onset[-1] if onset else allowed[0]
        """The window in which untaught sounds are noticed."""

    def push(self, observations: Observations) -> list[Change]:
        evidence = (
            self._examiner.examine(observations.candidates) if observations.candidates else []
        )
        if self._settings.unknown:
            self._later += self._untaught(observations)
        return self.decide(evidence, observations.levels_db)

    def decide(self, evidence: list[Evidence], levels_db: np.ndarray) -> list[Change]:
        self._tracker.levels_db.append(levels_db)
        now_ms, changes = self._now_ms, []
        if evidence or self._later:
            for one in evidence:
                if one.window == WATCHING and one.sets is not None:
                    self._watch(one, one.sets)
            votes = [vote for one in evidence for vote in self._votes(one)]
            votes += [vote for vote in self._later if vote.now_ms <= now_ms]
            self._later = [vote for vote in self._later if vote.now_ms > now_ms]
            votes.sort(key=lambda vote: (vote.now_ms, vote.start_ms, -vote.confidence))
            for vote in votes:
                changes += self._tracker.count(vote)
        return changes + self._tracker.follow(now_ms)

    def close(self) -> list[Change]:
        self._later = [vote._replace(now_ms=self._now_ms) for vote in self._later]
        return self.decide([], np.zeros(0)) + self._tracker.close(self._now_ms)

    @property
    def _now_ms(self) -> int:
        return self._tracker.levels_db.end * ONSET_FRAMES.hop_ms

    def _watch(self, evidence: Evidence, sets: np.ndarray) -> None:
        policy, lead = self._detector.policy, self._detector.sets_by_window[WATCHING].lead(sets)
        odds = policy.onset.taught_odds(evidence.terms) + policy.set_odds * (
            lead > policy.pair_lead
        )
        self._kit.remember(evidence.candidates.now_ms, 1 / (1 + np.exp(-odds)), lead)

    def _allowed(self, found: Candidates) -> np.ndarray:
        allowed = found.now_ms - found.start_ms <= self._settings.latency_ms
        if self._settings.min_level is not None:
            allowed &= found.level_db >= self._settings.min_level
        return allowed & (found.start_ms >= self._deaf_ms)

    def _votes(self, evidence: Evidence) -> Iterator[Vote]:
        window, found, labels, probabilities, matrix, sets = evidence
        policy, allowed = self._detector.policy, self._allowed(found)
        if window.sort == "roll" and sets is not None:
            taught = self._detector.sets_by_window[window].taught_odds(sets)
            allowed &= found.level_db > found.floor_db + 2 * AUDIBLE_DB
            yield from self._set_votes(evidence, allowed, taught, policy.roll_needed)
            return
        terms, strictness = Terms(*matrix), self._strictness[labels]
        last = self._settings.latency is not None and window.length_ms == self._longest_ms
        rule = policy.onset if window.sort == "onset" else policy.sliding
        confidence, accepted = rule.weigh(matrix, window.length_ms, strictness, last=last)
        allowed &= labels == probabilities.argmax(axis=1)
        # What was not heard to rise out of the room has to stand out of it, or it is the room.
        has_risen = (window.sort == "onset") & (found.before_db >= DIGITAL_SILENCE_DB)
        has_risen &= found.level_db > found.before_db + AUDIBLE_DB / 2
        allowed &= has_risen | (terms.audibility >= AUDIBLE_DB / 10)
        accepted &= allowed
        voting = accepted | (allowed & (confidence > 0.5))
        # This classifier still says whether a sound is taught, but that of sets may name it.
        heard_kit = in_kit = np.zeros(len(found), bool)
        if hits := self._detector.sets_by_window.get(WATCHING):
            heard_kit = self._kit.is_played(found.start_ms)
            in_kit = (heard_kit | self._detector.kit) & hits.labels[labels]
            accepted &= ~in_kit
        if sets is not None:
            lead, taught = (
                self._detector.sets_by_window[window].lead(sets),
                rule.taught_odds(matrix),
            )
            if window.sort == "sliding":
                allowed &= lead > policy.lasting_lead
            else:
                is_clear = (window == WATCHING) & (lead > policy.pair_lead)
                allowed &= in_kit | is_clear
                taught += policy.set_odds * (heard_kit | is_clear)
            needed = 0 if last else policy.sets_needed_by_ms.get(window.length_ms, 0)
            yield from self._set_votes(evidence, allowed, taught, needed)
        if window.sort == "sliding":
            voting = accepted | ((terms.sustained > 0) & (terms.score > policy.holding_score))
        for row in voting.nonzero()[0].tolist():
            outcome = bool(accepted[row]), float(confidence[row]), probabilities[row]
            vote = _vote(window, found, row, int(labels[row]), *outcome)
            yield self._at_its_peak(vote) if last else vote

    def _at_its_peak(self, vote: Vote) -> Vote:
        """A latency cap can end the looks before the peak, and the hit would seem a mere echo."""
        scorer = self._detector.scorers_by_window[vote.window]
        return vote._replace(level_db=vote.level_db + float(scorer.rise_db[vote.label]))

    def _set_votes(
        self, evidence: Evidence, allowed: np.ndarray, taught: np.ndarray, needed: float
    ) -> Iterator[Vote]:
        """One for each label that is likely enough to be in a candidate."""
        if evidence.sets is None or not allowed.any():
            return
        window, strictness = evidence.window, self._strictness
        presence = self._detector.sets_by_window[window].presence(evidence.sets).clip(1e-6, 1)
        confidence, accepted = verdict(taught[:, None], 1 / presence - 1, needed, strictness)
        voting = accepted | ((window.sort == "roll") & (confidence > 0.5))
        for row, label in np.argwhere(voting & allowed[:, None]).tolist():
            chances = presence[row]
            together = tuple(sorted({label, *np.flatnonzero(chances > 0.5).tolist()}))
            outcome = (
                bool(accepted[row, label]),
                float(confidence[row, label]),
                chances / chances.sum(),
            )
            yield _vote(window, evidence.candidates, row, label, *outcome)._replace(
                together=together
            )

    def _untaught(self, observations: Observations) -> Iterator[Vote]:
        """For clearly audible sounds, votes cast once every window has had its chance."""
        if not (found := observations.candidates.get(self._noticing)):
            return
        clear = found.level_db > np.maximum(found.before_db, found.floor_db) + 2 * AUDIBLE_DB
        if not (found := found[clear & (found.start_ms >= self._deaf_ms)]):
            return
        scorer = self._detector.scorers_by_window[self._noticing]
        probabilities = scorer.scores(scorer.scorer.distances(found.points)).probability
        wait_ms = int(min(self._longest_ms + LOOK_EVERY_MS, self._settings.latency_ms))
        wait_ms -= wait_ms % ONSET_FRAMES.hop_ms
        for row, chances in enumerate(probabilities):
            vote = _vote(self._noticing, found, row, UNTAUGHT, True, 0.0, chances)
            yield vote._replace(now_ms=max(vote.now_ms, vote.start_ms + wait_ms))


def _vote(
    window: Window,
    found: Candidates,
    row: int,
    label: int,
    accepted: bool,
    confidence: float,
    probabilities: np.ndarray,
) -> Vote:
    times_ms = int(found.now_ms[row]), int(found.start_ms[row]), int(found.end_ms[row])
    levels_db = float(found.level_db[row]), float(found.before_db[row])
    return Vote(
        *times_ms, *levels_db, label, accepted, confidence, probabilities, window, found.points[row]
    )


def sounds_in(changes: Iterable[Change]) -> list[Track]:
    return [change.track for change in changes if change.ended]


def detect(detector: Detector, observations: Observations, settings: Settings) -> list[Track]:
    """The sounds of a whole recording."""
    decider = Decider(detector, settings)
    return sounds_in(decider.push(observations) + decider.close())
