"""From a stream of samples to events, whatever the size of its blocks."""

from dataclasses import dataclass

import numpy as np

from timbrel.audio.samples import MAX_SAMPLE, as_float, check_finite, check_rate
from timbrel.dsp.segments import Pause
from timbrel.dsp.stretches import Stretches
from timbrel.dsp.threads import one_thread
from timbrel.errors import DataError
from timbrel.events import Event
from timbrel.features.recipe import Recipe
from timbrel.features.sound import Sound
from timbrel.model.hits import HitTracker
from timbrel.model.judge import Judge, Verdicts
from timbrel.model.lasting import LastingTracker
from timbrel.model.stream import Settings, Stream, Timed
from timbrel.model.summary import Summary
from timbrel.model.words import WordTracker

LONGEST_BLOCK_SECONDS = 6
# A sound that is typically shorter than this can also be named at its end.
BOUNDED_SECONDS = 2.5


@dataclass(frozen=True)
class Ears:
    """The judges for live use."""

    glances: tuple[Judge, ...]
    """One for each length of glance after an onset."""
    words: Judge | None
    """For a sound up to a pause."""
    windows: Judge | None
    """For the latest stretch of a sound that goes on."""


class Trackers:
    """The trackers that a model's labels need, for one unbroken run of audio."""

    def __init__(self, stream: Stream, ears: Ears, recipe: Recipe, summary: Summary) -> None:
        self.stream, self._recipe = stream, recipe
        kinds = [summary.kinds[label] for label in stream.labels]
        seconds = [summary.seconds[label] for label in stream.labels]
        self._stretches = stretches = Stretches(stream.rate, recipe.top_hz)
        self._hits = self._words = self._lasting = None

        at_onset = [
            kind == "hit" or stream.settings.latency_ms < (summary.delay_ms.get(label) or 1000)
            for label, kind in zip(stream.labels, kinds, strict=True)
        ]
        if ears.glances and any(at_onset):
            alone = ears.words is None or stream.settings.latency is not None
            allowed = {code: kind for code, kind in enumerate(kinds) if at_onset[code]}
            self._hits = HitTracker(
                stream, ears.glances, recipe.top_hz, allowed, report_unknown=alone
            )
        if words := ears.words:
            self._words = WordTracker(
                stream,
                lambda pause: self._assess(words, stretches.until_pause(pause)),
                [length < BOUNDED_SECONDS for length in seconds],
                self._is_named,
            )
        lasting = [
            label
            for label, kind, early in zip(stream.labels, kinds, at_onset, strict=True)
            if kind == "lasting" and not early
        ]
        if lasting and (windows := ears.windows):
            self._lasting = LastingTracker(
                stream,
                lambda began, now: self._assess(windows, stretches.window(began, now)),
                [summary.seconds[label] * (label in lasting) for label in stream.labels],
                min(summary.level_db[label] for label in lasting),
            )

    def push(self, samples: np.ndarray) -> list[Timed]:
        self.stream.samples.append(samples)
        events = self._hits.push(samples) if self._hits else []
        if self._words:
            for frame, level_db, above_db in self._stretches.push(samples):
                if self._lasting:
                    events += self._lasting.step(frame, level_db)
                events += self._words.step(frame, level_db, above_db)
        return events

    def close(self) -> list[Timed]:
        events = self._hits.close() if self._hits else []
        for tracker in (self._lasting, self._words):
            if tracker:
                events += tracker.close(self._stretches.framer.count - 1)
        return events

    def _assess(self, judge: Judge, sound: Sound) -> Verdicts:
        verdicts = judge.assess(self._recipe.point(sound)[None])
        return verdicts._replace(taught=0 * verdicts.taught) if sound.silent else verdicts

    def _is_named(self, pause: Pause) -> bool:
        first, now = self.stream.after(pause.began - 8), self.stream.after(pause.now)
        if self._hits and any(
            first <= start and decided <= now for start, decided in self._hits.starts
        ):
            return True
        return bool(self._lasting and self._lasting.named_until >= pause.start)


class Listener:
    """Feed it mono samples, and it gives each event as soon as it is decided."""

    def __init__(
        self,
        rate: int,
        labels: tuple[str, ...],
        ears: Ears,
        recipe: Recipe,
        summary: Summary,
        settings: Settings,
    ) -> None:
        self.rate = check_rate(rate)
        settings.check(ears.glances)
        self._start_at = lambda offset: Trackers(
            Stream(self.rate, labels, settings, offset), ears, recipe, summary
        )
        # A rehearsal fills every cache, so that the first real sound is as prompt as the rest.
        click = np.zeros(self.rate // 2, np.float32)
        click[self.rate // 10] = 1
        self._trackers = self._start_at(0)
        self.push(click)
        self.close()
        self._trackers = self._start_at(0)

    def push(self, samples: np.ndarray) -> list[Event]:
        samples, step = as_float(np.asarray(samples)), LONGEST_BLOCK_SECONDS * self.rate
        if samples.ndim != 1:
            raise DataError(f"A block is mono, of shape (samples,), not {samples.shape}.")
        events: list[Timed] = []
        with one_thread():
            # One product is the cheapest look at a block, and a bad sample spoils it.
            if not np.vdot(samples, samples) < MAX_SAMPLE:
                stream = self._trackers.stream
                check_finite(samples, self.rate, stream.offset + stream.samples.end)
            for start in range(0, len(samples), step):
                events += self._trackers.push(samples[start : start + step])
        return [event for _, event in sorted(events, key=lambda timed: timed[0])]

    def skip(self, lost_samples: int) -> list[Event]:
        """Ends what is open, and moves the clock past audio that was lost."""
        stream = self._trackers.stream
        events = [event for _, event in self._trackers.close()]
        self._trackers = self._start_at(stream.offset + stream.samples.end + lost_samples)
        return events

    def close(self) -> list[Event]:
        """Ends what is open."""
        return self.skip(0)
