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
from timbrel.dsp.threads import one_thread
from timbrel.errors import DataError, ModelError, TimbrelError, TimbrelWarning
from timbrel.events import BACKGROUND
from timbrel.model.model import Model
from timbrel.model.summary import Summary
from timbrel.storage import write_atomically
from timbrel.studio.advice import advise
from timbrel.studio.folder import Folder
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.shapes import three_axes
from timbrel.studio.worker import BACKGROUND_NICENESS, Link, Worker
from timbrel.training.train import fit
from timbrel.training.trials import Trials
from timbrel.training.workers import Memory, Workers

MODEL_FILE = ".studio/model.timbrel"
RECORD_FILE = ".studio/trained-on.json"
USUAL_STRICTNESS, OTHER_STRICTNESSES = 0.5, (0.3, 0.7)
# In the training process: what the last training measured, so that the next is quick.
_MEASURED: Memory = {}
_TRIALS: list[Trials] = []


@dataclass(frozen=True)
class Record:
    """What a model file does not hold. Examples are named by `Clip.sound`."""

    examples: list[tuple[str, str]]
    """(sound, label)"""
    held_out: list[tuple[str, str, str]]
    """(sound, label, the label that cross-validation gave)"""
    options: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    by_strictness: dict[str, Summary] = field(default_factory=dict)
    """With the live figures at each strictness that has been tried."""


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

    _TRIALS.clear()
    with one_thread():
        model, trials = fit(list(sounds), Workers(progress, _MEASURED), **options)
    _TRIALS.append(trials)
    record = Record(
        [(sound, example.label) for example, sound in sounds.items()],
        [(sounds[example], example.label, heard) for example, heard in model.held_out],
        options,
    )
    try:
        _keep(folder, model, record)
    except (TimbrelError, OSError) as error:
        message = f"The model could not be kept in the folder, so download it. {error}"
        warnings.warn(message, TimbrelWarning, stacklevel=1)
    return model, record


def try_out(link: Link, summary: Summary, strictness: float) -> Summary:
    """For the model that this process has just trained. Any note stops it."""

    def check() -> None:
        if link.notes() or not _TRIALS:
            raise DataError("The trials were given up.")

    check()
    with one_thread():
        return _TRIALS[0].report(summary, strictness, check)


def _keep(folder: Folder, model: Model, record: Record) -> None:
    folder.inside(folder.root / MODEL_FILE).parent.mkdir(exist_ok=True)
    model.save(folder.root / MODEL_FILE)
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
        self._trying: asyncio.Task[None] | None = None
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

    @property
    def is_busy(self) -> bool:
        return self._training is not None and not self._training.done()

    def start(self) -> None:
        if not self.is_busy:
            self.worker.tell("Trials of the last model can stop.")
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
            if self._trying:
                await asyncio.wait([self._trying])
            if self._library.problem:
                raise DataError(self._library.problem)
            sounds = {clip.example: clip.sound for clip in self._library.clips.values()}
            folder = self._library.folder
            model, record = await self.worker.run(hear, train, folder, sounds, self._options)
            self._adopt(model, replace(record, notes=notes))
            self._trying = self._hub.start(self._try(model))
        except (TimbrelError, OSError) as error:
            outcome, self._failed_on = {"error": self._library.shorten(str(error))}, self._state()
        finally:
            self._hub.publish("training", outcome)

    async def _try(self, model: Model) -> None:
        """Afterwards, so that neither this model nor the next waits for its live figures."""
        record = self._record
        with suppress(TimbrelError, OSError):
            for strictness in (USUAL_STRICTNESS, *OTHER_STRICTNESSES):
                if self.is_busy:
                    return
                summary = await self.worker.run(None, try_out, model.summary, strictness)
                if strictness == USUAL_STRICTNESS:
                    self.model = model = replace(model, summary=summary)
                record.by_strictness[str(strictness)] = summary
                self._hub.publish("by_strictness", msgspec.to_builtins(record.by_strictness))
                with suppress(TimbrelError, OSError):  # Training has already said so.
                    await asyncio.to_thread(_keep, self._library.folder, model, record)

    def _adopt(self, model: Model, record: Record) -> None:
        self.model, self.model_id, self._record = model, secrets.token_hex(6), record
        summary, labels = model.summary, list(model.labels)
        if summary.delay_ms:
            record.by_strictness[str(USUAL_STRICTNESS)] = summary
        self._hub.publish("by_strictness", msgspec.to_builtins(record.by_strictness))
        self._hub.publish(
            "model",
            {
                "id": self.model_id,
                "labels": labels,
                "left_out": sorted({label for _, label in record.examples} - {*labels, BACKGROUND}),
                "accuracy": summary.accuracy,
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
            if not self.is_busy:
                self._hub.publish("training", {})
        is_current = now == (Counter(record.examples), None) and record.options == self._options
        self._hub.publish("stale", self.model is not None and not is_current)
