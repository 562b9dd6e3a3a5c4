"""Naming bounded sounds, such as words and barks, at the first pause after which it is clear."""

from collections.abc import Callable

from timbrel.dsp.segments import Pause, Segmenter
from timbrel.dsp.stretches import LONGEST_FRAMES
from timbrel.events import Event
from timbrel.model.judge import Verdicts
from timbrel.model.stream import Stream, Timed

# At a pause the word may yet go on, so the answer has to be surer than at its end.
NEEDED_AT_PAUSE = 0.85
NEEDED_AT_END = 0.5
# What is sounding in the first 40 ms after lost audio has lost its beginning.
DEAF_FRAMES = 5


class WordTracker:
    def __init__(
        self,
        stream: Stream,
        look: Callable[[Pause], Verdicts],
        allowed: list[bool],
        is_named: Callable[[Pause], bool],
    ) -> None:
        """`is_named` tells whether another tracker has already answered for a sound."""
        self._stream, self._look = stream, look
        self._allowed, self._is_named = allowed, is_named
        self._segmenter = Segmenter(LONGEST_FRAMES)
        self._event: Event | None = None

    def step(self, frame: int, level_db: float, above_db: float) -> list[Timed]:
        pause = self._segmenter.step(frame, level_db, above_db)
        return self._consider(pause) if pause else []

    def close(self, frame: int) -> list[Timed]:
        pause = self._segmenter.finish(frame)
        return self._consider(pause) if pause else []

    def _consider(self, pause: Pause) -> list[Timed]:
        events, now = [], self._stream.after(pause.now)
        if not self._event and (event := self._name(pause)):
            self._event = event
            events.append((now, event))
        if self._event and pause.final:
            events.append(
                self._stream.finish(self._event, self._stream.after(pause.last_loud - 2), now)
            )
            self._event = None
        return events

    def _name(self, pause: Pause) -> Event | None:
        stream = self._stream
        if (stream.offset and pause.began < DEAF_FRAMES) or self._is_named(pause):
            return None
        chances, taught, strangeness = (column[0] for column in self._look(pause))
        if pause.final:
            sure = taught >= NEEDED_AT_END * min(2 * stream.settings.strictness, 1.8)
        else:
            sure = taught * chances.max() >= NEEDED_AT_PAUSE
        known = sure and strangeness <= stream.tolerance and self._allowed[chances.argmax()]
        # What is there from the first moment, and unknown, is the room.
        if not known and (not pause.final or pause.start < DEAF_FRAMES):
            return None
        start = max(self._stream.after(pause.start - 2), 0)
        return stream.begin(start, self._stream.after(pause.now), chances, taught=known)
