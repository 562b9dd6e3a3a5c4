"""A trained model."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from timbrel.audio.files import AudioFile
from timbrel.audio.opening import open_source
from timbrel.audio.source import Gap, Source
from timbrel.classifiers.scorer import ClassifierName
from timbrel.detection.detector import Detector, Settings, check_strictness
from timbrel.detection.listener import Listener
from timbrel.dsp.segments import FRAME_SECONDS
from timbrel.errors import DataError
from timbrel.events import UNKNOWN, Event, Result
from timbrel.features.recipe import Recipe
from timbrel.features.sound import Sound
from timbrel.model.listening import Listening, events_of
from timbrel.model.measuring import (
    Audio,
    averaged,
    checking_band,
    each_of,
    mention_narrow_band,
    pieces_of,
    point_of,
)
from timbrel.model.summary import Summary
from timbrel.model.tagger import Tagger

if TYPE_CHECKING:
    from timbrel.audio.examples import Example

Strictness = float | Mapping[str, float]
# Steady sound this faint is a quiet room or a preamp's hiss, however much it is like rain.
ROOM_TONE_DB = -60
ROOM_TONE_POWER = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `timbrel.train` or `timbrel.load`."""

    labels: tuple[str, ...]
    recipe: Recipe
    tagger: Tagger
    detector: Detector | None
    """None in the models that cross-validation makes, which only tag."""
    summary: Summary
    held_out: list[tuple[Example, str]] = field(default_factory=list)
    """Each training example and its cross-validated answer. It is not saved."""

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.labels)}: {self.features}, {self.classifier}>"

    def _repr_html_(self) -> str:
        from timbrel.model.describing import as_html

        return as_html(self)

    @property
    def features(self) -> str:
        return "classic" if self.recipe.families == ("classic",) else "full"

    @property
    def classifier(self) -> ClassifierName:
        return self.tagger.scorer.classifier

    @property
    def centroids(self) -> np.ndarray:
        """A row for each label, in the space of `locate`."""
        return self.tagger.scorer.centroids[: len(self.labels)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as one file, replacing it only once the new one is whole."""
        from timbrel.model.file import save

        save(self, path)

    def locate(
        self, audio: Audio, rate: int | None = None, *, channel: int | None = None
    ) -> np.ndarray:
        """Where a file, or an array at `rate`, lies in the space that the classifier uses."""
        return self.tagger.scorer.locate(point_of(audio, rate, self.recipe, channel))

    def classify(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        strictness: float = 0.5,
        channel: int | None = None,
    ) -> Result:
        """Names a file, or an array at `rate`. A long one gets the label of most of its sound."""
        check_strictness(strictness)

        lengths = []

        def weigh(sound: Sound) -> tuple[np.ndarray, bool]:
            """Bass, treble and attack; each label's chance; a vote for a label or for unknown."""
            point = self.recipe.point(sound)
            votes = np.zeros(len(self.labels) + 1)
            lengths.append(len(sound.mel) * FRAME_SECONDS)
            if sound.silent:
                return np.concatenate((point[:3], votes[1:], votes)), False
            chances, known = self.tagger.assess(point, strictness)
            room_tone = (
                strictness > 0
                and sound.level_db < ROOM_TONE_DB
                and np.median(sound.energy) > ROOM_TONE_POWER
                and self._is_taught_louder(sound)
            )
            votes[chances.argmax() if known and not room_tone else -1] = 1
            return np.concatenate((point[:3], chances, votes)), not votes[-1]

        values = averaged(pieces_of(audio, rate, self.recipe.top_hz, channel, taught=True), weigh)
        bass, treble, attack = values[:3].tolist()
        chances, votes = values[3 : 3 + len(self.labels)], values[3 + len(self.labels) :]
        if not votes.any():
            return Result(UNKNOWN, None, 0.0, bass, treble, attack)
        known = votes.argmax() < len(self.labels)
        best = (votes if known else chances).argmax()
        nearest, by_label = self.labels[best], dict(zip(self.labels, chances.tolist(), strict=True))
        label = nearest if known else UNKNOWN
        return Result(
            label, nearest, by_label[nearest], bass, treble, attack, by_label, sum(lengths)
        )

    def classify_many(
        self, sounds: Iterable[Audio], rate: int | None = None, **options: Any
    ) -> list[Result]:
        """`classify` for each of some files or arrays, or for each row of one array."""
        return [self.classify(sound, rate, **options) for sound in each_of(sounds)]

    def _is_taught_louder(self, sound: Sound) -> bool:
        return min(self.summary.level_db.values()) > sound.level_db + 20

    def live_detector(self) -> Detector:
        if self.detector is None:
            raise DataError(
                "This model only tags whole files. `timbrel.train` makes one that listens."
            )
        return self.detector

    def listener(
        self,
        rate: int,
        *,
        unknown: bool = False,
        strictness: Strictness = 0.5,
        min_level: float | None = None,
        latency: float | None = None,
    ) -> Listener:
        """For audio that you supply block by block. The options are those of `listen`."""
        settings = Settings(unknown, self.strictness_of_each(strictness), min_level, latency)
        listener = Listener(rate, self.labels, self.live_detector(), settings)
        mention_narrow_band(listener.rate, self.recipe.top_hz)
        return listener

    def strictness_of_each(self, strictness: Strictness) -> float | tuple[float, ...]:
        if not isinstance(strictness, Mapping):
            check_strictness(strictness)
            return strictness
        if stray := [name for name in strictness if name not in self.labels]:
            raise DataError(f"There is no label {stray[0]!r} to give a strictness.")
        return tuple(strictness.get(label, 0.5) for label in self.labels)

    @property
    def end_lags_s(self) -> dict[str, float]:
        return dict(zip(self.labels, self.live_detector().end_lags_s, strict=True))

    def listen(
        self,
        source: Audio | Source | None = None,
        *,
        rate: int | None = None,
        device: str | int | None = None,
        channel: int | None = None,
        unknown: bool = False,
        strictness: Strictness = 0.5,
        min_level: float | None = None,
        latency: float | None = None,
    ) -> Iterator[Event]:
        """The start and end events of the microphone, a file, a stream's URL or an array at `rate`.

        `unknown` also gives untaught sounds. `strictness` may be a dict with one for some labels.
        `min_level` is in dBFS and `latency` in ms.
        """
        opened = open_source(source, rate, device, channel)
        options = {"strictness": strictness, "min_level": min_level, "latency": latency}
        return events_of(opened, *self.ready_for(opened, unknown=unknown, **options))

    def listen_in_background(
        self,
        callback: Callable[[Event], object],
        source: Audio | Source | None = None,
        *,
        rate: int | None = None,
        device: str | int | None = None,
        channel: int | None = None,
        **options: Any,
    ) -> Listening:
        """As `listen`, but it returns at once, and gives each event to `callback`."""
        opened = open_source(source, rate, device, channel)
        return Listening(opened, *self.ready_for(opened, **options), callback)

    def ready_for(
        self, source: Source, **options: Any
    ) -> tuple[Iterator[np.ndarray | Gap], Listener]:
        """A source's blocks, and a listener for them."""
        listener = self.listener(source.rate, **options)
        listener.is_live = getattr(source, "is_live", False)
        if isinstance(source, AudioFile):
            top_hz = self.recipe.top_hz
            return checking_band(
                source.blocks(), source.rate, top_hz, source.path, taught=True
            ), listener
        return source.blocks(), listener
