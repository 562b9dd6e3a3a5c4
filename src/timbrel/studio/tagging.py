"""Finding the taught sounds in one long recording, as `tag --events` does."""

import asyncio
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from timbrel.audio.files import AudioFile
from timbrel.batch.jobs import FindSounds, whole_sounds
from timbrel.errors import DataError, TimbrelError
from timbrel.model.model import Model
from timbrel.outputs.midi_file import midi_bytes
from timbrel.outputs.notes import Instrument
from timbrel.outputs.records import Record, sound_record
from timbrel.outputs.tables import RavenSelections, choose_layout
from timbrel.studio.hub import Hub
from timbrel.studio.shapes import maxima, peaks_of
from timbrel.studio.training import Trainer
from timbrel.studio.worker import BACKGROUND_NICENESS, Link, Worker

OUTLINE_STEP_S = 0.005
OUTLINE_POINTS = 4000


@dataclass
class Recording:
    path: Path
    name: str
    sounds: list[Record] = field(default_factory=list)
    typical_db: dict[str, float] = field(default_factory=dict)
    """Of the labels of the model that tagged it."""


def tag(link: Link, model: Model, recording: Recording) -> dict[str, Any]:
    events, outline, samples = [], [np.zeros(0)], 0
    with AudioFile(recording.path) as audio:
        listener = model.listener(audio.rate)
        step = round(OUTLINE_STEP_S * audio.rate)
        for block in audio.blocks():
            events += listener.push(block)
            outline.append(maxima(block, (samples + len(block)) // step - samples // step))
            samples += len(block)
            link.progress(samples / audio.rate)
    ends = whole_sounds(events + listener.close())
    return {
        "sounds": [sound_record(recording.name, end) | {"rate": audio.rate} for end in ends],
        "peaks": peaks_of(np.concatenate(outline), OUTLINE_POINTS),
        "seconds": samples / audio.rate,
    }


class _RavenByName(RavenSelections):
    """A browser tells a file's name, but not its folder."""

    @staticmethod
    def _path(path: str) -> str:
        return path


def export(link: Link, recording: Recording, table: str) -> tuple[bytes, str]:
    """What `tag --events --format TABLE` would save, and a name for it."""
    if table == "midi":
        content = midi_bytes(recording.sounds, Instrument(recording.typical_db, {}), None)
        return content, f"{recording.path.stem}.mid"
    texts = {"path": [recording.name], "label": [sound["label"] for sound in recording.sounds]}
    layout = (
        _RavenByName()
        if table == "raven"
        else choose_layout(table, FindSounds.columns, texts, saved=True)
    )
    return layout.whole(recording.sounds), recording.path.stem + getattr(
        layout, "extension", f".{table}"
    )


class Tagger:
    """Holds one recording at a time, in `scratch`."""

    def __init__(self, hub: Hub, trainer: Trainer, scratch: Path) -> None:
        self._hub, self._trainer, self._scratch = hub, trainer, scratch
        self.worker = Worker(BACKGROUND_NICENESS)
        self._recording: Recording | None = None
        self._tagging: asyncio.Task[None] | None = None

    @property
    def recording(self) -> Recording:
        if self._recording is None:
            raise DataError("Drop in a recording first.")
        return self._recording

    async def take(self, upload: Path, name: str) -> None:
        await self.stop()
        if self._recording:
            self._recording.path.unlink(missing_ok=True)
        self._recording = Recording(upload.rename(self._scratch / name), name)
        await self.start()

    async def export(self, table: str) -> tuple[bytes, str]:
        return await self.worker.run(None, export, self.recording, table)

    async def start(self) -> None:
        await self.stop()
        self._tagging = self._hub.start(self._tag(self.recording, self._trainer.trained_model()))

    async def stop(self) -> None:
        if self._tagging:
            self._tagging.cancel()
            await asyncio.wait([self._tagging])

    async def _tag(self, recording: Recording, model: Model) -> None:
        notes: list[str] = []
        about = {"id": secrets.token_hex(6), "name": recording.name, "notes": notes}
        about["model"] = self._trainer.model_id or ""
        outcome: dict[str, Any] = {}

        def named(message: str) -> str:
            return message.replace(str(recording.path), recording.name)

        def hear(topic: str, value: Any) -> None:
            if topic == "warning":
                notes.append(named(value))
            else:
                self._hub.publish("tagging", about | {"working": True, "seconds": value})

        try:
            hear("progress", 0)
            recording.sounds, recording.typical_db = [], model.summary.level_db
            outcome = about | await self.worker.run(hear, tag, model, recording)
            recording.sounds = outcome["sounds"]
        except TimbrelError as error:
            outcome = {"error": named(str(error))}
        finally:
            self._hub.publish("tagging", outcome)
