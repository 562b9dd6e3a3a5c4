"""Reading any audio file as blocks of mono samples, and writing WAV."""

import io
import os
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import soundfile

from timbrel.audio.mixing import Mixdown
from timbrel.audio.naming import write_new
from timbrel.audio.padded_wav import PaddedWavDecoder
from timbrel.audio.samples import check_finite, check_rate
from timbrel.audio.sndfile import SndfileDecoder
from timbrel.errors import AudioError, TimbrelWarning

if TYPE_CHECKING:
    from timbrel.audio.ffmpeg import FFmpegDecoder

BLOCK_FRAMES = 1 << 18  # Six seconds at 44.1 kHz: most clips are one block.
BLOCK_SAMPLES = 1 << 21  # Over all channels, so that many of them take no more memory.

_progress: ContextVar[Callable[[int, int], None] | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_progress(report: Callable[[int, int], None]) -> Iterator[None]:
    """While this holds, reading a file reports the frames done and their total, if it is known."""
    token = _progress.set(report)
    try:
        yield
    finally:
        _progress.reset(token)


class AudioFile:
    """An open audio file, to be read once. `channel` picks one, from 1, instead of the mix."""

    def __init__(self, path: str | os.PathLike[str], channel: int | None = None) -> None:
        self.path = os.fspath(path)
        with self._naming_errors():
            self._decoder = _open_decoder(self.path)
            try:
                self.rate = check_rate(self._decoder.rate)
                self._mixdown = Mixdown(self._decoder.channels, channel)
            except AudioError:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._decoder.close()

    def blocks(self, start: float = 0, end: float | None = None) -> Iterator[np.ndarray]:
        """Mono float32, some seconds at a time, between two times in seconds."""
        return map(self._mixdown.push, self.frames(start, end))

    @property
    def channels(self) -> int:
        return self._decoder.channels

    @property
    def stated_frames(self) -> int:
        """0 where the header does not say."""
        return self._decoder.length

    def frames(self, start: float = 0, end: float | None = None) -> Iterator[np.ndarray]:
        """As `blocks`, but unmixed: of shape (frames, channels)."""
        position = max(round(start * self.rate), 0)
        stop = None if end is None else max(round(end * self.rate), position)
        size = min(BLOCK_FRAMES, BLOCK_SAMPLES // self.channels)
        if stop is not None:
            size = min(size, stop - position + 1)
        with self._naming_errors():
            for block in self._decode(position, size):
                wanted = block if stop is None else block[: stop - position]
                if self._decoder.may_hold_nan:
                    check_finite(wanted, self.rate, position)
                yield wanted
                position += len(wanted)
                if position == stop:
                    return
                if self._decoder.length and (report := _progress.get()):
                    report(position, self._decoder.length)
        if self._decoder.damage:
            warnings.warn(
                f"{self.path} {self._decoder.damage}; using the {position / self.rate:.2f} s "
                "that can be read.",
                TimbrelWarning,
                stacklevel=2,
            )

    def _decode(self, position: int, size: int) -> Iterator[np.ndarray]:
        if self._decoder.can_seek or not position:
            # libsndfile gives up at the first flaw in a FLAC; FFmpeg saves what is around it.
            with suppress(soundfile.LibsndfileError):
                for block in self._decoder.frames(position, size):
                    position += len(block)
                    yield block
                return
        self.close()
        self._decoder = _open_with_ffmpeg(self.path)
        yield from self._decoder.frames(position, size)

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AudioError(f"Cannot read {self.path}: {error.strerror}.") from error
        except AudioError as error:
            raise AudioError(f"Cannot read {self.path}: {error}") from error


def _open_decoder(path: str) -> SndfileDecoder | PaddedWavDecoder | FFmpegDecoder:
    status = os.stat(path)  # noqa: PTH116
    if stat.S_ISDIR(status.st_mode):
        os.scandir(path).close()
        raise AudioError("It is a folder.")
    regular = stat.S_ISREG(status.st_mode)
    if regular and not status.st_size:
        raise AudioError("The file is empty.")
    # A pipe can be tried only once, and libsndfile's MP3 decoder prints to the terminal.
    if not regular or path[-4:].lower() == ".mp3":
        return _open_with_ffmpeg(path)
    try:
        decoder = SndfileDecoder(path, status.st_size)
    except soundfile.LibsndfileError as error:
        rescued = _open_with_ffmpeg(path)
        if "malformed" in error.error_string:
            rescued.damage = "is damaged or cut short"
        return rescued
    if decoder.has_low_bits():
        decoder.close()
        return PaddedWavDecoder(path, status.st_size)
    unfinished = decoder.is_unfinished()
    if unfinished or decoder.would_misread():
        decoder.close()
        return _open_with_ffmpeg(path, unfinished=unfinished)
    return decoder


def _open_with_ffmpeg(path: str, *, unfinished: bool = False) -> FFmpegDecoder:
    from timbrel.audio.ffmpeg import FFmpegDecoder

    return FFmpegDecoder(path, unfinished=unfinished)


def read_audio(
    path: str | os.PathLike[str],
    start: float = 0,
    end: float | None = None,
    channel: int | None = None,
) -> tuple[np.ndarray, int]:
    """A file, or its part between two times in seconds, as mono float32 and its sample rate."""
    with AudioFile(path, channel) as file:
        return np.concatenate([np.zeros(0, np.float32), *file.blocks(start, end)]), file.rate


def seconds_in(path: str | os.PathLike[str]) -> float:
    """A file's length, or 0 if it cannot be read."""
    with suppress(AudioError), warnings.catch_warnings(action="ignore"), AudioFile(path) as file:
        return (file.stated_frames or sum(map(len, file.frames()))) / file.rate
    return 0


def wav_bytes(samples: np.ndarray, rate: int) -> bytes:
    """A 24-bit WAV file, or a float one if the samples would clip."""
    buffer = io.BytesIO()
    clips = np.abs(samples).max(initial=0) > 1
    soundfile.write(buffer, samples, rate, "FLOAT" if clips else "PCM_24", format="WAV")
    return buffer.getvalue()


def write_new_wav(folder: Path, stem: str, samples: np.ndarray, rate: int) -> Path:
    """Saves `stem`.wav in `folder`, or `stem`-2.wav and so on if that name is taken."""
    return write_new(folder / f"{stem}.wav", io.BytesIO(wav_bytes(samples, rate)))
