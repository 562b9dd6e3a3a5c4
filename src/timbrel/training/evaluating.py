"""How good a model is: cross-validated on a folder, or tested on clips or marked recordings."""

import os
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from timbrel.audio.annotations import OTHER, UNSCORED, Span, read_labels
from timbrel.audio.examples import Example, find_examples
from timbrel.audio.files import AudioFile, read_audio
from timbrel.audio.folders import composed, find_audio
from timbrel.audio.label_files import LabelFiles
from timbrel.audio.split import read_split
from timbrel.detection.detector import Settings
from timbrel.errors import AudioError, DataError, TimbrelWarning, as_path
from timbrel.evaluation.clips import Answer, ClipScore, score_clips
from timbrel.evaluation.folds import Fold, make_folds
from timbrel.evaluation.streams import StreamScore, Take, at_strictness, score_takes
from timbrel.evaluation.sweep import STRICTNESSES, Sweep
from timbrel.events import BACKGROUND
from timbrel.model.file import load
from timbrel.model.model import Model
from timbrel.training.train import train_many

CLASSIFIERS = ("centroid", "kdtree", "linear")
NAMED = 5  # How many names a warning lists.

Progress = Callable[[str, int, int], None]


def evaluate(
    folder: str | os.PathLike[str],
    *,
    model: Model | str | os.PathLike[str] | None = None,
    split: str | os.PathLike[str] | None = None,
    features: str = "full",
    classifier: str = "auto",
    strictness: float = 0.5,
    min_level: float | None = None,
    latency: float | None = None,
    channel: int | None = None,
    progress: Progress | None = None,
) -> ClipScore | StreamScore:
    """Cross-validates on a training folder or, given a `model`, tests that on it.

    `split`, `features` and `classifier` are for cross-validation. A model listens to the
    recordings that have a label file, with `min_level` and `latency` as for `listen`,
    and gets a StreamScore. In a folder with none, it classifies the clips in the label folders.
    """
    folder = as_path(folder, "A folder of examples")
    if not isinstance(model, Model | None):
        model = load(model)
    progress = progress or (lambda stage, done, total: None)
    if model is not None and (split or features != "full" or classifier != "auto"):
        raise DataError("A saved model is tested as it is: with no split, features or classifier.")
    if model and (marked := _marked_recordings(folder)):
        listening = {"strictness": strictness, "min_level": min_level, "latency": latency}
        return _test_listening(model, marked, listening, channel, progress)
    if min_level is not None or latency is not None:
        raise DataError(
            "The minimum level and the latency are for testing a saved model on recordings "
            "that have label files."
        )
    examples = find_examples(folder, channel)
    if model:
        return _test_clips(model, examples, strictness, progress)
    folds = make_folds(examples, read_split(split, examples) if split else None, progress)
    return _cross_validate(examples, folds, features, classifier, strictness, progress)


def _cross_validate(
    examples: list[Example],
    folds: list[Fold],
    features: str,
    classifier: str,
    strictness: float,
    progress: Progress,
) -> ClipScore:
    labels = sorted({example.label for example in examples} - {BACKGROUND})
    folds = _testable(folds, examples, labels)
    answers: dict[str, list[Answer]] = {name: [] for name in (classifier, *CLASSIFIERS)}
    trained = train_many(
        examples,
        [fold.train for fold in folds],
        features=features,
        classifiers=tuple(answers),
        progress=progress,
    )
    for number, (fold, models) in enumerate(zip(folds, trained, strict=True), 1):
        for done, i in enumerate(fold.test):
            progress(f"Testing fold {number} of {len(folds)}", done, len(fold.test))
            given = _answers(examples[i], models.values(), strictness)
            for name, answer in zip(models, given, strict=False):
                answers[name].append(answer)
    scores = {name: score_clips(given, labels) for name, given in answers.items()}
    return replace(
        scores[classifier],
        folds=len(folds),
        untested=len(examples) - len(answers[classifier]),
        classifiers={name: score.accuracy for name, score in scores.items()},
    )


