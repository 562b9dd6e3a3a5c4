"""The sounds just heard. They are in memory only, until the user files one as an example."""

import secrets
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np

from timbrel.audio.files import write_new_wav
from timbrel.errors import DataError
from timbrel.events import Event
from timbrel.studio.editing import Editor
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.measuring import Measurer
from timbrel.studio.shapes import peaks_of

# Each is at most 30 s long, so this also bounds memory. The oldest goes first.
KEPT_SOUNDS = 100


@dataclass(frozen=True)
class Sound:
    samples: np.ndarray
    rate: int
    shown: dict[str, Any]


class Recent:
    def __init__(self, hub: Hub, library: Library, editor: Editor, measurer: Measurer) -> None:
        self._hub, self._library, self._measurer = hub, library, measurer
        self._editor = editor
        self._sounds: dict[str, Sound] = {}
        self._unplaced: tuple[Event, Sound] | None = None
        self._placing = False

    def add(self, event: Event, samples: np.ndarray, rate: int) -> None:
        if not len(samples):
            return
        key = secrets.token_hex(6)
        shown = {"id": key, **asdict(event), "peaks": peaks_of(samples)}
        self._sounds[key] = Sound(samples, rate, shown)
        if len(self._sounds) > KEPT_SOUNDS:
            del self._sounds[next(iter(self._sounds))]
        self.show()
        self._unplaced = event, self._sounds[key]
        if not self._placing:
            self._placing = True
            self._hub.start(self._place())

    def get(self, key: str) -> Sound:
        if key not in self._sounds:
            raise DataError("That sound is no longer in memory.")
        return self._sounds[key]

    def forget(self, key: str) -> None:
        self._sounds.pop(key, None)
        self.show()

    async def file_under(self, key: str, label: str) -> dict[str, str]:
        def save() -> dict[str, str]:
            sound, folder = self.get(key), self._library.folder.place_for(label)
            stem = f"{folder.name}_{datetime.now():%Y%m%d-%H%M%S}"
            path = write_new_wav(folder, stem, sound.samples, sound.rate)
            self._sounds.pop(key, None)
            return self._editor.filed(path, lambda: self._sounds.update({key: sound}))

        return await self._library.change(save)

    def show(self) -> None:
        self._hub.publish("recent", [sound.shown for sound in list(self._sounds.values())])

    async def _place(self) -> None:
        """Lands the newest sound in the plot. In a flurry, those in between are passed over."""
        try:
            while self._unplaced:
                (event, sound), self._unplaced = self._unplaced, None
                landing = {
                    "label": event.label,
                    "nearest": event.nearest,
                    "axes": [event.bass, event.treble, event.attack],
                    "place": await self._measurer.place(sound.samples, sound.rate),
                }
                self._hub.send("landing", landing)
        finally:
            self._placing = False
