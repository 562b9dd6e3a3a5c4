"""Naming hits: glance again and again after each onset, and answer as soon as it is clear."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from timbrel.analysis.frames import ONSET_FRAMES
from timbrel.analysis.glances import GLANCE_FRAMES, NOTICE_MS, glance_ms, glance_points
from timbrel.analysis.onsets import OnsetDetector
from timbrel.events import Event
from timbrel.model.judge import Judge
from timbrel.model.stream import Stream, Timed

FRAME_SECONDS = ONSET_FRAMES.hop_ms / 1000
# The log odds that each glance needs. An early answer cannot be taken back, so it must be surer.
NEEDED_ODDS = [3.0, 2.5, 2.5, 2.0, 1.0, 1.0]
EARLY_TOLERANCE = 0.0
LAST_ODDS = 0.5
# Onsets within 56 ms of a named one belong to the same sound.
SAME_SOUND_FRAMES = 28
# A hit has ended after 24 ms that are 30 dB under its peak, or near the level before it.
END_POWER = 1e-3
END_OVER_BEFORE = 2
END_FRAMES = 12
LONGEST_FRAMES = 2500
# After lost audio, whatever is sounding would look like an onset.
DEAF_FRAMES = 20
# Recent sounds set the odds for the next: amid clatter it waits, in a performance it hurries.
MEMORY_SECONDS = 6
TRUST = 1.0
TRUST_TOLERANCE = 0.1
DOUBT = 1.0
MOST_TRUST = 2.0
# An untaught sound is worth reporting, and remembering, if it is 10 dB over what came before.
NOTICEABLE = 10


def log_odds(chance: np.ndarray) -> np.ndarray:
    return np.log((chance + 1e-9) / (1 - chance + 1e-9))


@dataclass(slots=True)
class Glance:
    frame: int
    onset: int
    number: int
    odds: float
    taught_odds: float
    strangeness: float
    chances: np.ndarray


@dataclass(slots=True)
class Ringing:
    event: Event
    onset: int
    before: float
    peak: float
    last_loud: int


class HitTracker:
    def __init__(
        self,
        stream: Stream,
        judges: tuple[Judge, ...],
        top_hz: float,
        allowed: list[bool],
        *,
        report_unknown: bool,
    ) -> None:
        self.starts: deque[tuple[int, int]] = deque(maxlen=256)
        """The start and the decision of recent hits, in samples."""
        self._stream, self._top_hz, self._allowed = stream, top_hz, allowed
        self._report_unknown = report_unknown
        self._judges = judges
        self._last_chance = (
            sum(glance_ms(n) <= stream.settings.latency_ms for n in range(len(judges))) - 1
        )
        self._detector = OnsetDetector(stream.rate, top_hz)
        self._waiting: list[deque[int]] = [deque() for _ in judges]
        self._latest: dict[int, Glance] = {}
        self._ringing: Ringing | None = None
        self._named: deque[int] = deque([-(10**9)], maxlen=8)
        self._unknown_at = -(10**9)
        self._followed = 0
        self._known = self._strange = 0.0
        self._remembered_at = 0

    def push(self, samples: np.ndarray) -> list[Timed]:
        for onset in self._detector.push(samples):
            if onset >= DEAF_FRAMES or not self._stream.offset:
                for queue in self._waiting:
                    queue.append(onset)
        events: list[Timed] = []
        for glance in self._due_glances():
            events += self._follow(glance.frame)
            events += self._consider(glance, last=glance.number == self._last_chance)
        return events + self._follow(self._detector.framer.count - 1)

    def close(self) -> list[Timed]:
        events: list[Timed] = []
        for glance in list(self._latest.values()):
            if glance.number < self._last_chance:
                events += self._consider(glance, last=True)
        now = self._stream.samples.end
        if self._ringing:
            end = self._sample(self._ringing.last_loud)
            events.append(self._stream.finish(self._ringing.event, end, now))
        return [(now, event) for _, event in events]

    def _sample(self, frame: int) -> int:
        return (frame + 1) * self._stream.rate * ONSET_FRAMES.hop_ms // 1000

    def _power(self, first: int, last: int) -> list[float]:
        return self._detector.bands.between(first, last + 1).sum(axis=1).tolist()

    def _before(self, onset: int) -> float:
        return sum(self._power(onset - 14, onset - 5)) / 10

    def _due_glances(self) -> list[Glance]:
        """Judges all onsets whose wait is over together, which is what makes big blocks fast."""
        glances: list[Glance] = []
        count = self._detector.framer.count
        for number, queue in enumerate(self._waiting):
            onsets = []
            while queue and queue[0] + GLANCE_FRAMES[number] < count:
                onsets.append(queue.popleft())
            if not onsets:
                continue
            points = glance_points(
                number, np.array(onsets), self._stream.samples, self._detector, self._top_hz
            )
            chances, taught, strangeness = self._judges[number].assess(points)
            odds = log_odds(chances.max(axis=1) * taught).tolist()
            rows = zip(
                onsets, odds, log_odds(taught).tolist(), strangeness.tolist(), chances, strict=True
            )
            glances += [
                Glance(onset + GLANCE_FRAMES[number], onset, number, *rest) for onset, *rest in rows
            ]
        glances.sort(key=lambda glance: (glance.frame, glance.onset))
        return glances

    def _trust(self, frame: int) -> float:
        """The log odds that recent history adds to a sound being a taught one."""
        fading = math.exp((self._remembered_at - frame) * FRAME_SECONDS / MEMORY_SECONDS)
        self._known, self._strange = self._known * fading, self._strange * fading
        self._remembered_at = frame
        return min(TRUST * math.log((1 + self._known) / (1 + DOUBT * self._strange)), MOST_TRUST)

    def _accepts(self, glance: Glance, trust: float, *, last: bool) -> bool:
        tolerance = self._stream.tolerance
        if glance.strangeness > tolerance + TRUST_TOLERANCE * trust + (
            0 if last else EARLY_TOLERANCE
        ):
            return False
        if last:
            return glance.taught_odds + trust + 4 * tolerance >= LAST_ODDS
        return glance.odds + trust + 4 * min(tolerance, 0) >= NEEDED_ODDS[glance.number]

    def _consider(self, glance: Glance, *, last: bool) -> list[Timed]:
        onset, trust = glance.onset, self._trust(glance.frame)
        self._latest[onset] = glance
        if glance.number == len(self._judges) - 1:
            del self._latest[onset]
            self._remember(glance)
        if glance.number > self._last_chance or onset < self._named[-1] + SAME_SOUND_FRAMES:
            return []
        if self._accepts(glance, trust, last=last):
            return self._name(glance, taught=True) if self._allowed[glance.chances.argmax()] else []
        if last and self._report_unknown and not self._ringing and self._is_noticeable(glance):
            return self._name(glance, taught=False)
        return []

    def _is_noticeable(self, glance: Glance) -> bool:
        peak = max(self._power(glance.onset, glance.frame))
        return peak > NOTICEABLE * self._before(glance.onset)

    def _remember(self, glance: Glance) -> None:
        """With the longest glance as hindsight, counts the onset as a known or a strange one."""
        if glance.onset in self._named and self._accepts(glance, 0, last=True):
            self._known += 1
        elif (
            glance.onset >= self._unknown_at + 2 * SAME_SOUND_FRAMES
            and not any(
                0 < abs(glance.onset - named) < 2 * SAME_SOUND_FRAMES for named in self._named
            )
            and not self._accepts(glance, 0, last=True)
        ):
            self._unknown_at = glance.onset
            self._strange += 1

    def _name(self, glance: Glance, *, taught: bool) -> list[Timed]:
        stream, now = self._stream, self._sample(glance.frame)
        start = max(self._sample(glance.onset) - NOTICE_MS * stream.rate // 1000, 0)
        start = max(start, now - int(min(stream.settings.latency_ms, 1000) * stream.rate / 1000))
        event = stream.begin(start, now, glance.chances, taught=taught)
        if event is None:
            return []
        ended = []
        if self._ringing:
            end = min(self._sample(self._ringing.last_loud), start)
            ended.append(stream.finish(self._ringing.event, end, now))
        if taught:
            self._named.append(glance.onset)
            self.starts.append((start, now))
        peak = max(self._power(glance.onset, glance.frame))
        self._ringing = Ringing(event, glance.onset, self._before(glance.onset), peak, glance.frame)
        return [*ended, (now, event)]

    def _follow(self, last: int) -> list[Timed]:
        """Follows the open hit's level up to frame `last`, and ends it if it has died away."""
        first, self._followed = self._followed + 1, last
        if (hit := self._ringing) is None or first > last:
            return []
        for frame, power in enumerate(self._power(first, last), first):
            hit.peak = max(hit.peak, power)
            if power > max(END_POWER * hit.peak, END_OVER_BEFORE * hit.before):
                hit.last_loud = frame
            if frame - hit.last_loud >= END_FRAMES or frame - hit.onset >= LONGEST_FRAMES:
                self._ringing = None
                return [
                    self._stream.finish(hit.event, self._sample(hit.last_loud), self._sample(frame))
                ]
        return []
