"""From a stream of samples to events, whatever the size of its blocks."""

from dataclasses import dataclass, replace

import numpy as np

from timbrel.audio.samples import MAX_SAMPLE, as_float, check_finite, check_rate
from timbrel.detection.candidates import LONGEST_BLOCK_SECONDS, Finder
from timbrel.detection.decisions import Decider
from timbrel.detection.detector import Detector, Settings
from timbrel.detection.tracks import SAME_SOUND_MS, UNTAUGHT, Change, Track
from timbrel.dsp.bands import TOP_HZ
from timbrel.dsp.levels import arrival, loudest_db
from timbrel.dsp.threads import one_thread
from timbrel.errors import DataError
from timbrel.events import UNKNOWN, Event
from timbrel.features.classic import classic_axes
from timbrel.features.pieces import first_piece

# An end event's bass, treble and attack are of at most this much of the sound's beginning.
AXES_SECONDS = 1


@dataclass(slots=True)
class _Sounding:
    event: Event
    start: int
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
    ) -> None:
        self._rate, self._labels, self._settings, self.offset = rate, labels, settings, offset
        self._finder = Finder(rate, detector.recipe, detector.windows)
        self._samples = self._finder.samples
        # After lost audio, whatever is sounding would look like an onset.
        self._decider = Decider(detector, settings, deaf_ms=SAME_SOUND_MS if offset else 0)
        self._sounding: dict[Track, _Sounding] = {}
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
        for sounding in self._sounding.values():
            if (
                sounding.opening is None
                and self.length > sounding.start + AXES_SECONDS * self._rate
            ):
                sounding.opening = self._opening(sounding).copy()
        return [event for event in events if event]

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
        if vote.label != UNTAUGHT:
            self._finder.named_ms = track.own_onsets_ms
        start, decided = self._position(track.start_ms), self._position(vote.now_ms)
        if start >= decided:
            return None
        if vote.window.sort == "onset":
            start += arrival(self._samples.between(start, self._position(vote.end_ms)))
        start = max(start, decided - int(min(settings.latency_ms * self._rate / 1000, decided)))
        level_db = loudest_db(self._samples.between(start, decided), self._rate)
        if settings.min_level is not None and level_db < settings.min_level:
            return None
        taught, nearest = vote.label != UNTAUGHT, self._labels[vote.probabilities.argmax()]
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
        self._sounding[track] = _Sounding(event, start)
        return event

    def _end(self, track: Track) -> Event | None:
        if not (sounding := self._sounding.pop(track, None)):
            return None
        end = max(self._position(track.end_ms), sounding.start + 1)
        audio = self._opening(sounding)[: self._lead + end - sounding.start]
        bass, treble, attack = classic_axes(first_piece(audio, self._rate, TOP_HZ).full_mel)
        ended = replace(sounding.event, kind="end", end=self._seconds(end))
        return replace(ended, bass=bass, treble=treble, attack=attack)


class Listener:
    """Feed it mono samples, and it gives each event as soon as it is decided."""

    def __init__(
        self, rate: int, labels: tuple[str, ...], detector: Detector, settings: Settings
    ) -> None:
        self.rate = check_rate(rate)
        settings.check(detector)
        self._start_at = lambda offset: _Run(self.rate, labels, detector, settings, offset)
        # A dry run fills every cache, so that the first real sound is as prompt as the rest.
        click = np.zeros(self.rate // 4, np.float32)
        click[self.rate // 10] = 1
        self._run = self._start_at(0)
        self.push(click)
        self.close()
        self._run = self._start_at(0)

    def push(self, samples: np.ndarray) -> list[Event]:
        samples, step = as_float(np.asarray(samples)), LONGEST_BLOCK_SECONDS * self.rate
        if samples.ndim != 1:
            raise DataError(f"A block is mono, of shape (samples,), not {samples.shape}.")
        events: list[Event] = []
        with one_thread():
            # One product is the cheapest look at a block, and a bad sample spoils it.
            if not np.vdot(samples, samples) < MAX_SAMPLE:
                check_finite(samples, self.rate, self._run.offset + self._run.length)
            for start in range(0, len(samples), step):
                events += self._run.push(samples[start : start + step])
        return events

    def skip(self, lost_samples: int) -> list[Event]:
        """Ends what is open, and moves the clock past audio that was lost."""
        with one_thread():
            events = self._run.close()
        self._run = self._start_at(self._run.offset + self._run.length + lost_samples)
        return events

    def close(self) -> list[Event]:
        """Ends what is open."""
        return self.skip(0)
