"""What the stream benchmark and the policy's fit share: tasks, their scores, and a cache.

A task is a folder with train/, take.flac and take.txt. Its name says how it is scored.
"""

import argparse
import hashlib
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

import joblib
import numpy as np
import platformdirs

import timbrel
from timbrel.audio.annotations import OTHER, UNSCORED, read_labels
from timbrel.audio.files import read_audio
from timbrel.detection.candidates import Observations, find_all
from timbrel.detection.detector import Detector
from timbrel.evaluation.streams import Take, score_takes
from timbrel.training import background

FAMILIES = (
    *("words-over", "hits-over", "watch", "amateur", "laptop", "beatbox", "groove", "drumming"),
    *("fast-drums", "lone"),
)
CACHE = platformdirs.user_cache_path("timbrel", False) / "benchmarks"


class Sound(NamedTuple):
    """As much of an event as scoring needs."""

    label: str
    start: float
    end: float
    decided: float


class Figures(NamedTuple):
    f1: float
    delay_ms: float | None
    """The median: from the end of a word, and from the start of anything else."""


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tasks", type=Path, nargs="*", help="folders that make_tasks.py wrote")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns for the tasks' names")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="for training")
    parser.add_argument("--models", type=Path, help="use the TASK.timbrel files in this folder")


def find_tasks(options: argparse.Namespace) -> list[list[Path]]:
    """The tasks, in groups that are taught alike."""
    groups: dict[str, list[Path]] = {}
    for folder in (options.data / "streams", *options.tasks):
        for task in sorted({t.parent for p in options.only for t in folder.glob(f"{p}/take.flac")}):
            saved = not options.models or (options.models / f"{task.name}.timbrel").exists()
            if saved and not task.name.startswith("field"):
                shared = family(task).endswith("-over")
                groups.setdefault(family(task) if shared else str(task), []).append(task)
    return list(groups.values())


def everyday_files(options: argparse.Namespace) -> list[Path]:
    return [path for folder in options.tasks for path in sorted(folder.glob("everyday/*/*.flac"))]


def family(task: Path) -> str:
    return next((name for name in FAMILIES if task.name.startswith(name)), task.name)


def model_for(task: Path, seed: int, saved: Path | None) -> timbrel.Model:
    if saved:
        return timbrel.load(saved / f"{task.name}.timbrel")
    with warnings.catch_warnings(action="ignore"):
        return timbrel.train(task / "train", seed=seed)


def observed(path: Path, detector: Detector) -> Observations:
    """A file's candidates do not depend on what a model was taught, so they are found once."""

    def kept(window: object) -> Path:
        key = repr((path.resolve(), path.stat().st_mtime_ns, detector.recipe, window)).encode()
        return CACHE / background.version() / hashlib.sha256(key).hexdigest()[:16]

    if missing := tuple(window for window in detector.windows if not kept(window).exists()):
        found, levels_db = find_all(*read_audio(path), detector.recipe, missing)
        for name, value in ("levels", levels_db), *((w, found.get(w)) for w in missing):
            kept(name).parent.mkdir(parents=True, exist_ok=True)
            draft = kept(name).with_suffix(f".{id(value)}-{np.random.default_rng().integers(1e9)}")
            joblib.dump(value, draft)
            draft.replace(kept(name))
    found = {window: joblib.load(kept(window), "r") for window in detector.windows}
    return Observations({w: c for w, c in found.items() if c}, joblib.load(kept("levels")))


def hours(observations: Observations) -> float:
    return len(observations.levels_db) * 0.002 / 3600


@cache
def marks(task: Path) -> list:
    return read_labels(task / "take.txt")


def kind_of(task: Path) -> str:
    """The task decides how it is scored, not the kind that training gave a label."""
    first = task.name.split("-")[0]
    return {"words": "bounded", "scenes": "lasting", "watch": "watch"}.get(first, "hit")


def score(task: Path, labels: Sequence[str], sounds: Sequence[Sound]) -> Figures:
    if kind_of(task) == "watch":
        return _by_overlap(task, sounds)
    scored = {span.label for span in marks(task)} if task.name == "hits-in-rain" else labels
    result = score_takes([Take(marks(task), sounds, 1)], dict.fromkeys(scored, kind_of(task)))
    words = kind_of(task) == "bounded"
    return Figures(result.f1, result.delay_after_end_ms if words else result.delay_ms)


def _by_overlap(task: Path, sounds: Sequence[Sound]) -> Figures:
    """An event is right if its middle lies in a mark. A mark may hold several."""
    taught = [span for span in marks(task) if span.label not in (OTHER, UNSCORED)]
    delays_ms, false = {}, 0
    for sound in sorted(sounds, key=lambda sound: -sound.decided):
        middle = (sound.start + sound.end) / 2
        if span := next((s for s in taught if s.start - 0.1 <= middle <= s.end + 0.1), None):
            delays_ms[span] = 1000 * (sound.decided - span.start)
        else:
            false += 1
    f1 = 2 * len(delays_ms) / (len(taught) + len(delays_ms) + false)
    return Figures(f1, median(delays_ms.values()) if delays_ms else None)
