"""The last few seconds of a stream, from which an event's audio is cut."""

import numpy as np

KEPT_S = 30.0
LEAD_S = 0.02  # Kept before a sound's start, so that its attack is whole.
TAIL_S = 0.05  # Kept after its end, for the last of its decay.


class RecentAudio:
    """A ring buffer, addressed in seconds from the start of the stream. Memory only."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._ring = np.zeros(round(KEPT_S * rate), dtype=np.float32)
        self._count = 0

    @property
    def now(self) -> float:
        """The time of the end of the newest audio."""
        return self._count / self.rate

    def push(self, samples: np.ndarray) -> None:
        newest = samples[-len(self._ring) :]
        self._count += len(samples)
        first = (self._count - len(newest)) % len(self._ring)
        fitting = min(len(newest), len(self._ring) - first)
        self._ring[first : first + fitting] = newest[:fitting]
        self._ring[: len(newest) - fitting] = newest[fitting:]

    def skip(self, samples: int) -> None:
        """Puts silence in the place of lost audio."""
        written = min(samples, len(self._ring))
        self._count += samples - written
        self.push(np.zeros(written, dtype=np.float32))

    def clip(self, start: float, end: float) -> np.ndarray:
        """A copy of a sound with a little before and after it, as far as that is still held."""
        first = max(round((start - LEAD_S) * self.rate), self._count - len(self._ring), 0)
        last = min(round((end + TAIL_S) * self.rate), self._count)
        return self._ring.take(np.arange(first, last), mode="wrap")
