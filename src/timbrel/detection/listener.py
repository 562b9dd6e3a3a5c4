"""From a stream of samples to events, whatever the size of its blocks."""

import time
from collections import deque
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.samples import MAX_SAMPLE, as_float, as_samples, check_finite, check_rate
from timbrel.audio.source import Gap
from timbrel.detection.candidates import LONGEST_BLOCK_SECONDS, ONSET_WINDOWS, Finder
from timbrel.detection.decisions import Decider
from timbrel.detection.detector import Detector, Settings
from timbrel.detection.sets import WATCHING
from timbrel.detection.strength import Strength
from timbrel.detection.tracks import SAME_SOUND_MS, UNTAUGHT, Change, Track, Vote
from timbrel.dsp.bands import TOP_HZ
from timbrel.dsp.levels import arrival, loudest_db
from timbrel.dsp.threads import one_thread
from timbrel.errors import DataError
from timbrel.events import UNKNOWN, Event
from timbrel.features.attack import LEAD_MS, PEAK_MS, SLACK_MS
from timbrel.features.classic import classic_axes
from timbrel.features.pieces import first_piece

# An end event's bass, treble and attack are of at most this much of the sound's beginning.
AXES_SECONDS = 1


@dataclass(slots=True)
class _Sounding:
    event: Event
    start: int
    share_db: float
    """Its part in the level of a stroke of several."""
    opening: np.ndarray | None = None
    """Its first samples, once they have all come: the stream does not keep them for long."""


