"""A long recording as several pieces of work."""

import math
import os
import warnings
from contextlib import suppress
from itertools import pairwise
from typing import Self

from timbrel.audio.files import AudioFile
from timbrel.errors import AudioError

# No audio takes fewer bytes a second, so a smaller file is one part without being opened.
LEAST_BYTES_A_SECOND = 1000


class Part(str):
    """A file's path, that also says which stretch of it is meant, in seconds."""

    start: float
    end: float | None

    def __new__(cls, path: str, start: float = 0, end: float | None = None) -> Self:
        part = super().__new__(cls, path)
        part.start, part.end = start, end
        return part


def parts_of(path: str, seconds: float) -> list[Part]:
    """Each is this long, but the last, which runs to the end."""
    count = 1
    with suppress(AudioError, OSError), warnings.catch_warnings(action="ignore"):
        if os.path.getsize(path) > LEAST_BYTES_A_SECOND * seconds:  # noqa: PTH202
            with AudioFile(path) as file:
                count = max(math.floor(file.stated_frames / file.rate / seconds + 0.5), 1)
    starts = [number * seconds for number in range(count)]
    return [Part(path, start or 0, end) for start, end in pairwise([*starts, None])]
