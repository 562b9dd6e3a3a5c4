#!/usr/bin/env python3
"""Live listening with default settings: each stream task, trained on its train/ alone.

Each model also hears everyday/, where every event is false. The first run finds that audio's
candidates, and keeps them in the user's cache folder: about 2 GB.
"""

from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import numpy as np
import streamkit
from benchkit import argument_parser, print_table
from joblib import Parallel, delayed

from timbrel.audio.files import read_audio
from timbrel.detection.decisions import detect
from timbrel.detection.detector import Settings

COLUMNS = ["Tasks", "F1", "Lowest", "Delay, ms", "False an hour: mean", "Worst"]


def measure(tasks: list[Path], seed: int, everyday: list[Path], options) -> tuple[dict, float]:
    """Each task's figures with the model that they share, and its false events an hour."""
    model, figures = streamkit.model_for(tasks[0], seed, options.models), {}
    for task in tasks:
        samples, rate = read_audio(task / "take.flac")
        samples = np.round(samples * 10 ** (options.gain_db / 20) * 2**15) / 2**15
        listener = model.listener(rate, strictness=options.strictness)
        ended = [e for e in listener.push(samples) + listener.close() if e.kind == "end"]
        figures[task] = streamkit.score(task, model.labels, ended)
    events, hours = 0, 0.0
    for path in everyday:
        observations = streamkit.observed(path, model.detector)
        events += len(detect(model.detector, observations, Settings(strictness=options.strictness)))
        hours += streamkit.hours(observations)
    return figures, events / hours if hours else np.nan


def row(name: str, figures: dict[Path, list], false: dict[Path, list[float]]) -> list[str]:
    """Means over the seeds, and then over the tasks."""
    f1s = [mean(one.f1 for one in seeds) for seeds in figures.values()]
    delays = [
        one.delay_ms for seeds in figures.values() for one in seeds if one.delay_ms is not None
    ]
    rates = [mean(false[task]) for task in figures if task in false] or [np.nan]
    delay = f"{median(delays):.1f}" if delays else "-"
    return [
        name,
        f"{mean(f1s):.3f}",
        f"{min(f1s):.3f}",
        delay,
        f"{mean(rates):.1f}",
        f"{max(rates):.1f}",
    ]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    streamkit.add_task_arguments(parser)
    parser.add_argument("--strictness", type=float, default=0.5)
    parser.add_argument("--gain-db", type=float, default=0, help="for the takes")
    parser.add_argument("--each", action="store_true", help="a row for each task as well")
    options = parser.parse_args()
    groups, everyday = streamkit.find_tasks(options), streamkit.everyday_files(options)
    if options.quick:
        groups, everyday = groups[:1], everyday[:1]
    jobs = [(tasks, seed) for tasks in groups for seed in options.seeds]
    results = Parallel(-1, batch_size=1)(delayed(measure)(*job, everyday, options) for job in jobs)
    families, false = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for (tasks, _), (figures, per_hour) in zip(jobs, results, strict=True):
        false[tasks[0]].append(per_hour)
        for task, one in figures.items():
            families[streamkit.family(task)][task].append(one)
    print_table("Streams", COLUMNS, (row(*family, false) for family in families.items()))
    if options.each:
        each = (item for figures in families.values() for item in figures.items())
        print_table("Each task", COLUMNS, (row(t.name, {t: seeds}, false) for t, seeds in each))
