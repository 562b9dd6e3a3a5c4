#!/usr/bin/env python3
"""Live listening with default settings: each stream task, trained on its train/ alone.

Each take is also played 20 dB quieter. Each model also hears the background recordings, as they
are and 20 dB louder; every event there is a false one.
"""

from functools import partial
from pathlib import Path

import numpy as np
from benchkit import argument_parser, print_table
from joblib import Parallel, delayed

import timbrel
from timbrel.audio.annotations import read_labels
from timbrel.audio.files import read_audio
from timbrel.evaluation.streams import Take, score_takes

COLUMNS = [
    *("Task", "F1", "20 dB quieter", "Delay, ms", "9 in 10 within, ms", "After the end, ms"),
    *("Events a sound", "Untaught labelled", "False an hour on noise", "20 dB louder"),
]


def heard(model: timbrel.Model, path: Path, gain_db: float) -> tuple[list[timbrel.Event], float]:
    """The sounds in a file, as a 16-bit recording at that gain, and its length in seconds."""
    samples, rate = read_audio(path)
    samples = np.round(samples * 10 ** (gain_db / 20) * 2**15).clip(-(2**15), 2**15 - 1) / 2**15
    listener = model.listener(rate)
    events = listener.push(samples) + listener.close()
    return [event for event in events if event.kind == "end"], len(samples) / rate


def score(task: Path, model: timbrel.Model, noises: list[Path]) -> list[str]:
    # The task decides how it is scored, not the kind that training gave a label.
    kind = {"words": "bounded", "scenes": "lasting"}.get(task.name.split("-")[0], "hit")
    spans = read_labels(task / "take.txt")
    scored = {span.label for span in spans} if task.name == "hits-in-rain" else model.labels
    kinds = dict.fromkeys(scored, kind)
    plain, quiet = (
        score_takes([Take(spans, *heard(model, task / "take.flac", gain_db))], kinds)
        for gain_db in (0, -20)
    )

    def false_per_hour(gain_db: float) -> str:
        events, seconds = zip(*(heard(model, path, gain_db) for path in noises), strict=True)
        return f"{3600 * sum(map(len, events)) / sum(seconds):.0f}"

    return [
        task.name,
        f"{plain.f1:.3f}",
        f"{quiet.f1:.3f}",
        f"{plain.delay_ms or 0:.1f}",
        f"{plain.delay_p90_ms or 0:.0f}",
        f"{plain.delay_after_end_ms or 0:.0f}" if kind == "bounded" else "-",
        f"{plain.events_per_sound:.2f}",
        f"{plain.untaught_labelled} of {plain.untaught}" if plain.untaught else "-",
        false_per_hour(0),
        false_per_hour(20),
    ]


def train_and_score(task: Path, noises: list[Path]) -> list[str]:
    return score(task, timbrel.train(task / "train"), noises)


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--tasks", type=Path, help="a folder of tasks (default: DATA/streams)")
    parser.add_argument("--only", default="*", help="a pattern for the tasks' names")
    options = parser.parse_args()
    folder = options.tasks or options.data / "streams"
    tasks = [take.parent for take in sorted(folder.glob(f"{options.only}/take.flac"))]
    noises = sorted((options.data / "noise").rglob("*.flac"))
    if options.quick:
        tasks, noises = tasks[:1], noises[-1:]
    work = delayed(partial(train_and_score, noises=noises))
    print_table("Streams", COLUMNS, Parallel(-1, return_as="generator")(map(work, tasks)))
