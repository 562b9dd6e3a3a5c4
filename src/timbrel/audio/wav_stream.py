"""The header of a WAV stream, and decoding its samples a piece at a time.

libsndfile and FFmpeg both wait for a full buffer, and both stop at the size in the header, which
a program that writes to a pipe can only guess.
"""

import io
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import soundfile

from timbrel.audio.samples import as_float
from timbrel.errors import AudioError

PCM, FLOAT, A_LAW, MU_LAW, EXTENSIBLE = 1, 3, 6, 7, 0xFFFE
WIDTHS = {PCM: (1, 2, 3, 4), FLOAT: (4, 8), A_LAW: (1,), MU_LAW: (1,)}
# For "length unknown", sox, arecord, GStreamer and ffmpeg each write their own size above this.
UNKNOWN_SIZE = 0x7FFF_0000
LARGEST_HEADER_BYTES = 16 << 20  # Room for cover art.
BADLY_PADDED = (
    "Its 24-bit samples are padded to 32 bits in a way that the WAV standard does not allow. "
    "Record or export it as plain 16-, 24- or 32-bit WAV."
)


@dataclass(frozen=True, slots=True)
class StreamFormat:
    rate: int
    channels: int = 1
    encoding: int = PCM
    width: int = 2
    """Bytes in one sample."""
    size: int | None = None
    """Bytes of audio, if the header knows."""
    low_bits: bool | None = False
    """24 bits lie at the low end of 32. None if only the samples can tell."""

    @property
    def frame_bytes(self) -> int:
        return self.channels * self.width

    def decode(self, data: bytes) -> np.ndarray:
        """Whole frames, as floats of shape (frames, channels)."""
        if self.encoding == FLOAT:
            samples = np.frombuffer(data, f"<f{self.width}")
        elif self.width == 1:
            samples = _byte_values(self.encoding)[np.frombuffer(data, np.uint8)]
        elif self.width == 3:
            padded = np.zeros((len(data) // 3, 4), np.uint8)
            padded[:, 1:] = np.frombuffer(data, np.uint8).reshape(-1, 3)
            samples = as_float(padded.view("<i4"))
        else:
            words = np.frombuffer(data, f"<i{self.width}")
            if self.low_bits or (self.low_bits is None and has_low_bits(words)):
                if not np.isin(words >> 24, (0, -1)).all():
                    raise AudioError(BADLY_PADDED)
                words = words << 8
            samples = as_float(words)
        return samples.reshape(-1, self.channels)


def has_low_bits(words: np.ndarray) -> bool:
    """By the standard, it is the lowest of the four bytes that is padding."""
    return bool((words & 0xFF).any() and np.isin(words >> 24, (0, -1)).all())


def is_wav(opening: bytes) -> bool:
    """Whether a stream's first 12 bytes are those of a WAV file."""
    return opening[:4] in (b"RIFF", b"RF64", b"BW64") and opening[8:12] == b"WAVE"


def read_header(read: Callable[[int], bytes]) -> StreamFormat:
    """Reads from after the first 12 bytes up to the first sample, and no further."""
    description = b""
    total = 0
    while len(chunk := read(8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data":
            return _parse(description, size if 0 < size < UNKNOWN_SIZE else None)
        total += 8 + size
        if total > LARGEST_HEADER_BYTES or not name.isascii() or b"\0" in name:
            raise AudioError("The WAV header is damaged, or longer than 16 MB.")
        content = read(size + size % 2)
        if name == b"fmt ":
            description = content
    raise AudioError("The stream ended inside its WAV header.")


def _parse(description: bytes, size: int | None) -> StreamFormat:
    if len(description) < 16:
        raise AudioError("The WAV header does not say what format the audio is in.")
    encoding, channels, rate, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", description)
    if (encoding, bits, frame_bytes) == (PCM, 24, 4 * channels):
        return StreamFormat(rate, channels, PCM, 4, size, low_bits=True)
    padded = encoding == EXTENSIBLE and (bits, description[18:20]) == (32, b"\x18\0")
    if encoding == EXTENSIBLE:
        encoding = int.from_bytes(description[24:26], "little")
    width = -(-bits // 8)
    if width not in WIDTHS.get(encoding, ()):
        raise AudioError(
            f"The WAV stream is in format {encoding:#x} with {bits} bits."
            " Send PCM or float samples, or give the file's name instead."
        )
    return StreamFormat(rate, channels, encoding, width, size, None if padded else False)


@cache
def _byte_values(encoding: int) -> np.ndarray:
    """What each of the 256 bytes stands for."""
    subtype = {PCM: "PCM_U8", A_LAW: "ALAW", MU_LAW: "ULAW"}[encoding]
    every_byte = io.BytesIO(bytes(range(256)))
    return soundfile.read(
        every_byte, dtype="float32", format="RAW", subtype=subtype, samplerate=8000, channels=1
    )[0]
