"""The source that a user means: the microphone, a file, a pipe, a stream's address or an array."""

import os
import re
import stat
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from timbrel.audio.files import BLOCK_FRAMES, AudioFile
from timbrel.audio.samples import check_rate, checked_mono
from timbrel.audio.source import Source
from timbrel.audio.stalls import Watched
from timbrel.errors import DataError


class ArraySource:
    def __init__(self, array: Any, rate: int | None, channel: int | None) -> None:
        self._samples, self.rate = checked_mono(array, rate, channel), check_rate(rate)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def blocks(self) -> Iterator[np.ndarray]:
        starts = range(0, len(self._samples), BLOCK_FRAMES)
        return (self._samples[start : start + BLOCK_FRAMES] for start in starts)


def open_source(
    wanted: Any,
    rate: int | None = None,
    device: str | int | None = None,
    channel: int | None = None,
) -> Source:
    """Its sample rate is known. A microphone or a stream is not yet open."""
    if wanted is None:
        from timbrel.audio.microphone import Microphone

        return Microphone(device, channel)
    if device is not None:
        raise DataError("Give a device or another source, not both.")
    if isinstance(wanted, str) and re.match(r"\w\w+://", wanted):
        from timbrel.audio.network import NetworkStream

        stream = NetworkStream(wanted, channel)
        return Watched(stream, stream.name)
    if isinstance(wanted, str | os.PathLike):
        file = AudioFile(wanted, channel)
        return Watched(file, file.path) if stat.S_ISFIFO(os.stat(wanted).st_mode) else file  # noqa: PTH116
    return wanted if hasattr(wanted, "blocks") else ArraySource(wanted, rate, channel)
