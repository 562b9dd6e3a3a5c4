"""Decoding with libsndfile: quick to start, and right about every kind of WAV but a few.

libsndfile passes over damage without an error, but notes it in a log, which is read here.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from timbrel.audio.samples import as_float
from timbrel.audio.wav_stream import has_low_bits

_OVERSTATED = re.compile(r"\n *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)")
_RIFF_SIZE = re.compile(r"\nRIFF : (\d+)")
_NO_CHUNK_AFTER_DATA = re.compile(r"\ndata : \d+\n(?!\w[\w ]{3} : )")
_TAG_MARKS = (b"ID3", b"TAG", b"APE")
# Programs that write to a pipe cannot know the size, and state one near 2 or 4 GiB.
_PLACEHOLDER_SIZES = (range(0x7F00_0000, 0x8000_0100), range(0xFFFF_FF00, 1 << 32))
_UNKNOWN_LENGTH = 1 << 62
_OGG_SERIAL_OFFSET = 14
_OGG_PAGE_BYTES = 1 << 16
PADDING_BYTES = 4096  # Some programs fill a file up to a whole disk block.


class SndfileDecoder:
    """One open file. Raises soundfile.LibsndfileError for what libsndfile cannot read."""

    def __init__(self, path: str, size: int) -> None:
        self._path, self._size = path, size
        # Given a descriptor, libsndfile goes by the content and never by the extension.
        self._file = soundfile.SoundFile(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)))
        self._log = self._file.extra_info
        self._subtype = self._file.subtype
        self.length: int = self._file.frames
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.may_hold_nan = not self._subtype.startswith("PCM")
        # In Vorbis, libsndfile can land in the wrong place without knowing it.
        self.can_seek = self._file.seekable() and self._subtype != "VORBIS"
        self.damage = "is cut short" if self._is_truncated() else None

    def close(self) -> None:
        self._file.close()

    def would_misread(self) -> bool:
        """libsndfile garbles MP3 in blocks, needs a length, and ends at a join in an Ogg file."""
        return (
            self._subtype.startswith("MPEG")
            or not 0 < self.length < _UNKNOWN_LENGTH
            or (self._subtype in ("VORBIS", "OPUS") and self._is_joined_ogg())
        )

    def _is_joined_ogg(self) -> bool:
        # Every page of one stream carries that stream's serial number.
        serial = self._bytes_at(_OGG_SERIAL_OFFSET, 4)
        tail = self._bytes_at(max(self._size - _OGG_PAGE_BYTES, 0), _OGG_PAGE_BYTES)
        return not tail.startswith(serial, tail.rfind(b"OggS") + _OGG_SERIAL_OFFSET)

    def _bytes_at(self, offset: int, count: int) -> bytes:
        with Path(self._path).open("rb") as file:
            file.seek(offset)
            return file.read(count)

    def is_unfinished(self) -> bool:
        """Whether this is a WAV whose samples go on past the size that its header states."""
        riff = _RIFF_SIZE.search(self._log)
        if not riff:
            return False
        stated_end = int(riff[1]) + 8
        if self.length and self._size <= stated_end + PADDING_BYTES:
            return False
        tagged = self._bytes_at(stated_end, 3) in _TAG_MARKS
        return not tagged and bool(_NO_CHUNK_AFTER_DATA.search(self._log))

    def _is_truncated(self) -> bool:
        if sizes := _OVERSTATED.search(self._log):
            stated, found = int(sizes[1]), int(sizes[2])
            return stated > found + 1 and not any(stated in sizes for sizes in _PLACEHOLDER_SIZES)
        return "lacks an end-of-stream" in self._log

    def frames(self, start: int, block_frames: int) -> Iterator[np.ndarray]:
        """Float32 blocks of shape (frames, channels), from frame `start` on."""
        position = min(start, self.length)
        if position:
            self._file.seek(position)
        # NumPy turns 16-bit samples into floats several times as fast as libsndfile does.
        dtype = "int16" if self._subtype == "PCM_16" else "float32"
        while position < self.length:
            block = np.empty((min(block_frames, self.length - position), self.channels), dtype)
            count = self._file.buffer_read_into(block, dtype)
            if not count:
                self.damage = "is cut short"
                return
            position += count
            yield as_float(block[:count])

    def has_low_bits(self) -> bool:
        """Whether this is a WAV with 24 bits at the low end of 32."""
        if "Bit Width     : 24\n" in self._log:
            padded = f"Block Align   : {4 * self.channels}\n" in self._log
            return padded and self._subtype.startswith("PCM") and "\nRIFF :" in self._log
        if self._subtype != "PCM_32" or "Valid Bits    : 24\n" not in self._log:
            return False
        words = self._file.read(self.rate, "int32")
        self._file.seek(0)
        return has_low_bits(words)
