"""Copying files, or cutting sounds, into a folder for each label."""

import filecmp
import os
import re
import shutil
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from timbrel.audio.files import AudioFile
from timbrel.audio.folders import is_reserved
from timbrel.audio.naming import cut_from, cut_name, numbered
from timbrel.errors import OutputError, TimbrelWarning
from timbrel.outputs.records import Record
from timbrel.storage import create_like

LEAD_IN_S = 0.02  # A cut starts this much early, to keep the very start of the attack.
MAX_WAV_SAMPLES = 1 << 30  # At three bytes each, more come close to the 4 GiB of a plain WAV.
# A model may come from anyone, so its labels must not be able to name a place outside the folder.
_NOT_IN_A_NAME = re.compile('[/\\\\:*?"<>|\x00-\x1f\ud800-\udfff]|^\\.|[. ]$|^$')


def folder_for(label: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", label)
    return "_" * is_reserved(name) + name


class Sorter:
    """Adds files under `folder`. It changes no original and replaces nothing.

    A file that an earlier run put there is recognised, so a run can be repeated or resumed.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._real = folder, folder.resolve()
        self._names: dict[str, Iterator[Path]] = {}

    def add(self, record: Record) -> None:
        """Files away the whole file of a record, or its sound if it has a start and an end."""
        self.add_to(self._folder / folder_for(record["label"]), record)

    def add_to(self, folder: Path, record: Record) -> Path:
        source = Path(record["path"])
        name = cut_name(source, record["start"]) if "start" in record else source.name
        target = folder / name
        if self._is_sorted(source, target, is_cut="start" in record):
            return source
        # Searches pass over this name, and a resumed run arrives at it again and clears it away.
        draft = target.with_name(f"._{zlib.crc32(bytes(source.absolute())):08x}.part")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.unlink(missing_ok=True)
                with create_like(draft, source) as copy:
                    if "start" in record:
                        _cut(source, max(record["start"] - LEAD_IN_S, 0), record["end"], copy)
                    else:
                        with source.open("rb") as original:
                            shutil.copyfileobj(original, copy)
                return self._settle(draft, target)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise OutputError(f"Cannot write {target}: {error.strerror or error}.") from error

    def _is_sorted(self, source: Path, target: Path, *, is_cut: bool) -> bool:
        """Sorting a folder into itself comes upon what an earlier run put there."""
        if is_cut:
            return bool(cut_from(source.name)) and source.resolve().parent.parent == self._real
        return source.parent.resolve() == target.parent.resolve()

    def _settle(self, draft: Path, target: Path) -> Path:
        names = self._names.setdefault(str(target), numbered(target))
        while os.path.lexists(name := next(names)):
            if name.is_file() and filecmp.cmp(draft, name, shallow=False):
                return name
        return draft.rename(name)


def _cut(source: Path, start: float, end: float, target: BinaryIO) -> None:
    """Saves a stretch as 24-bit WAV with all its channels, turned down if it would clip."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TimbrelWarning)  # Tagging has reported any damage.
        with AudioFile(source) as file:
            peak = max([1.0, *(np.abs(block).max(initial=0) for block in file.frames(start, end))])
        with AudioFile(source) as file:
            huge = (end - start) * file.rate * file.channels > MAX_WAV_SAMPLES
            blocks = (block / peak for block in file.frames(start, end))
            _save(target, blocks, file.rate, file.channels, "RF64" if huge else "WAV")


def _save(
    target: BinaryIO, blocks: Iterator[np.ndarray], rate: int, channels: int, kind: str
) -> None:
    try:
        with soundfile.SoundFile(
            target.fileno(), "w", rate, channels, "PCM_24", format=kind, closefd=False
        ) as wav:
            for block in blocks:
                wav.write(block)
    except soundfile.LibsndfileError as error:
        raise OSError("the disk is full, or has failed") from error
