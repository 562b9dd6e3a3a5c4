"""What the benchmarks share: their options, the data's index, timing a process, and tables."""

import argparse
import csv
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples"
TIMBREL = [sys.executable, "-m", "timbrel"]


class Clip(NamedTuple):
    path: Path
    label: str
    fold: str


class Timing(NamedTuple):
    clock_s: float
    cpu_s: float


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of real, labelled audio")
    parser.add_argument("--quick", action="store_true", help="a smoke test, not a measurement")
    return parser


def read_index(folder: Path) -> list[Clip]:
    with (folder / "index.csv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table))
    return [Clip(folder.resolve() / row["path"], row["label"], row["fold"]) for row in rows]


def link_into(folder: Path, clips: Iterable[Clip]) -> Path:
    """Makes a training folder of symbolic links."""
    for clip in clips:
        (folder / clip.label).mkdir(parents=True, exist_ok=True)
        (folder / clip.label / clip.path.name).symlink_to(clip.path)
    return folder


def run(*command: object, env: dict[str, str] | None = None) -> str:
    """Runs a program and returns its output. Its failure ends the benchmark."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=env)
    if done.returncode:
        sys.exit(f"{' '.join(words[:8])} failed:\n{done.stderr}")
    return done.stdout


def time_process(*command: object, env: dict[str, str] | None = None) -> Timing:
    """Times a whole process. CPU time includes the workers that it has waited for."""

    def now() -> Timing:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Timing(time.perf_counter(), usage.ru_utime + usage.ru_stime)

    before = now()
    run(*command, env=env)
    return Timing(*(end - start for start, end in zip(before, now(), strict=True)))


def percent(flags: Iterable[bool]) -> str:
    """The share of true values, in per cent."""
    values = list(flags)
    return f"{100 * sum(values) / len(values):.1f}" if values else "-"


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is known."""
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
