"""Keeping the audio of each event, in a folder for its label."""

from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np

from timbrel.audio.files import write_new_wav
from timbrel.audio.folders import MAX_LABEL_BYTES, check_label, is_reserved
from timbrel.audio.source import Gap
from timbrel.errors import DataError, OutputError
from timbrel.events import UNKNOWN, Event
from timbrel.outputs.clips import TAIL_S, RecentAudio
from timbrel.outputs.quota import Quota
from timbrel.outputs.recording import prepare_folder
from timbrel.outputs.relay import Output, Relay

LONGEST_S = 10.0  # Enough to recognise a lasting sound; all of an hour's rain would fill a disk.


def folder_name(label: str) -> str:
    """The label itself, if it is safe as a folder's name. Otherwise it is percent-encoded."""
    try:
        return label if label == UNKNOWN else check_label(label)
    except DataError:
        name = quote(label, safe="").replace(".", "%2E")[:MAX_LABEL_BYTES]
        return "_" * is_reserved(name) + name


class EventSaver(Relay):
    """Cuts each event from the recent audio, and writes it on a thread of its own."""

    def __init__(self, folder: Path, rate: int, limit_mb: float | None = None) -> None:
        prepare_folder(folder)
        self._quota = Quota(folder, limit_mb * 1e6) if limit_mb else None
        disk = Output()
        disk.name = "Saving events"
        super().__init__(disk)
        self._folder = folder
        self._recent = RecentAudio(rate)
        self._heard = self._saved = 0
        self._began = datetime.now()
        self._ends: dict[tuple[str, float], float] = {}

    def __exit__(self, *details: object) -> None:
        for sound in list(self._ends):
            self._save(sound)
        super().__exit__(*details)
        if self._saved < self._heard and not details[0]:
            lost = self._heard - self._saved
            raise OutputError(
                f"{lost} of {self._heard} events could not be saved in {self._folder}."
            )

    def send(self, event: Event) -> None:
        sound = (event.label, event.start)
        if event.end is None:
            self._ends[sound] = event.start + LONGEST_S
        elif sound in self._ends:
            self._ends[sound] = min(self._ends[sound], event.end)

    def hear(self, block: np.ndarray | Gap) -> None:
        """Takes a block, after the events that it caused."""
        # A file's block can be longer than the ring, so clips are cut as it goes in.
        step = self._recent.rate
        length = block.samples if isinstance(block, Gap) else len(block)
        for first in range(0, length, step):
            if isinstance(block, Gap):
                self._recent.skip(min(step, length - first))
            else:
                self._recent.push(block[first : first + step])
            for sound, end in list(self._ends.items()):
                if self._recent.now >= end + TAIL_S:
                    self._save(sound)

    def _save(self, sound: tuple[str, float]) -> None:
        label, start = sound
        samples = self._recent.clip(start, self._ends.pop(sound))
        stem = f"{self._began:%Y%m%d-%H%M%S}_{start:010.3f}s"
        folder = self._folder / folder_name(label)
        self._heard += 1
        self.do(partial(self._write, folder, stem, samples))

    def _write(self, folder: Path, stem: str, samples: np.ndarray) -> None:
        path = write_new_wav(folder, stem, samples, self._recent.rate)
        self._saved += 1
        if self._quota:
            self._quota.add(path)
