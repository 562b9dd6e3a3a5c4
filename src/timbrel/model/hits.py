"""Naming hits: glance again and again after each onset, and answer as soon as it is clear."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from timbrel.dsp.frames import ONSET_FRAMES
from timbrel.dsp.levels import arrival
from timbrel.dsp.onsets import OnsetDetector
from timbrel.events import Event
from timbrel.features.onset import (
    GLANCE_FRAMES,
    NOTICE_MS,
    glance_levels,
    glance_ms,
    glance_points,
)
from timbrel.model.judge import Judge
from timbrel.model.odds import Candidate, Context, log_odds
from timbrel.model.stream import Stream, Timed
from timbrel.model.summary import Kind

# Onsets within 60 ms of a named one belong to the same sound.
SAME_SOUND_FRAMES = 30
# A hit has ended after 24 ms that are 36 dB under its peak, or near the level before it.
END_DB = 36
END_OVER_BEFORE_DB = 3
END_FRAMES = 12
LONGEST_FRAMES = 2500
# After lost audio, whatever is sounding would look like an onset.
DEAF_FRAMES = 20
# When a stream opens, or digital silence ends, the room's own hiss is an onset. Unlike a hit,
# it is faint and does not die away.
DIGITAL_SILENCE_DB = -105
HISS_DB = -45
DYING_DB = 6
# After a dropout, with sound only 170 ms before, the room returns at any level, and often with
# a small thump, as it does when a recorder starts.
DROPOUT_FRAMES = 85
RESUMED_DYING_DB = 14
# An untaught sound is worth reporting if it stands this far over what came before.
NOTICEABLE_DB = 12
LONG_AGO = -(10**9)


@dataclass(slots=True)
class Ringing:
    event: Event
    onset: int
    before_db: float
    peak_db: float
    last_loud: int
    longest: float


class HitTracker:
    def __init__(
        self,
        stream: Stream,
        judges: tuple[Judge, ...],
        top_hz: float,
        allowed: dict[int, Kind],
        *,
        report_unknown: bool,
    ) -> None:
        """`allowed` has the kinds of the labels that may be given at an onset."""
        self.starts: deque[tuple[int, int]] = deque(maxlen=256)
        """The start and the decision of recent hits, in samples."""
        self._stream, self._judges, self._top_hz = stream, judges, top_hz
        self._allowed, self._report_unknown = allowed, report_unknown
        self._glances = sum(glance_ms(n) <= stream.settings.latency_ms for n in range(len(judges)))
        self._detector = OnsetDetector(stream.rate, top_hz)
        self._context = Context(stream.tolerance, len(stream.labels))
        self._waiting: list[deque[Candidate]] = [deque() for _ in judges]
        self._ringing: Ringing | None = None
        self._named = deque([LONG_AGO], maxlen=4)
        self._strange_at = LONG_AGO
        self._followed = 0

    def push(self, samples: np.ndarray) -> list[Timed]:
        for onset in self._detector.push(samples):
            if onset >= DEAF_FRAMES or not self._stream.offset:
                hit = Candidate(onset)
                for queue in self._waiting:
                    queue.append(hit)
        events: list[Timed] = []
        for frame, _, hit, seen in self._due_glances() if self._waiting[-1] else ():
            events += self._follow(frame)
            hit.see(*seen)
            if len(hit.peaks_db) <= self._glances:
                events += self._consider(hit, last=len(hit.peaks_db) == self._glances)
            if len(hit.peaks_db) == len(self._judges):
                self._remember(hit)
        return events + self._follow(self._detector.framer.count - 1)

    def close(self) -> list[Timed]:
        events: list[Timed] = []
        for hit in self._waiting[self._glances - 1]:
            if hit.peaks_db:
                events += self._consider(hit, last=True)
        now = self._stream.samples.end
        if self._ringing:
            end = self._sample(self._ringing.last_loud)
            events.append(self._stream.finish(self._ringing.event, end, now))
        return [(now, event) for _, event in events]

    def _sample(self, frame: int) -> int:
        return self._stream.after(frame, ONSET_FRAMES)

    def _levels_db(self, first: int, last: int) -> list[float]:
        return (10 * np.log10(self._detector.bands.between(first, last + 1).sum(axis=1))).tolist()

    def _due_glances(self) -> list[tuple[int, int, Candidate, Any]]:
        """Judges all onsets whose wait is over together, which is what makes big blocks fast."""
        due = []
        for number, (queue, waited) in enumerate(zip(self._waiting, GLANCE_FRAMES, strict=True)):
            hits = []
            while queue and queue[0].onset + waited < self._detector.framer.count:
                hit = queue.popleft()
                if not any(0 < hit.onset - named < SAME_SOUND_FRAMES for named in self._named):
                    hits.append(hit)
            if not hits:
                continue
            onsets = np.array([hit.onset for hit in hits])
            points = glance_points(
                number, onsets, self._stream.samples, self._detector, self._top_hz
            )
            chances, taught, strangeness = self._judges[number].assess(points)
            before_db, peak_db = glance_levels(number, onsets, self._detector)
            columns = (
                chances.argmax(axis=1),
                log_odds(chances.max(axis=1) * taught),
                log_odds(taught),
                strangeness,
                peak_db,
            )
            rows = zip(chances, *(column.tolist() for column in columns), strict=True)
            for hit, level_db, seen in zip(hits, before_db.tolist(), rows, strict=True):
                hit.before_db = level_db
                due.append((hit.onset + waited, hit.onset, hit, seen))
        return sorted(due, key=lambda glance: glance[:2])

    def _consider(self, hit: Candidate, *, last: bool) -> list[Timed]:
        if hit.onset < self._named[-1] + SAME_SOUND_FRAMES or self._may_be_hiss(hit, last=last):
            return []
        if self._context.accepts(hit, last=last):
            return self._name(hit, taught=True) if hit.label in self._allowed else []
        if last and self._report_unknown and not self._ringing and hit.contrast_db > NOTICEABLE_DB:
            return self._name(hit, taught=False)
        return []

    def _may_be_hiss(self, hit: Candidate, *, last: bool) -> bool:
        if hit.before_db > DIGITAL_SILENCE_DB:
            return False
        faint = hit.peaks_db[-1] < HISS_DB
        if not last:
            return faint or hit.onset < 2
        earlier = hit.onset - DROPOUT_FRAMES
        resumed = self._levels_db(earlier, earlier)[0] > DIGITAL_SILENCE_DB
        fallen_db = hit.peaks_db[-1] - max(self._levels_db(hit.frame - 3, hit.frame))
        if resumed or (faint and earlier < 0):
            return fallen_db < RESUMED_DYING_DB
        return faint and fallen_db < DYING_DB

    def _remember(self, hit: Candidate) -> None:
        if self._context.is_taught(hit):
            if hit.onset in self._named:
                self._context.remember(hit, known=True)
        elif all(
            not 0 < abs(hit.onset - other) < 2 * SAME_SOUND_FRAMES
            for other in (*self._named, self._strange_at)
        ):
            self._strange_at = hit.onset
            self._context.remember(hit, known=False)

    def _name(self, hit: Candidate, *, taught: bool) -> list[Timed]:
        stream, now = self._stream, self._sample(hit.frame)
        waited_ms = NOTICE_MS + (hit.frame - hit.onset) * ONSET_FRAMES.hop_ms
        noticed = max(now - waited_ms * stream.rate // 1000, 0)
        start = noticed + arrival(stream.samples.between(noticed, now))
        event = stream.begin(start, now, hit.chances, taught=taught)
        if event is None:
            return []
        ended = []
        if self._ringing:
            end = min(self._sample(self._ringing.last_loud), start)
            ended.append(stream.finish(self._ringing.event, end, now))
        if taught:
            self._named.append(hit.onset)
            self.starts.append((start, now))
        longest = math.inf if taught and self._allowed[hit.label] == "lasting" else LONGEST_FRAMES
        self._ringing = Ringing(
            event, hit.onset, hit.before_db, hit.peaks_db[-1], hit.frame, longest
        )
        return [*ended, (now, event)]

    def _follow(self, last: int) -> list[Timed]:
        """Follows the open hit's level up to frame `last`, and ends it if it has died away."""
        first, self._followed = self._followed + 1, last
        if (hit := self._ringing) is None or first > last:
            return []
        for frame, level_db in enumerate(self._levels_db(first, last), first):
            hit.peak_db = max(hit.peak_db, level_db)
            if level_db > max(hit.peak_db - END_DB, hit.before_db + END_OVER_BEFORE_DB):
                hit.last_loud = frame
            if frame - hit.last_loud >= END_FRAMES or frame - hit.onset >= hit.longest:
                self._ringing = None
                end, now = self._sample(hit.last_loud), self._sample(frame)
                return [self._stream.finish(hit.event, end, now)]
        return []
