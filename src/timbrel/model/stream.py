"""What the trackers of one stream share: its samples, its settings, and the making of events."""

import math
from dataclasses import dataclass, replace

import numpy as np

from timbrel.dsp.bands import TOP_HZ
from timbrel.dsp.frames import SOUND_FRAMES, Layout
from timbrel.dsp.history import History
from timbrel.dsp.levels import loudest_db
from timbrel.errors import DataError
from timbrel.events import UNKNOWN, Event
from timbrel.features.classic import classic_axes
from timbrel.features.pieces import first_piece
from timbrel.model.judge import Judge, tolerance

KEPT_SECONDS = 6
# An end event's bass, treble and attack are of at most this much of the sound's beginning.
AXES_SECONDS = 1
SHORTEST_LATENCY_MS = 4

Timed = tuple[int, Event]
"""An event, after the number of samples that it had to wait for."""


@dataclass(frozen=True)
class Settings:
    unknown: bool = False
    strictness: float = 0.5
    min_level: float | None = None
    latency: float | None = None

    def __post_init__(self) -> None:
        tolerance(self.strictness)
        if self.latency is not None and not self.latency >= SHORTEST_LATENCY_MS:
            raise DataError(f"latency is at least {SHORTEST_LATENCY_MS} ms, not {self.latency}.")
        if self.min_level is not None and math.isnan(self.min_level):
            raise DataError("min_level is a level in dBFS, such as -40, not nan.")

    def check(self, glances: tuple[Judge, ...]) -> None:
        if self.latency is not None and not glances:
            raise DataError("A latency cap needs a model trained with the full features.")

    @property
    def latency_ms(self) -> float:
        return math.inf if self.latency is None else self.latency


class Stream:
    """One unbroken run of audio. Positions count samples from its start."""

    def __init__(self, rate: int, labels: tuple[str, ...], settings: Settings, offset: int) -> None:
        self.rate, self.labels, self.settings, self.offset = rate, labels, settings, offset
        self.tolerance = tolerance(settings.strictness)
        self.samples = History(KEPT_SECONDS * rate)

    def seconds(self, position: int) -> float:
        return (self.offset + position) / self.rate

    def after(self, frame: int, layout: Layout = SOUND_FRAMES) -> int:
        """The position at which a frame is complete."""
        return (frame + 1) * self.rate * layout.hop_ms // 1000

    def begin(self, start: int, decided: int, chances: np.ndarray, *, taught: bool) -> Event | None:
        """The start event, unless the settings leave this sound out."""
        late = decided - start > self.settings.latency_ms * self.rate / 1000
        if late or not (taught or self.settings.unknown):
            return None
        level_db = loudest_db(self._audio(start, decided, decided), self.rate)
        if self.settings.min_level is not None and level_db < self.settings.min_level:
            return None
        nearest = self.labels[chances.argmax()]
        return Event(
            *("start", nearest if taught else UNKNOWN, self.seconds(start), self.seconds(decided)),
            confidence=float(chances.max()),
            level_db=level_db,
            nearest=nearest,
            probabilities=dict(zip(self.labels, chances.tolist(), strict=True)),
        )

    def finish(self, event: Event, end: int, now: int) -> Timed:
        start = round(event.start * self.rate) - self.offset
        end = min(max(end, start + 1), now)
        audio = self._audio(start - self.rate // 100, end, now)[: AXES_SECONDS * self.rate]
        bass, treble, attack = classic_axes(first_piece(audio, self.rate, TOP_HZ).full_mel)
        ended = replace(event, kind="end", end=self.seconds(end))
        return now, replace(ended, bass=bass, treble=treble, attack=attack)

    def _audio(self, start: int, stop: int, now: int) -> np.ndarray:
        return self.samples.between(max(start, now - self.samples.keep), stop)