def _testable(folds: list[Fold], examples: list[Example], labels: list[str]) -> list[Fold]:
    """Keeps the test clips whose label their fold's model can have learned."""
    kept = []
    for train, test in folds:
        taught = {examples[i].label for i in train} - {BACKGROUND}
        known = [i for i in test if examples[i].label in taught or examples[i].label == BACKGROUND]
        # A model left with one label out of several would be right without listening.
        if known and taught and len(taught) >= min(2, len(labels)):
            kept.append(Fold(train, known))
    tested = {examples[i].label for fold in kept for i in fold.test} - {BACKGROUND}
    if not tested or len(tested) < min(2, len(labels)):
        raise DataError(
            "Too few clips to cross-validate: a label needs at least two different recordings, "
            "in different folds, so that one can be tested while another is taught. Copies and "
            "pieces of one recording count as one. Add clips, or test a trained model on "
            "another recording with --model."
        )
    if untested := sorted(set(labels) - tested):
        _warn(f"Too few clips to test {_some(untested)}: no other fold can teach the label.")
    if len(labels) == 1:
        _warn("With one label `nearest` cannot be wrong. Go by the share called unknown.")
    return kept


def _test_clips(
    model: Model, examples: list[Example], strictness: float, progress: Progress
) -> ClipScore:
    labels = {example.label for example in examples}
    if labels.isdisjoint(model.labels):
        raise DataError(
            f"The folder's labels ({_some(labels)}) are not the model's ({_some(model.labels)})."
        )
    _mention_untaught(labels, model)
    answers = []
    for done, example in enumerate(examples):
        progress("Testing", done, len(examples))
        answers += _answers(example, [model], strictness)
    return replace(score_clips(answers, model.labels), untested=len(examples) - len(answers))


def _answers(example: Example, models: Iterable[Model], strictness: float) -> list[Answer]:
    """One for each model, or none if the clip cannot be read."""
    try:
        sound: tuple = (example.path,)
        if example.start is not None:
            sound = read_audio(example.path, example.start, example.end, example.channel)
        options: dict = {
            "strictness": strictness,
            "channel": None if sound[1:] else example.channel,
        }
        return [Answer(example, model.classify(*sound, **options)) for model in models]
    except AudioError as error:
        _warn(f"Not tested. {error}")
        return []


def _marked_recordings(folder: Path) -> dict[Path, Path]:
    """Each recording that has a label file, and that file."""
    finder = LabelFiles()
    label_files = {path: finder.of(path) for path in find_audio([folder])}
    marked = {path: label_file for path, label_file in label_files.items() if label_file}
    if marked and (others := [path.name for path in label_files if path not in marked]):
        _warn(f"Scoring only the recordings that have a label file, and not {_some(others)}.")
    return marked


def _marks(recording: Path, label_file: Path, model: Model) -> list[Span]:
    """As in training, a mark with no text has the label of the folder that it is in."""
    folders = (composed(parent.name) for parent in label_file.absolute().parents)
    unnamed = next((name for name in folders if name in model.labels), "")
    return [
        span._replace(label=span.label or unnamed) for span in read_labels(label_file, recording)
    ]


def _test_listening(
    model: Model, marked: dict[Path, Path], listening: dict, channel: int | None, progress: Progress
) -> StreamScore:
    marks = {path: _marks(path, label_file, model) for path, label_file in marked.items()}
    _mention_untaught({span.label for spans in marks.values() for span in spans}, model)
    takes, swept = [], []
    for done, (path, spans) in enumerate(marks.items()):
        progress("Listening", done, len(marks))
        with AudioFile(path, channel) as audio:
            listener, events, samples = model.listener(audio.rate, **listening), [], 0
            sweep = Sweep(audio.rate, model.live_detector(), Settings(**listening))
            for block in audio.blocks():
                events += listener.push(block)
                sweep.push(block)
                samples += len(block)
            events += listener.close()
        seconds = samples / audio.rate
        if spans and spans[-1].start > seconds:
            _warn(f"{marked[path]} has labels after the end of {path.name}, at {seconds:.1f} s.")
        takes.append(Take(spans, [event for event in events if event.kind == "end"], seconds))
        swept.append([Take(spans, heard, seconds) for heard in sweep.close(model.labels)])
    kinds = model.summary.kinds
    rows = zip(STRICTNESSES, zip(*swept, strict=True), strict=True)
    table = [at_strictness(strictness, score_takes(own, kinds)) for strictness, own in rows]
    return replace(score_takes(takes, kinds), by_strictness=table)


def _mention_untaught(labels: set[str], model: Model) -> None:
    if untaught := labels - {*model.labels, BACKGROUND, OTHER, UNSCORED}:
        names = _some(repr(label) for label in untaught)
        _warn(f"The model was not taught {names}, so these sounds should get no label.")


def _some(names: Iterable[str]) -> str:
    listed = sorted(names)
    more = f" and {len(listed) - NAMED} more" if len(listed) > NAMED else ""
    return ", ".join(listed[:NAMED]) + more


def _warn(message: str) -> None:
    warnings.warn(message, TimbrelWarning, stacklevel=3)
