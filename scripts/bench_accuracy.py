#!/usr/bin/env python3
"""Accuracy on real audio, with default settings and each set's own folds, counting `nearest`.

Parts:
  table        every set, and two from five examples a label; with --peers, beside the peers
  rooms        trained clean, tested in measured rooms with real noise
  invariance   changes that must not matter, and a 16 kHz headset
  unknown      taught and untaught sounds called unknown
  calibration  how often answers of each confidence are right
  commands     ESC-10 through `timbrel train` and `timbrel tag`
"""

import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from alterations import HARMLESS, HEADSET, Alteration, another_room
from benchkit import (
    TIMBREL,
    Clip,
    argument_parser,
    link_into,
    percent,
    print_table,
    read_index,
    run,
)
from joblib import Memory, Parallel, delayed

from timbrel import Model, Result
from timbrel.audio.examples import Example
from timbrel.audio.files import read_audio
from timbrel.events import UNKNOWN
from timbrel.training.train import train_many

SETS = ("esc10", "fsdd", "drums", "instruments", "body", "kitchen")
FEW_SETS = ("esc10", "fsdd")
PEERS = ("pyAudioAnalysis", "librosa MFCC", "openSMILE ComParE")
FEW_EXAMPLES = 5
DRAWS = 3  # Times five or six folds: fifteen or more training sets behind a figure.
SAMPLED_CLIPS = 600  # Enough to tell 1 % from 2 %; only the digits have more.
CONFIDENCE_EDGES = (0, 0.5, 0.7, 0.85, 0.95, 1)


class Trial(NamedTuple):
    train: list[int]
    test: list[int]


class Answer(NamedTuple):
    truth: str
    result: Result


@cache
def clips_of(name: str) -> list[Clip]:
    clips = read_index(options.data / name)
    if not options.quick:
        return clips
    return list({(clip.label, clip.fold): clip for clip in clips if clip.fold < "4"}.values())


