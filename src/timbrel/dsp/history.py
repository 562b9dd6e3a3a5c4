"""The recent past of a stream, addressed by position from the stream's start."""

import numpy as np


class History:
    """Holds the newest block and `keep` rows before it.

    Before the start lies the value `before`, or else the first row repeats.
    """

    def __init__(self, keep: int, before: float | np.floating | None = None) -> None:
        self.keep, self._before = keep, before
        self.end = 0
        self.origin = -keep
        """The position of `rows[0]`."""
        self.rows = np.zeros(0, np.float32)

    def append(self, block: np.ndarray) -> None:
        used = self.end - self.origin
        if used + len(block) > len(self.rows):
            if not len(block):
                return
            opening = block[0] if self._before is None else self._before
            kept = self.rows[used - self.keep : used] if self.end else opening
            size = 2 * self.keep + len(block)
            if len(self.rows) < size:
                self.rows = np.empty((size, *block.shape[1:]), np.float32)
            self.rows[: self.keep] = kept
            self.origin, used = self.end - self.keep, self.keep
        self.rows[used : used + len(block)] = block
        self.end += len(block)

    def between(self, start: int, stop: int) -> np.ndarray:
        """A view, good until the next `append`."""
        return self.rows[start - self.origin : stop - self.origin]
