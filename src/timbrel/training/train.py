"""From labelled examples to a model."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from timbrel.audio.examples import Example
from timbrel.audio.files import AudioFile
from timbrel.classifiers.scorer import ClassifierName
from timbrel.dsp.bands import TOP_HZ
from timbrel.dsp.threads import one_thread
from timbrel.errors import AudioError, DataError, TimbrelWarning
from timbrel.events import BACKGROUND
from timbrel.features.recipe import Recipe
from timbrel.model.measuring import Audio
from timbrel.model.model import Model
from timbrel.training import background
from timbrel.training.characters import characters_of
from timbrel.training.dataset import Clip, measure_clip
from timbrel.training.detector_fitting import fit_detector
from timbrel.training.given import examples_in
from timbrel.training.tagger_fitting import TaggerFitter
from timbrel.training.trials import Trials
from timbrel.training.workers import Memory, Progress, Workers, threads

CLASSIFIERS = ("auto", "centroid", "kdtree", "linear")
# Augmented copies in all, shared among the clips: small sets need more of each.
COPIES = 1200
FEWEST_COPIES, MOST_COPIES = 3, 8
# Beyond this many, more copies teach nothing new and only fill the memory.
ENOUGH_COPIES = 18_000
ENOUGH_ALONE = 4
# Resamplers and converters roll off the top twentieth of the band.
USABLE_BAND = 0.95


def train(
    examples: str | os.PathLike[str] | Mapping[str, Iterable[Audio]] | Sequence[Example],
    *,
    rate: int | None = None,
    features: str = "full",
    classifier: str = "auto",
    channel: int | None = None,
    progress: Progress | None = None,
    memory: Memory | None = None,
    seed: int = 0,
) -> Model:
    """Trains on a folder with a subfolder for each label, or a dict of each label's sounds.

    Those are paths, or arrays at `rate`.

    `progress` is called with the stage's name, the steps done and the steps in all. Give the
    same dict as `memory` each time, and examples that have not changed are not measured again.
    Another `seed` simulates other streams for the detector to learn from.
    """
    with examples_in(examples, rate, channel) as found, one_thread():
        model, trials = fit(found, Workers(progress, memory), features, classifier, seed)
        return replace(model, summary=trials.report(model.summary))


def fit(
    examples: Sequence[Example],
    workers: Workers,
    features: str = "full",
    classifier: str = "auto",
    seed: int = 0,
) -> tuple[Model, Trials]:
    """A model that is ready for use, and the trials that will give its summary the live figures."""
    recipe, rate = _recipe(examples, features, [classifier])
    copies = _copies(len(examples))
    clips = _usable(_measure(examples, recipe, copies, workers))
    everyday, apart = background.whole_sounds(recipe, workers), _apart(clips)
    # Live, a tree costs several times as much, and has not been found to hear better.
    live = cast(ClassifierName, "centroid" if classifier == "auto" else classifier)
    with threads() as pool:
        tagger = pool.submit(
            lambda: TaggerFitter(apart, recipe, copies, everyday).model(classifier)
        )
        detector, trials = fit_detector(
            clips, characters_of(apart), recipe.top_hz, rate, live, workers, seed
        )
    return replace(tagger.result(), detector=detector), trials


def train_many(
    examples: Sequence[Example],
    folds: Sequence[Sequence[int]],
    *,
    features: str = "full",
    classifiers: Sequence[str] = ("auto",),
    progress: Progress | None = None,
) -> Iterator[dict[str, Model]]:
    """For each list of indices, a model for each classifier. They tag, but cannot listen."""
    recipe, _ = _recipe(examples, features, classifiers)
    used = sorted({index for fold in folds for index in fold})
    copies = _copies(min(map(len, folds)) or 1)
    workers = Workers(progress)
    with one_thread():
        measured = _measure([examples[index] for index in used], recipe, copies, workers)
        everyday = background.whole_sounds(recipe, workers)
    _usable(measured)
    clips = dict(zip(used, measured, strict=True))
    for fold in folds:
        with one_thread():
            own = [clips[i] for i in fold if clips[i].pieces]
            fitter = TaggerFitter(own, recipe, _copies(len(fold) or 1), everyday)
            models = {name: fitter.model(name) for name in classifiers}
        yield models


def _copies(clips: int) -> int:
    wanted = min(max(round(COPIES / clips), FEWEST_COPIES), MOST_COPIES)
    return min(wanted, max(ENOUGH_COPIES // clips, 1))


def _recipe(
    examples: Sequence[Example], features: str, classifiers: Sequence[str]
) -> tuple[Recipe, int]:
    """Hears only the band that every label has, so that a sample rate cannot give a label away."""
    if unknown := set(classifiers) - set(CLASSIFIERS):
        raise DataError(
            f"classifier must be one of {', '.join(CLASSIFIERS)}, not {unknown.pop()!r}."
        )
    if all(example.label == BACKGROUND for example in examples):
        raise DataError(f"There is nothing to teach: add a label besides {BACKGROUND}.")
    paths = defaultdict(list)
    for example in examples:
        paths[example.label].append(example.path)
    lowest = []
    for label, own in paths.items():
        rates = []
        for path in own[:: len(own) // 50 + 1]:
            with suppress(AudioError), AudioFile(path) as file:
                rates.append(file.rate)
        # One stray file does not narrow the band; a quarter of a label's files do.
        if rates and label != BACKGROUND:
            lowest.append(sorted(rates)[len(rates) // 4])
    rate = min([*lowest, 48_000])
    return Recipe.named(features, float(min(TOP_HZ, USABLE_BAND * rate / 2))), rate


def _measure(
    examples: Sequence[Example], recipe: Recipe, copies: int, workers: Workers
) -> list[Clip]:
    jobs = [(_version(example), example, recipe, copies) for example in examples]
    return workers.map("Measuring", _measure_version, jobs)


def _version(example: Example) -> tuple[int, ...] | None:
    """Changes when the file does, so that a remembered measurement is never a stale one."""
    with suppress(OSError):
        status = example.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _measure_version(_: object, *arguments: Any) -> Clip:
    return measure_clip(*arguments)


def _name(example: Example) -> str:
    return str(example.path) + ("" if example.start is None else f" at {example.start:g} s")


def _usable(clips: list[Clip]) -> list[Clip]:
    """Leaves out silent and unreadable clips. They are named, as is audio that has two labels."""
    first_seen: dict[bytes, Example] = {}
    if not any(clip.pieces and clip.example.label != BACKGROUND for clip in clips):
        faults = (clip.fault for clip in clips if clip.fault)
        raise DataError(
            next(faults, "Every example is silent. Check the microphone, and record them again.")
        )
    for clip in clips:
        example = clip.example
        if clip.fault:
            _warn(f"{clip.fault} It is left out.")
        elif not clip.pieces:
            if example.label != BACKGROUND:
                _warn(f"{_name(example)} is silent, so it is left out.")
        elif (twin := first_seen.setdefault(clip.fingerprint, example)).label not in {
            example.label,
            *example.together,
        }:
            _warn(f"The same audio has two labels: {_name(twin)} and {_name(example)}. Remove one.")
    usable = [clip for clip in clips if clip.pieces]
    _mention_telephones(usable)
    taught = {clip.example.label for clip in usable} | {BACKGROUND}
    for label in sorted({clip.example.label for clip in clips} - taught):
        _warn(f"No example of {label} is left, so it is not taught.")
    return usable


def _mention_telephones(clips: list[Clip]) -> None:
    narrow = [clip.example for clip in clips if clip.is_telephone]
    if len(narrow) < len(clips):
        for label, count in Counter(example.label for example in narrow).items():
            if count > sum(clip.example.label == label for clip in clips) / 2:
                first = next(example for example in narrow if example.label == label)
                _warn(
                    f"Most examples of {label}, such as {_name(first)}, hold nothing above 4 kHz, "
                    "like telephone audio. The model may learn the line instead of the sound."
                )


def _apart(clips: list[Clip]) -> list[Clip]:
    """A whole clip has one label, so sounds that coincide teach it only where few are alone."""
    alone = Counter(clip.example.label for clip in clips if not clip.example.together)
    return [c for c in clips if not c.example.together or alone[c.example.label] < ENOUGH_ALONE]


def _warn(message: str) -> None:
    warnings.warn(message, TimbrelWarning, stacklevel=4)