@cache
def trials_of(name: str) -> dict[str, list[Trial]]:
    """The set's folds: whole, with a few examples a label, and with half of the labels."""
    clips, rng = clips_of(name), np.random.default_rng(0)
    labels = sorted({clip.label for clip in clips})
    whole = [
        Trial(
            [i for i, clip in enumerate(clips) if clip.fold != fold],
            [i for i, clip in enumerate(clips) if clip.fold == fold],
        )
        for fold in sorted({clip.fold for clip in clips})
    ]

    def few(train: list[int]) -> list[int]:
        pools = ([i for i in train if clips[i].label == label] for label in labels)
        return sorted(int(i) for pool in pools for i in rng.permutation(pool)[:FEW_EXAMPLES])

    def half(train: list[int]) -> list[int]:
        taught = rng.permutation(labels)[: len(labels) // 2]
        return [i for i in train if clips[i].label in taught]

    draws = 1 if options.quick else DRAWS
    trials = {"whole": whole}
    if name in FEW_SETS:
        trials["few"] = [Trial(few(train), test) for train, test in whole * draws]
    if name == "esc10":
        trials["half"] = [Trial(half(train), test) for train, test in whole * draws]
    return trials


@cache
def models_of(name: str, kind: str) -> list[Model]:
    examples = [Example(clip.path, clip.label) for clip in clips_of(name)]
    folds = [trial.train for trial in trials_of(name)[kind]]
    return [models["auto"] for models in train_many(examples, folds)]


def classify(model: Model, clips: list[Clip], alter: Alteration | None) -> list[Answer]:
    rng, answers = np.random.default_rng(len(clips)), []
    for clip in clips:
        audio = read_audio(clip.path)
        answers.append(
            Answer(clip.label, model.classify(*(alter(*audio, rng) if alter else audio)))
        )
    return answers


@cache
def answers(
    name: str, kind: str = "whole", alter: Alteration | None = None, *, sampled: bool = False
) -> list[Answer]:
    """Each test clip's result, from a model that was not trained on its fold."""
    clips = clips_of(name)
    step = -(-len(clips) // SAMPLED_CLIPS) if sampled else 1
    jobs = (
        delayed(classify)(model, [clips[i] for i in trial.test[::step]], alter)
        for model, trial in zip(models_of(name, kind), trials_of(name)[kind], strict=True)
    )
    return [answer for fold in Parallel(n_jobs=-1)(jobs) for answer in fold]


def accuracy(scored: list[Answer]) -> str:
    return percent(result.nearest == truth for truth, result in scored)


def called_unknown(scored: list[Answer]) -> str:
    return percent(result.label == UNKNOWN for _, result in scored)


def peer_accuracy(peer: str, name: str, kind: str) -> str:
    from peers.accuracy import best_accuracy, measure

    remembered, clips = Memory(options.peers, verbose=0).cache, clips_of(name)
    points = remembered(measure)(peer, [clip.path for clip in clips])
    labels = np.array([clip.label for clip in clips])
    trials = [tuple(trial) for trial in trials_of(name)[kind]]
    return f"{100 * remembered(best_accuracy)(points, labels, trials):.1f}"


def table() -> None:
    peers = PEERS if options.peers else ()
    rows = [(name, name, "whole") for name in options.sets]
    rows += [(f"{n}, {FEW_EXAMPLES} examples", n, "few") for n in options.sets if n in FEW_SETS]
    print_table(
        "Accuracy (%)",
        ["Set", *peers, "Timbrel"],
        (
            [title, *(peer_accuracy(peer, *row) for peer in peers), accuracy(answers(*row))]
            for title, *row in rows
        ),
    )


def rooms() -> None:
    def row(name: str) -> list[str]:
        clean, moved = answers(name, "whole"), answers(name, "whole", another_room(options.data))
        lost = f"{float(accuracy(clean)) - float(accuracy(moved)):.1f}"
        return [name, accuracy(clean), accuracy(moved), lost, called_unknown(moved)]

    columns = ["Set", "Clean", "Another room", "Points lost", "Unknown in the room"]
    print_table("Trained clean, tested in another room (%)", columns, map(row, options.sets))


def invariance() -> None:
    def changed(name: str, alter: Alteration) -> str:
        before, after = answers(name, sampled=True), answers(name, "whole", alter, sampled=True)
        pairs = zip(before, after, strict=True)
        return percent(old.result.nearest != new.result.nearest for old, new in pairs)

    def headset(name: str) -> list[str]:
        narrow = answers(name, "whole", HEADSET)
        return [name, accuracy(answers(name, "whole")), accuracy(narrow), called_unknown(narrow)]

    print_table(
        "Clips whose `nearest` changes (%)",
        ["Change", *options.sets],
        ([title, *(changed(n, alter) for n in options.sets)] for title, alter in HARMLESS.items()),
    )
    print_table(
        "Accuracy on a 16 kHz headset (%)",
        ["Set", "At its own rate", "At 16 kHz", "Unknown at 16 kHz"],
        (headset(name) for name in options.sets if name != "fsdd"),  # The digits are 8 kHz.
    )


def unknown() -> None:
    def rows() -> Iterator[list[str]]:
        for name in options.sets:
            yield [name, "its own test clips", called_unknown(answers(name, "whole"))]
        if "esc10" not in options.sets:
            return
        models = models_of("esc10", "whole")
        for name in ("drums", "fsdd"):
            jobs = (
                delayed(classify)(model, clips_of(name)[i :: len(models)], None)
                for i, model in enumerate(models)
            )
            untaught = [a for share in Parallel(n_jobs=-1)(jobs) for a in share]
            yield ["esc10", f"{name} (untaught)", called_unknown(untaught)]
        for title, taught in (("the taught five", True), ("the other five (untaught)", False)):
            scored = answers("esc10", "half")
            chosen = [a for a in scored if (a.truth in a.result.probabilities) == taught]
            yield ["five classes of esc10", title, called_unknown(chosen)]

    print_table("Called unknown (%)", ["Trained on", "Tested on", "Unknown"], rows())


def calibration() -> None:
    def cell(name: str, low: float, high: float) -> str:
        chosen = [a for a in answers(name, "whole") if low < a.result.confidence <= high]
        said = np.mean([a.result.confidence for a in chosen]) if chosen else None
        return f"{accuracy(chosen)} for {100 * said:.1f} ({len(chosen)})" if said else "-"

    print_table(
        "Right (%) for the mean confidence given (%), and the number of clips",
        ["Confidence", *options.sets],
        (
            [f"{low} to {high}", *(cell(name, low, high) for name in options.sets)]
            for low, high in pairwise(CONFIDENCE_EDGES)
        ),
    )


def commands() -> None:
    clips, counts = clips_of("esc10"), Counter[str]()
    for train, test in trials_of("esc10")["whole"]:
        with tempfile.TemporaryDirectory() as scratch:
            folder, model = Path(scratch, "train"), Path(scratch, "fold.timbrel")
            run(*TIMBREL, "train", link_into(folder, (clips[i] for i in train)), "-o", model)
            lines = run(*TIMBREL, "tag", model, "--format", "jsonl", *(clips[i].path for i in test))
        for i, record in zip(test, map(json.loads, lines.splitlines()), strict=True):
            counts.update(right=int(record["nearest"] == clips[i].label))
            counts.update(unknown=int(record["label"] == UNKNOWN))
    row = ["esc10", *(f"{100 * counts[key] / len(clips):.1f}" for key in ("right", "unknown"))]
    print_table("Through `train` and `tag` (%)", ["Set", "Accuracy", "Unknown"], [row])


if __name__ == "__main__":
    parts = {p.__name__: p for p in (table, rooms, invariance, unknown, calibration, commands)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--jobs", help="the most processes to use (default: one a core)")
    parser.add_argument(
        "--peers", type=Path, metavar="CACHE", help="also run the peers, keeping their work here"
    )
    options = parser.parse_args()
    if options.jobs:
        os.environ["LOKY_MAX_CPU_COUNT"] = options.jobs
    for part in options.parts:
        parts[part]()
