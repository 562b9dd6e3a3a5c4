"""What is done to each file of a batch. A job pickles, and turns a path into records."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from timbrel.audio.files import AudioFile
from timbrel.batch.stretches import FindCandidates, hear_on
from timbrel.events import Event
from timbrel.features.recipe import Recipe, axis_names
from timbrel.model.listening import events_of
from timbrel.model.measuring import measure
from timbrel.outputs.patterns import Patterns
from timbrel.outputs.records import Record, result_record, sound_record
from timbrel.outputs.rules import Rule

if TYPE_CHECKING:
    from timbrel.batch.workers import Workers
    from timbrel.model.model import Model

Job = Callable[[str], Iterable[Record]]


@dataclass(frozen=True)
class NameFile:
    """One label for the whole file."""

    model: Model
    strictness: float
    channel: int | None = None

    columns = ("path", "label", "nearest", "confidence", "bass", "treble", "attack")

    def __call__(self, path: str) -> Iterator[Record]:
        result = self.model.classify(path, strictness=self.strictness, channel=self.channel)
        yield result_record(path, result)


@dataclass(frozen=True)
class FindSounds:
    """Every sound in the file. `options` are those of `Model.listen`."""

    model: Model
    options: dict[str, Any]
    rules: dict[str, Rule] = field(default_factory=dict)

    columns = ("path", "label", "start", "end", "decided", "confidence", "level_db")

    @property
    def finding(self) -> FindCandidates:
        detector = self.model.live_detector()
        return FindCandidates(detector.recipe, detector.windows)

    def __call__(self, path: str, workers: Workers | None = None) -> Iterator[Record]:
        """`workers` share the work, if they are given. They were started for `finding`."""
        options = self.options.copy()
        with AudioFile(path, options.pop("channel", None)) as file:
            blocks, listener = self.model.ready_for(file, **options)
            if workers:
                events = hear_on(workers, self.finding, cast(Iterator, blocks), listener)
            else:
                events = events_of(file, blocks, listener)
            if self.rules:
                events = Patterns(self.rules, self.model.end_lags_s).apply(events)
            for sound in whole_sounds(events):
                yield sound_record(path, sound) | {"rate": file.rate}


@dataclass(frozen=True)
class MeasureFile:
    """The file's point, one column an axis."""

    features: str
    channel: int | None = None

    def axes(self) -> list[str]:
        return list(axis_names(Recipe.named(self.features)))

    def __call__(self, path: str) -> Iterator[Record]:
        point = measure(path, features=self.features, channel=self.channel).as_dict()
        # The analysis is in float32, so further digits would be noise.
        yield {"path": path} | {axis: float(f"{value:.7g}") for axis, value in point.items()}


def whole_sounds(events: Iterable[Event]) -> Iterator[Event]:
    """The "end" events, in the order in which their sounds were announced."""
    announced: deque[tuple[str, float]] = deque()
    ended: dict[tuple[str, float], Event] = {}
    for event in events:
        if event.kind == "start":
            announced.append((event.label, event.start))
        else:
            ended[event.label, event.start] = event
        while announced and announced[0] in ended:
            yield ended.pop(announced.popleft())
