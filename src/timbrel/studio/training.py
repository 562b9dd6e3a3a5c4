"""Training in a warm process, and remembering the model and what it was trained on."""

import asyncio
import secrets
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import timbrel
from timbrel.audio.examples import Example
from timbrel.audio.files import write_new_wav
from timbrel.errors import DataError, ModelError, TimbrelError, TimbrelWarning
from timbrel.events import BACKGROUND
from timbrel.model.model import Model
from timbrel.storage import write_atomically
from timbrel.studio.advice import advise
from timbrel.studio.folder import Folder
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.shapes import three_axes
from timbrel.studio.worker import BACKGROUND_NICENESS, Link, Worker
from timbrel.training.trials import Trials
from timbrel.training.workers import Memory

MODEL_FILE = ".studio/model.timbrel"
RECORD_FILE = ".studio/trained-on.json"
OTHER_STRICTNESSES = (0.3, 0.7)
# In the training process: what the last training measured, so that the next is quick.
_MEASURED: Memory = {}


@dataclass(frozen=True)
class Record:
    """What a model file does not hold. Examples are named by `Clip.sound`."""

    examples: list[tuple[str, str]]
    """(sound, label)"""
    held_out: list[tuple[str, str, str]]
    """(sound, label, the label that cross-validation gave)"""
    options: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    by_strictness: dict[str, dict[str, dict[str, float | None]]] = field(default_factory=dict)
    """The figures of the summary, at other strictnesses."""


def warm_up(link: Link, options: dict[str, Any]) -> None:
    """Trains on a few made-up sounds, so that imports and the background are ready later."""
    rate, random = 48_000, np.random.default_rng(0)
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
        options,
    )
    try:
        folder.inside(folder.root / MODEL_FILE).parent.mkdir(exist_ok=True)
        model.save(folder.root / MODEL_FILE)
        _keep(folder, record)
    except (TimbrelError, OSError) as error:
        message = f"The model could not be kept in the folder, so download it. {error}"
        warnings.warn(message, TimbrelWarning, stacklevel=1)
    return model, record


def at_strictness(link: Link, strictness: float) -> dict[str, dict]:
    """For the model that this process has just trained."""
    if Trials.__name__ not in _MEASURED:
        raise DataError("The trials are gone.")
    return _MEASURED[Trials.__name__].figures(strictness)


def _keep(folder: Folder, record: Record) -> None:
    write_atomically(folder.inside(folder.root / RECORD_FILE), msgspec.json.encode(record))


def _reopen(folder: Folder) -> tuple[Model, Record]:
    model = timbrel.load(folder.inside(folder.root / MODEL_FILE))
    try:
        saved = folder.inside(folder.root / RECORD_FILE).read_bytes()
        return model, msgspec.json.decode(saved, type=Record)
    except msgspec.MsgspecError as error:
        raise ModelError(f"{RECORD_FILE} is damaged.") from error


class Trainer:
    """`options` are those of `timbrel.train`."""

    def __init__(self, hub: Hub, library: Library, options: dict[str, Any]) -> None:
        self._hub, self._library, self._options = hub, library, options
        self.worker = Worker(BACKGROUND_NICENESS)
        self.model: Model | None = None
        self.model_id: str | None = None
        self.watchers: list[Callable[[], None]] = []
        self._record = Record([], [])
        self._failed_on: object = None
        self._training: asyncio.Task[None] | None = None
        library.watchers.append(self._check_age)

    async def open(self) -> None:
        """Takes up the model of the last visit."""
        folder = self._library.folder
        if (folder.root / MODEL_FILE).exists():
            try:
                self._adopt(*await asyncio.to_thread(_reopen, folder))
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
            model, record = await self.worker.run(hear, train, folder, sounds, self._options)
            self._adopt(model, replace(record, notes=notes))
            self._hub.start(self._try_strictnesses(model))
        except (TimbrelError, OSError) as error:
            outcome, self._failed_on = {"error": self._library.shorten(str(error))}, self._state()
        finally:
            self._hub.publish("training", outcome)

    async def _try_strictnesses(self, model: Model) -> None:
        """Afterwards and one at a time, so that neither this model nor the next waits for them."""
        with suppress(TimbrelError, OSError):
            for strictness in OTHER_STRICTNESSES:
                if self._training and not self._training.done():
                    return
                figures = await self.worker.run(None, at_strictness, strictness)
                if model is not self.model:
                    return
                self._record.by_strictness[str(strictness)] = figures
                self._show_expectations()
            _keep(self._library.folder, self._record)

    def _show_expectations(self) -> None:
        summary = self.trained_model().summary
        usual = {"found": summary.found, "false_per_hour": summary.false_per_hour}
        self._hub.publish("by_strictness", self._record.by_strictness | {"0.5": usual})

    def _adopt(self, model: Model, record: Record) -> None:
        self.model, self.model_id, self._record = model, secrets.token_hex(6), record
        summary, labels = model.summary, list(model.labels)
        self._show_expectations()
        self._hub.publish(
            "model",
            {
                "id": self.model_id,
                "labels": labels,
                "left_out": sorted({label for _, label in record.examples} - {*labels, BACKGROUND}),
                "accuracy": summary.accuracy,
                "live_accuracy": summary.live_accuracy,
                "delay_ms": summary.delay_ms,
                "confusion": summary.confusion,
                "centroids": list(zip(labels, map(three_axes, model.centroids), strict=True)),
                "held_out": record.held_out,
                "advice": advise(summary.clips, labels, summary.confusion),
                "notes": record.notes,
            },
        )
        self._check_age()
        for watcher in self.watchers:
            watcher()

    def _state(self) -> tuple[Counter[tuple[str, str]], str | None]:
        clips = self._library.clips.values()
        return Counter((clip.sound, clip.example.label) for clip in clips), self._library.problem

    def _check_age(self) -> None:
        """A failure is forgotten once the folder that it was of has changed."""
        now, record = self._state(), self._record
        if self._failed_on not in (None, now):
            self._failed_on = None
            if self._training is None or self._training.done():
                self._hub.publish("training", {})
        is_current = now == (Counter(record.examples), None) and record.options == self._options
        self._hub.publish("stale", self.model is not None and not is_current)
