"""Standard input as a source: a WAV stream, or raw samples at a given rate."""

import math
import sys
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from timbrel.audio.mixing import Mixdown
from timbrel.audio.samples import check_finite, check_rate
from timbrel.audio.wav_stream import StreamFormat, is_wav, read_header
from timbrel.errors import AudioError, TimbrelWarning

LARGEST_READ_BYTES = 1 << 20


class StandardInput:
    """With `rate`, the bytes are mono, 16-bit and little-endian. Otherwise they are WAV."""

    def __init__(self, rate: int | None = None, channel: int | None = None) -> None:
        if sys.stdin is None or sys.stdin.isatty():
            raise AudioError("Nothing is piped into standard input.")
        # Unbuffered: a thread that waited in the buffer would hold its lock as Python exits.
        self._pipe: Any = sys.stdin.buffer.raw  # type: ignore[union-attr]
        if rate is not None:
            check_rate(rate)
        opening = self._read(12)
        if rate is not None and is_wav(opening):
            raise AudioError("Standard input is a WAV stream, not raw samples. Leave out --rate.")
        if rate is not None:
            self._format, self._unused = StreamFormat(rate), opening
        elif is_wav(opening):
            self._format, self._unused = read_header(self._read), b""
        elif opening:
            raise AudioError(
                "Standard input is not a little-endian WAV stream. For raw mono 16-bit samples,"
                " give --rate. For other formats: ffmpeg -i FILE -f wav - | timbrel ..."
            )
        else:
            raise AudioError("Standard input is empty.")
        self.rate = check_rate(self._format.rate)
        self._mixdown = Mixdown(self._format.channels, channel)

    def _read(self, size: int) -> bytes:
        content = b""
        while len(content) < size and (arrived := self._pipe.read(size - len(content))):
            content += arrived
        return content

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def blocks(self) -> Iterator[np.ndarray]:
        """Whatever has arrived, as soon as it has. It never waits for more to fill a block."""
        stream = self._format
        position = 0
        left = stream.size or math.inf
        while True:
            whole = len(self._unused) - len(self._unused) % stream.frame_bytes
            if whole:
                frames, self._unused = stream.decode(self._unused[:whole]), self._unused[whole:]
                if stream.width >= 4:
                    check_finite(frames, self.rate, position)
                position += len(frames)
                yield self._mixdown.push(frames)
            if not left or not (arrived := self._pipe.read(min(LARGEST_READ_BYTES, left))):
                break
            self._unused += arrived
            left -= len(arrived)
        if stream.size and left:
            warnings.warn(
                f"Standard input was cut short: it ended after {position / self.rate:.2f} s of"
                f" the {stream.size / stream.frame_bytes / self.rate:.2f} s in its header.",
                TimbrelWarning,
                stacklevel=2,
            )
