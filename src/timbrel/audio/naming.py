"""Adding a file to a folder without ever replacing another."""

import itertools
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from timbrel.errors import OutputError

MAX_STEM_BYTES = 230  # File systems allow 255, and a number and an extension must still fit.


def numbered(path: Path) -> Iterator[Path]:
    """The names to try for a new file: a.wav, a-2.wav, a-3.wav and so on."""
    stem = path.stem
    while len(os.fsencode(stem)) > MAX_STEM_BYTES:
        stem = stem[:-1]
    yield path.with_name(stem + path.suffix)
    for number in itertools.count(2):
        yield path.with_name(f"{stem}-{number}{path.suffix}")


def cut_name(recording: Path, start: float) -> str:
    """For a sound that was cut from a recording at this time in seconds."""
    return f"{recording.stem}_{start:09.3f}.wav"


def cut_from(name: str) -> tuple[str, float] | None:
    """The recording's stem and the time, if this is such a name."""
    found = re.fullmatch(r"(.*)_(\d{5,}\.\d{3})(-\d+)?\.wav", name)
    return (found[1], float(found[2])) if found else None


def write_new(path: Path, content: BinaryIO) -> Path:
    """Copies `content` to the first free name like `path`, making its folder if need be."""
    names = numbered(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        while True:
            path = next(names)
            try:
                file = path.open("xb")
            except FileExistsError:
                continue
            try:
                with file:
                    shutil.copyfileobj(content, file)
            except BaseException:
                path.unlink()
                raise
            return path
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
