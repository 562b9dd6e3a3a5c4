"""Each example's waveform and position, worked out in the background and sent as they come."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from timbrel.audio.examples import Example
from timbrel.audio.files import read_audio
from timbrel.errors import AudioError, DataError, TimbrelError
from timbrel.model.model import Model
from timbrel.plots.layout import arrange, check_audible, locate
from timbrel.studio.folder import Folder
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.shapes import peaks_of, three_axes
from timbrel.studio.training import Trainer
from timbrel.studio.worker import BACKGROUND_NICENESS, Link, Worker

# A batch ends after this long, so that a new recording or a live sound never waits for more.
BATCH_S = 0.25
BATCH_CLIPS = 200


def _measure(example: Example) -> dict[str, Any]:
    check_audible(example)
    samples, rate = read_audio(example.path, example.start or 0, example.end)
    axes = three_axes(locate(example))
    return {"peaks": peaks_of(samples), "seconds": len(samples) / rate, "axes": axes}


def measure_some(
    link: Link, folder: Folder, examples: dict[str, Example], model: Model | None
) -> dict[str, Any]:
    """With a model, positions in its space. With none, waveforms and the classic axes."""
    results: dict[str, Any] = {}
    deadline = time.monotonic() + BATCH_S
    for sound, example in examples.items():
        try:
            folder.inside(example.path)
            results[sound] = three_axes(locate(example, model)) if model else _measure(example)
        except TimbrelError as error:
            cause = str(error).replace(str(example.path), example.path.name)
            results[sound] = None if model else {"error": cause}
        if time.monotonic() > deadline:
            break
    return results


def place_sound(link: Link, model: Model, samples: np.ndarray, rate: int) -> list[float] | None:
    with suppress(AudioError):
        return three_axes(model.locate(samples, rate))
    return None


class Measurer:
    def __init__(self, hub: Hub, library: Library, trainer: Trainer) -> None:
        self._hub, self._library, self._trainer = hub, library, trainer
        self.worker = Worker(BACKGROUND_NICENESS)
        self.known: dict[str, dict[str, Any]] = {"measured": {}, "placed": {}}
        """By topic, then by `Clip.sound`."""
        self._changed = asyncio.Event()
        library.watchers.append(self._changed.set)
        trainer.watchers.append(self._forget_places)

    async def keep_up(self) -> None:
        while True:
            self._changed.clear()
            self._show_centroids()
            model = self._trainer.model
            if pending := self._pending("measured"):
                await self._work("measured", pending, None)
            elif model and self._trainer.is_busy:
                # Training needs the cores, and would outdate these places.
                await asyncio.sleep(BATCH_S)
            elif model and (pending := self._pending("placed")):
                await self._work("placed", pending, model)
            else:
                await self._changed.wait()

    async def place(self, samples: np.ndarray, rate: int) -> list[float] | None:
        """A live sound's position in the learned space."""
        model = self._trainer.model
        return await self.worker.run(None, place_sound, model, samples, rate) if model else None

    def _forget_places(self) -> None:
        self.known["placed"] = {}
        self._changed.set()

    def _pending(self, topic: str) -> dict[str, Example]:
        """The newest of each label come first, as they are the ones that its card shows."""
        clips = [c for c in self._library.clips.values() if c.sound not in self.known[topic]]
        ranks: dict[str, int] = {}
        seen: Counter[str] = Counter()
        for clip in sorted(clips, key=lambda clip: clip.modified_ns)[::-1]:
            seen[clip.example.label] += 1
            ranks[clip.sound] = seen[clip.example.label]
        clips.sort(key=lambda clip: ranks[clip.sound])
        return {clip.sound: clip.example for clip in clips[:BATCH_CLIPS]}

    async def _work(self, topic: str, pending: dict[str, Example], model: Model | None) -> None:
        folder, known = self._library.folder, self.known[topic]
        try:
            results = await self.worker.run(None, measure_some, folder, pending, model)
        except TimbrelError as error:
            if len(pending) > 1:
                # One file broke the whole batch. Going on one by one comes to it in the end.
                return await self._work(topic, dict([next(iter(pending.items()))]), model)
            results = dict.fromkeys(pending, None if model else {"error": str(error)})
        await self._drop_moved(results, pending)
        if known is self.known[topic]:
            known.update(results)
            self._hub.send(topic, results)

    async def _drop_moved(self, results: dict[str, Any], pending: dict[str, Example]) -> None:
        """A file that was moved while it waited is not broken, and gets another turn."""
        if gone := [sound for sound in results if not pending[sound].path.exists()]:
            with suppress(OSError):
                await self._library.refresh()
                for sound in gone:
                    del results[sound]

    def _show_centroids(self) -> None:
        measured = self.known["measured"]
        positions = {
            clip.example: axes
            for clip in self._library.clips.values()
            if (axes := measured.get(clip.sound, {}).get("axes"))
        }
        centroids = []
        with suppress(DataError):
            layout = arrange(positions)
            centroids = list(zip(layout.labels, map(three_axes, layout.centroids), strict=True))
        self._hub.publish("centroids", centroids)
