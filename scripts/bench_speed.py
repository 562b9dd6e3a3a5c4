#!/usr/bin/env python3
"""Timbrel against its peers, as whole processes, taking turns, on warm caches. Medians.

The audio is ESC-10 as 44.1 kHz WAV files, repeated to the size of each job. A run that takes
over a minute is not repeated. Needs the `peers` extra.
"""

import compileall
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from benchkit import (
    ROOT,
    SAMPLES,
    TIMBREL,
    Timing,
    argument_parser,
    print_table,
    read_index,
    run,
    time_process,
)

import timbrel

RATE = 44_100
LONG_RUN_S = 60
SHORT_RUN_S = 3  # Runs as short as this are noisy, and cheap to repeat three times as often.
LIBROSA = [sys.executable, ROOT / "scripts/peers/librosa_svm.py"]
PYAUDIOANALYSIS = [sys.executable, ROOT / "scripts/peers/pyaudioanalysis_svm.py"]
AUDIOFLUX = [sys.executable, ROOT / "scripts/peers/audioflux_mfcc.py"]
PEERS = {"librosa script": LIBROSA, "pyAudioAnalysis": PYAUDIOANALYSIS}

Race = dict[str, list]  # Each runner's command, Timbrel's first.


def scaled(count: int) -> int:
    return max(1, count // 100) if options.quick else count


@cache
def esc10() -> Path:
    clips = read_index(options.data / "esc10")
    if options.quick:
        clips = sorted(clips)[:80:8]
    for clip in clips:
        target = scratch / "esc10" / clip.label / f"{clip.path.stem}.wav"
        target.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(target, soundfile.read(clip.path)[0].clip(-1, 1), RATE)
    return scratch / "esc10"


def pieces(seconds: float) -> Iterator[np.ndarray]:
    """Endless pieces of ESC-10. Silent ones, which would flatter Timbrel, are left out."""
    size = round(seconds * RATE)
    for path in cycle(sorted(esc10().rglob("*.wav"), key=lambda path: path.name)):
        samples = soundfile.read(path, dtype="int16", frames=5 * RATE, fill_value=0)[0]
        yield from (piece for piece in samples.reshape(-1, size) if piece.std() > 10)


@cache
def library(count: int, seconds: float) -> Path:
    folder = scratch / f"{count}-of-{seconds}"
    folder.mkdir()
    for number, piece in enumerate(islice(pieces(seconds), scaled(count))):
        soundfile.write(folder / f"{number:05}.wav", piece, RATE)
    return folder


def training(folder: Path) -> Race:
    return {
        "Timbrel": [*TIMBREL, "train", folder, "-o", scratch / f"Timbrel-{folder.name}"],
        **{
            n: [*peer, "train", scratch / f"{n}-{folder.name}", folder] for n, peer in PEERS.items()
        },
    }


def model(runner: str, folder: Path) -> Path:
    path = scratch / f"{runner}-{folder.name}"
    if not path.exists():
        run(*training(folder)[runner])
    return path


def earlier(*arguments: object) -> Race:
    command = ["env", f"PYTHONPATH={options.earlier}", *TIMBREL, *arguments]
    return {"Earlier release": command} if options.earlier else {}


def train(folder: Path) -> Race:
    race = {runner: training(folder)[runner] for runner in ("Timbrel", list(PEERS)[-1])}
    return race | earlier("train", folder, "-o", scratch / "earlier")


def tag(folder: Path, *peers: str) -> Race:
    return {
        "Timbrel": [*TIMBREL, "tag", model("Timbrel", esc10()), folder, "--format", "csv"],
        **{peer: [*PEERS[peer], "tag", model(peer, esc10()), folder] for peer in peers},
    }


def events(task: str) -> Race:
    """A stream task's take, looped for an hour."""
    folder, hour = options.data / "streams" / task, scratch / f"{task}.wav"
    take, rate = soundfile.read(folder / "take.flac", dtype="int16")
    soundfile.write(hour, np.resize(take, scaled(60) * 60 * rate), rate)
    run(*TIMBREL, "train", folder / "train", "-o", scratch / task)
    for command in earlier("train", folder / "train", "-o", scratch / "earlier").values():
        run(*command)
    wanted = hour, "--events", "--format", "csv"
    return {
        "Timbrel": [*TIMBREL, "tag", scratch / task, *wanted],
        "Timbrel on one core": [*TIMBREL, "tag", scratch / task, *wanted, "--jobs", "1"],
        "audioFlux MFCC": [*AUDIOFLUX, hour],
    } | earlier("tag", scratch / "earlier", *wanted)


def first_run() -> Race:
    peer = tag(library(1, 0.5), "librosa script")["librosa script"]
    return {"Timbrel": [*TIMBREL, "demo"], "librosa script": peer}


# Training comes first, so that the tagging rows can use its models.
ROWS: dict[str, tuple[str, Callable[[], Race]]] = {
    "train-esc10": ("`train` on ESC-10", lambda: train(esc10())),
    "train-samples": ("`train` on samples/", lambda: train(SAMPLES)),
    "ten-minutes": ("`tag`, ten minutes of clips", lambda: tag(library(120, 5), "librosa script")),
    "long-clips": ("`tag`, 2,000 five-second WAVs", lambda: tag(library(2000, 5), *PEERS)),
    "short-clips": ("`tag`, 3,000 half-second WAVs", lambda: tag(library(3000, 0.5), *PEERS)),
    "one-file": ("`tag`, one short file", lambda: tag(library(1, 0.5), "librosa script")),
    "hits": ("`tag --events`, one hour, hit model", lambda: events("body")),
    "scenes": ("`tag --events`, one hour, scene model", lambda: events("scenes")),
    "help": (
        "`timbrel --help`",
        lambda: {
            "Timbrel": [*TIMBREL, "--help"],
            "import numpy": [sys.executable, "-c", "import numpy"],
        },
    ),
    "first-run": ("The first `timbrel demo`, with nothing cached", first_run),
}


def time_once(command: list, *, cold: bool) -> Timing:
    """A cold run finds no compiled kernels, as after installing."""
    caches = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME") if cold else ()
    empty = {name: tempfile.mkdtemp(dir=scratch) for name in caches}
    return time_process(*command, env=os.environ | empty)


def wants_more(timings: list[Timing]) -> bool:
    if not timings:
        return True
    if options.quick or timings[0].clock_s > LONG_RUN_S:
        return False
    return len(timings) < options.repeats * (3 if timings[0].clock_s < SHORT_RUN_S else 1)


def results(row: str) -> Iterator[list[str]]:
    title, prepare = ROWS[row]
    race = prepare()
    timings: dict[str, list[Timing]] = {runner: [] for runner in race}
    while waiting := [runner for runner in race if wants_more(timings[runner])]:
        for runner in waiting:
            timings[runner].append(time_once(race[runner], cold=row == "first-run"))
    medians = {
        runner: Timing(*map(statistics.median, zip(*runs, strict=True)))
        for runner, runs in timings.items()
    }
    ours = medians.pop("Timbrel")
    for peer, theirs in medians.items():
        yield [
            title,
            f"{ours.clock_s:.2f} ({ours.cpu_s:.2f})",
            peer,
            f"{theirs.clock_s:.2f} ({theirs.cpu_s:.2f})",
            f"{theirs.clock_s / ours.clock_s:.1f}x ({theirs.cpu_s / ours.cpu_s:.1f}x)",
            f"{len(timings['Timbrel'])}, {len(timings[peer])}",
        ]


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--earlier", type=Path, metavar="SRC", help="an earlier release's src/")
    parser.add_argument("--librosa-only", action="store_true", help="spares pyAudioAnalysis's runs")
    options = parser.parse_args()
    if options.quick or options.librosa_only:
        # It takes minutes to train, the more the fewer the clips. The librosa script stands in.
        del PEERS["pyAudioAnalysis"]
    # Without this, every run would compile every library that it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(timbrel.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # Warms the disk cache, the peers' bytecode and librosa's compiled kernels.
        run(*training(SAMPLES)["librosa script"])
        run(sys.executable, "-c", "import audioflux, pyAudioAnalysis.audioTrainTest")
        run(*TIMBREL, "demo")
        print_table(
            "Seconds by the clock (and of CPU time)",
            ["Work", "Timbrel", "Peer", "Peer's time", "Timbrel's speed", "Runs"],
            (line for row in options.rows for line in results(row)),
        )
