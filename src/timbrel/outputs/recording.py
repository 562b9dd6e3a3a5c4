"""Adding recorded examples to a label's folder, and taking them back."""

import os
from datetime import datetime
from pathlib import Path

import numpy as np

from timbrel.audio.files import write_new_wav
from timbrel.audio.folders import check_label
from timbrel.dsp.cutting import Cut
from timbrel.errors import OutputError

SHORTEST_PIECE_S = 1.0  # Of a timed recording that was stopped early.


def prepare_folder(folder: Path) -> None:
    """Makes a folder that can be written to, or says why not before any audio is at stake."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise OutputError(f"Cannot write to {folder}: permission denied.")


class Timer:
    """Cuts a stream by the clock, as `Cutter` does by its sounds."""

    def __init__(self, rate: int, seconds: float, shortest_s: float = SHORTEST_PIECE_S) -> None:
        self._shortest_s = shortest_s
        self._rate = rate
        self._length = round(seconds * rate)
        self._blocks: list[np.ndarray] = []
        self._count = 0
        self._start = 0.0

    def push(self, samples: np.ndarray) -> list[Cut]:
        self._blocks.append(samples)
        self._count += len(samples)
        cuts = []
        while self._count >= self._length:
            cuts.append(self._cut())
        return cuts

    def close(self) -> list[Cut]:
        return [self._cut()] if self._count >= self._shortest_s * self._rate else []

    def _cut(self) -> Cut:
        piece, rest = np.split(np.concatenate(self._blocks), [self._length])
        self._blocks, self._count = [rest], len(rest)
        cut = Cut(self._start, piece)
        self._start += len(piece) / self._rate
        return cut


class Recording:
    """The examples of one label that were made in one run."""

    def __init__(self, folder: Path, label: str) -> None:
        self.label = check_label(label)
        self.folder = folder / self.label
        self.paths: list[Path] = []
        self._began = datetime.now()

    def keep(self, samples: np.ndarray, rate: int) -> Path:
        """Saves an example under a name that no file has."""
        stem = f"{self.label}_{self._began:%Y%m%d-%H%M%S}_{len(self.paths) + 1:03}"
        self.paths.append(write_new_wav(self.folder, stem, samples, rate))
        return self.paths[-1]

    def undo(self) -> Path | None:
        """Deletes the newest example of this run. Older files are never touched."""
        if not self.paths:
            return None
        self.paths[-1].unlink(missing_ok=True)
        return self.paths.pop()
