"""WAV files with 24 bits at the low end of 32, as `arecord -f S24_LE` writes them.

libsndfile and FFmpeg both take these for 32-bit samples, 48 dB too quiet.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from timbrel.audio.wav_stream import read_header


class PaddedWavDecoder:
    may_hold_nan = False
    can_seek = True

    def __init__(self, path: str, size: int) -> None:
        with ExitStack() as stack:
            self._file = stack.enter_context(Path(path).open("rb"))
            self._file.seek(12)
            self._format = read_header(self._file.read)
            self.close = stack.pop_all().close
        self._first_byte, self.rate, self.channels = (
            self._file.tell(),
            self._format.rate,
            self._format.channels,
        )
        present = size - self._first_byte
        self.damage = "is cut short" if present < (self._format.size or 0) else None
        self.length = min(present, self._format.size or present) // self._format.frame_bytes

    def frames(self, start: int, block_frames: int) -> Iterator[np.ndarray]:
        self._file.seek(self._first_byte + start * self._format.frame_bytes)
        for position in range(start, self.length, block_frames):
            count = min(block_frames, self.length - position)
            yield self._format.decode(self._file.read(count * self._format.frame_bytes))
