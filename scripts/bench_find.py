#!/usr/bin/env python3
"""`timbrel find`: how well it ranks, before and after answers, and how fast it is on ten hours.

TASKS is the folder that make_tasks.py wrote. Everything is indexed in a cache of its own.
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
from benchkit import argument_parser, print_table

import timbrel
from timbrel.audio.annotations import UNSCORED, read_labels
from timbrel.batch.sorting import Sorter
from timbrel.search.whole import rank_whole

TOP, ROUNDS, ANSWERS = 300, 3, 20


def marks_at(spans: list, match: timbrel.Match) -> list:
    return [s for s in spans if s.start - 0.1 <= (match.start + match.end) / 2 <= s.end + 0.1]


def average_precision(spans: list, label: str, matches: list[timbrel.Match]) -> float:
    """A second match on one mark is false, and one on an unscored mark is passed over."""
    found, false, precisions = set(), 0, []
    for match in matches[:TOP]:
        marks = marks_at(spans, match)
        own = [span for span in marks if span.label == label]
        if fresh := [span for span in own if span not in found]:
            found.add(fresh[0])
            precisions.append(len(found) / (len(found) + false))
        elif own or all(span.label != UNSCORED for span in marks):
            false += 1
    return sum(precisions) / sum(span.label == label for span in spans)


def with_answers(task: Path, label: str, scratch: Path, rounds: int) -> list[float]:
    """After each round: of the accepted matches, and then those of a new search."""
    folder, spans = scratch / task.name / label, read_labels(task / "take.txt")
    (folder / label).mkdir(parents=True)
    for path in sorted((task / "train" / label).iterdir())[:5]:
        shutil.copy(path, folder / label)
    accepted, figures = [], []
    for _ in range(rounds + 1):
        matches = timbrel.find(folder / label, task / "take.flac", top=TOP)
        figures.append(average_precision(spans, label, accepted + matches))
        for match in matches[:ANSWERS]:
            is_right = any(span.label == label for span in marks_at(spans, match))
            accepted += [match] * is_right
            where = {"path": match.path, "start": match.start, "end": match.end}
            Sorter(folder).add(where | {"label": label if is_right else "_background"})
    return figures


def moments(tasks: list[Path], scratch: Path, rounds: int = ROUNDS) -> list[list[str]]:
    figures = {
        task.name: np.mean(
            [with_answers(task, f.name, scratch, rounds) for f in (task / "train").iterdir()],
            axis=0,
        )
        for task in tasks
    }
    figures["mean"] = np.mean(list(figures.values()), axis=0)
    return [[name, *(f"{value:.3f}" for value in own)] for name, own in figures.items()]


def whole_files(folder: Path) -> float:
    """Each clip is the query in turn, and the library is all clips of other groups."""
    rows = list(csv.DictReader((folder / "index.csv").open()))
    points = np.array([timbrel.measure(folder / row["path"]) for row in rows], np.float32)
    labels, groups = (np.array([row[name] for row in rows]) for name in ("label", "group"))
    precisions = []
    for group in np.unique(groups):
        library = groups != group
        for query in np.flatnonzero(~library):
            scores = rank_whole(points[library], points[[query]], points[:0])
            if (right := (labels[library] == labels[query])[np.argsort(-scores)]).any():
                precisions.append((right.cumsum() / np.arange(1, len(right) + 1))[right].mean())
    return float(np.mean(precisions))


def timed(*arguments: object) -> list[str]:
    """Seconds, and the most memory that all its processes held together."""
    command, began, most = (
        [sys.executable, "-m", "timbrel", *map(str, arguments)],
        time.perf_counter(),
        0,
    )
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                most = max(most, sum(p.memory_info().rss for p in (process, *process.children())))
            time.sleep(0.05)
    return [f"{time.perf_counter() - began:.1f}", f"{most / 1e6:.0f}"]


def speed(task: Path, scratch: Path, hours: float) -> list[list[str]]:
    """On copies of the task's take, as FLAC."""
    (scratch / "hours").mkdir()
    for number in range(round(3600 * hours / soundfile.info(task / "take.flac").duration)):
        shutil.copy(task / "take.flac", scratch / "hours" / f"{number}.flac")
    query = next((task / "train").iterdir())
    return [[name, *timed("find", query, scratch / "hours")] for name in ("First", "Later")]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--parts", nargs="+", default=["moments", "other", "whole", "speed"])
    options = parser.parse_args()
    field = sorted(options.tasks.glob("field-*"))[: 1 if options.quick else None]
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CACHE_HOME"], scratch = name, Path(name)
        if "moments" in options.parts:
            columns = [
                "Task",
                "Five examples",
                *(f"{ANSWERS * (n + 1)} answers" for n in range(ROUNDS)),
            ]
            print_table("Average precision", columns, moments(field, scratch))
        if "other" in options.parts:
            names = "hits-over-speech", "words-over-typing", "watch-dog_bark", "watch-rooster"
            rows = moments([options.tasks / name for name in names], scratch, 0)
            print_table("Other sounds", ["Task", "Five examples"], rows)
        if "whole" in options.parts:
            sets = ("esc10", "drums", "kitchen")[: 1 if options.quick else None]
            rows = [[name, f"{whole_files(options.data / name):.3f}"] for name in sets]
            print_table("--whole", ["Set", "Mean average precision"], rows)
        if "speed" in options.parts:
            rows = speed(field[0], scratch, 0.5 if options.quick else 10)
            print_table("Ten hours", ["Search", "Seconds", "Memory, MB"], rows)
