"""Training in a warm process, and remembering the model and what it was trained on."""

import asyncio
import json
import secrets
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

import timbrel
from timbrel.audio.examples import Example
from timbrel.audio.files import write_new_wav
from timbrel.errors import DataError, ModelError, TimbrelError, TimbrelWarning
from timbrel.model.model import Model
from timbrel.storage import write_atomically
from timbrel.studio.advice import advise
from timbrel.studio.folder import Folder
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.shapes import three_axes
from timbrel.studio.worker import BACKGROUND_NICENESS, Link, Worker
from timbrel.training.workers import Memory

MODEL_FILE = ".studio/model.timbrel"
RECORD_FILE = ".studio/trained-on.json"
# In the training process: what the last training measured, so that the next is quick.
_MEASURED: Memory = {}


@dataclass(frozen=True)
class Record:
    """What a model file does not hold. Examples are named by `Clip.sound`."""

    examples: list[tuple[str, str]]
    """(sound, label)"""
    held_out: list[tuple[str, str, str]]
    """(sound, label, the label that cross-validation gave)"""


def warm_up(link: Link, options: dict[str, Any]) -> None:
    """Trains on a few made-up sounds, so that imports and compiling are not waited for later."""
    rate, random = 16_000, np.random.default_rng(0)
    time = np.arange(rate // 8) / rate
    with tempfile.TemporaryDirectory() as scratch:
        examples = [
            Example(write_new_wav(Path(scratch), label, sound * np.exp(-40 * time), rate), label)
            for take in range(3)
            for label, sound in (
                ("noise", random.normal(0, 0.1, len(time))),
                ("tone", 0.3 * np.sin((2000 + 100 * take) * time)),
            )
        ]
        timbrel.train(examples, **options)


def train(
    link: Link, folder: Folder, sounds: dict[Example, str], options: dict[str, Any]
) -> tuple[Model, Record]:
    def progress(stage: str, done: int, total: int) -> None:
        link.progress({"stage": stage, "done": done, "total": total})

    model = timbrel.train(list(sounds), progress=progress, memory=_MEASURED, **options)
    record = Record(
        [(sound, example.label) for example, sound in sounds.items()],
        [(sounds[example], example.label, heard) for example, heard in model.held_out],
    )
    try:
        folder.inside(folder.root / MODEL_FILE).parent.mkdir(exist_ok=True)
        model.save(folder.root / MODEL_FILE)
        write_atomically(
            folder.inside(folder.root / RECORD_FILE), json.dumps(asdict(record)).encode()
        )
    except (TimbrelError, OSError) as error:
        message = f"The model could not be kept in the folder, so download it. {error}"
        warnings.warn(message, TimbrelWarning, stacklevel=1)
    return model, record


def _reopen(folder: Folder) -> tuple[Model, Record]:
    model = timbrel.load(folder.inside(folder.root / MODEL_FILE))
    try:
        saved = json.loads(folder.inside(folder.root / RECORD_FILE).read_bytes())
        return model, Record(
            [(str(sound), str(label)) for sound, label in saved["examples"]],
            [(str(sound), str(label), str(heard)) for sound, label, heard in saved["held_out"]],
        )
    except (ValueError, TypeError, KeyError) as error:
        raise ModelError(f"{RECORD_FILE} is damaged.") from error


class Trainer:
    """`options` are those of `timbrel.train`."""

    def __init__(self, hub: Hub, library: Library, options: dict[str, Any]) -> None:
        self._hub, self._library, self._options = hub, library, options
        self.worker = Worker(BACKGROUND_NICENESS)
        self.model: Model | None = None
        self.model_id: str | None = None
        self.watchers: list[Callable[[], None]] = []
        self._trained_on: Counter[tuple[str, str]] = Counter()
        self._training: asyncio.Task[None] | None = None
        library.watchers.append(self._check_age)

    async def open(self) -> None:
        """Takes up the model of the last visit."""
        folder = self._library.folder
        if (folder.root / MODEL_FILE).exists():
            try:
                self._adopt(*await asyncio.to_thread(_reopen, folder), notes=[])
            except (TimbrelError, OSError) as error:
                self._hub.publish("training", {"error": f"Train the model again. {error}"})
        self._hub.start(self.worker.run(None, warm_up, self._options))

    def trained_model(self) -> Model:
        if self.model is None:
            raise DataError("Train a model first.")
        return self.model

    def start(self) -> None:
        if self._training is None or self._training.done():
            self._training = self._hub.start(self._train())

    def stop(self) -> None:
        if self._training:
            self._training.cancel()

    async def _train(self) -> None:
        notes: list[str] = []
        outcome = {}

        def hear(topic: str, value: Any) -> None:
            if topic == "warning":
                notes.append(self._library.shorten(value))
            else:
                self._hub.publish("training", value)

        try:
            self._hub.publish("training", {"stage": "Getting ready"})
            await self._library.refresh()
            if self._library.problem:
                raise DataError(self._library.problem)
            sounds = {clip.example: clip.sound for clip in self._library.clips.values()}
            folder = self._library.folder
            self._adopt(*await self.worker.run(hear, train, folder, sounds, self._options), notes)
        except (TimbrelError, OSError) as error:
            outcome = {"error": self._library.shorten(str(error))}
        finally:
            self._hub.publish("training", outcome)

    def _adopt(self, model: Model, record: Record, notes: list[str]) -> None:
        self.model, self.model_id = model, secrets.token_hex(6)
        self._trained_on = Counter(record.examples)
        summary, labels = model.summary, list(model.labels)
        self._hub.publish(
            "model",
            {
                "id": self.model_id,
                "labels": labels,
                "accuracy": summary.accuracy,
                "live_accuracy": summary.live_accuracy,
                "delay_ms": summary.delay_ms,
                "confusion": summary.confusion,
                "centroids": list(zip(labels, map(three_axes, model.centroids), strict=True)),
                "held_out": record.held_out,
                "advice": advise(summary.clips, labels, summary.confusion),
                "notes": notes,
            },
        )
        self._check_age()
        for watcher in self.watchers:
            watcher()

    def _check_age(self) -> None:
        now = Counter((clip.sound, clip.example.label) for clip in self._library.clips.values())
        self._hub.publish("stale", self.model is not None and now != self._trained_on)