class _Run:
    """One unbroken run of audio. Positions count samples from its start, which is at `offset`."""

    def __init__(
        self,
        rate: int,
        labels: tuple[str, ...],
        detector: Detector,
        settings: Settings,
        offset: int,
        finder: Finder | None = None,
    ) -> None:
        self._rate, self._labels, self._settings, self.offset = rate, labels, settings, offset
        self._finder = finder or Finder(rate, detector.recipe, detector.windows)
        self._samples = self._finder.samples
        # After lost audio, whatever is sounding would look like an onset.
        self._decider = Decider(detector, settings, deaf_ms=SAME_SOUND_MS if offset else 0)
        self._sounding: dict[Track, _Sounding] = {}
        self._strength = Strength(rate, detector)
        self._struck: deque[Vote] = deque()
        """Hits whose attacks are yet to be remembered."""
        self._lead = rate // 100
        self.length = 0

    def push(self, samples: np.ndarray) -> list[Event]:
        self.length += len(samples)
        return self._events(self._decider.push(self._finder.push(samples)))

    def close(self) -> list[Event]:
        changes = (
            self._decider.push(self._finder.push(self._finder.silence())) if self.length else []
        )
        return self._events(changes + self._decider.close())

    def _events(self, changes: list[Change]) -> list[Event]:
        events = [(self._end if c.ended else self._begin)(c.track) for c in changes]
        self._remember_attacks(self._finder.now_ms)
        for sounding in self._sounding.values():
            if (
                sounding.opening is None
                and self.length > sounding.start + AXES_SECONDS * self._rate
            ):
                sounding.opening = self._opening(sounding).copy()
        return [event for event in events if event]

    def _remember_attacks(self, now_ms: int) -> None:
        while self._struck and self._struck[0].start_ms + PEAK_MS <= now_ms:
            vote = self._struck.popleft()
            self._strength.remember(vote, self._attack(vote.start_ms, LEAD_MS + SLACK_MS, PEAK_MS))

    def _attack(self, onset_ms: int, before_ms: int, after_ms: int) -> np.ndarray:
        edges = (ms * self._rate // 1000 for ms in (onset_ms - before_ms, onset_ms + after_ms))
        return self._samples.between(*edges)

    def _level_db(self, vote: Vote, start: int, decided: int) -> float:
        """Of all that sounds, at its peak."""
        if (
            vote.window.sort == "sliding"
            or vote.label == UNTAUGHT
            or vote.window.length_ms >= PEAK_MS
        ):
            return loudest_db(self._samples.between(start - self._lead, decided), self._rate)
        heard = self._attack(vote.start_ms, LEAD_MS, vote.window.length_ms)
        return self._strength.expected_peak_db(vote, heard)

    def _position(self, time_ms: int) -> int:
        return min(max(time_ms, 0) * self._rate // 1000, self.length)

    def _seconds(self, position: int) -> float:
        return (self.offset + position) / self._rate

    def _opening(self, sounding: _Sounding) -> np.ndarray:
        if sounding.opening is not None:
            return sounding.opening
        stop = min(sounding.start + AXES_SECONDS * self._rate, self.length)
        return self._samples.between(sounding.start - self._lead, stop)

    def _begin(self, track: Track) -> Event | None:
        vote, settings = track.vote, self._settings
        if vote.window.sort == "onset" and vote.label != UNTAUGHT and not vote.together:
            self._finder.pass_over(vote.start_ms, but=(WATCHING, ONSET_WINDOWS[-1]))
        start, decided = self._position(track.start_ms), self._position(vote.now_ms)
        if start >= decided:
            return None
        self._remember_attacks(vote.now_ms)
        share_db = self._strength.share_db(vote)
        level_db = self._level_db(vote, start, decided) + share_db
        if vote.window.sort != "sliding":
            start += arrival(self._samples.between(start, self._position(vote.end_ms)))
            self._struck.append(vote)
        start = max(start, decided - int(min(settings.latency_ms * self._rate / 1000, decided)))
        if settings.min_level is not None and level_db < settings.min_level:
            return None
        taught = vote.label != UNTAUGHT
        nearest = self._labels[vote.label if taught else vote.probabilities.argmax()]
        event = Event(
            *(
                "start",
                nearest if taught else UNKNOWN,
                self._seconds(start),
                self._seconds(decided),
            ),
            confidence=vote.confidence if taught else float(vote.probabilities.max()),
            level_db=level_db,
            nearest=nearest,
            probabilities=dict(zip(self._labels, vote.probabilities.tolist(), strict=True)),
        )
        self._sounding[track] = _Sounding(event, start, share_db)
        return event

    def _end(self, track: Track) -> Event | None:
        if not (sounding := self._sounding.pop(track, None)):
            return None
        end = max(self._position(track.end_ms), sounding.start + 1)
        audio = self._opening(sounding)[: self._lead + end - sounding.start]
        bass, treble, attack = classic_axes(first_piece(audio, self._rate, TOP_HZ).full_mel)
        ended = replace(sounding.event, kind="end", end=self._seconds(end))
        peak_db = ended.level_db
        if track.vote.window.sort != "sliding" and ended.label != UNKNOWN:
            peak = audio[self._lead // 2 : self._lead + PEAK_MS * self._rate // 1000]
            peak_db = loudest_db(peak, self._rate) + sounding.share_db
        return replace(ended, bass=bass, treble=treble, attack=attack, peak_db=peak_db)


class Listener:
    """Feed it mono samples, and it gives each event as soon as it is decided."""

    def __init__(
        self, rate: int, labels: tuple[str, ...], detector: Detector, settings: Settings
    ) -> None:
        self.rate = check_rate(rate)
        self.is_live = False
        """Samples come as they are heard, so that events can be given their time of day."""
        self._pushed_at = 0.0
        settings.check(detector)
        self._start_at = partial(_Run, self.rate, labels, detector, settings)
        # A dry run fills every cache, so that the first real sound is as prompt as the rest.
        click = np.zeros(self.rate // 4, np.float32)
        click[self.rate // 10] = 1
        self._run = self._start_at(0)
        self.push(click)
        self.close()
        self._run = self._start_at(0)

    def find_with(self, finder: Finder) -> None:
        """Starts again, and takes its candidates from this."""
        self._run = self._start_at(0, finder)

    def hear(self, block: np.ndarray | Gap) -> list[Event]:
        """Takes whatever a source gives."""
        return self.skip(block.samples) if isinstance(block, Gap) else self.push(block)

    def push(self, samples: ArrayLike) -> list[Event]:
        self._pushed_at = time.time()
        samples, step = as_float(as_samples(samples)), LONGEST_BLOCK_SECONDS * self.rate
        if samples.shape[1:] not in ((), (1,)):
            raise DataError(f"A block is mono, of shape (n,) or (n, 1), not {samples.shape}.")
        samples = samples.reshape(-1)
        events: list[Event] = []
        with one_thread():
            # One product is the cheapest look at a block, and a bad sample spoils it.
            if not np.vdot(samples, samples) < MAX_SAMPLE:
                check_finite(samples, self.rate, self._run.offset + self._run.length)
            for start in range(0, len(samples), step):
                events += self._run.push(samples[start : start + step])
        return self._timed(events)

    def skip(self, lost_samples: int) -> list[Event]:
        """Ends what is open, and moves the clock past audio that was lost."""
        if not isinstance(lost_samples, Integral) or lost_samples < 0:
            raise DataError(f"skip takes a number of samples, not {lost_samples!r}.")
        with one_thread():
            events = self._timed(self._run.close())
        self._run = self._start_at(self._run.offset + self._run.length + lost_samples)
        return events

    def close(self) -> list[Event]:
        """Ends what is open."""
        return self.skip(0)

    def _timed(self, events: list[Event]) -> list[Event]:
        """Counting back from the newest sample keeps a sound card's clock from drifting away."""
        if not self.is_live:
            return events
        zero = self._pushed_at - (self._run.offset + self._run.length) / self.rate
        moments = (zero + (e.start if e.end is None else e.end) for e in events)
        times = (datetime.fromtimestamp(moment, UTC).astimezone() for moment in moments)
        return [replace(event, time=at) for event, at in zip(events, times, strict=True)]
