"""How time and memory grow with ten times the input: hours of audio, files, and training clips.

The audio is made from the bundled samples, in a temporary folder (up to 4 GB; see TMPDIR).
Memory is the peak of the resident sizes of a process and its workers, added up, so pages that
they share count more than once. Each figure is one run.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import soundfile
from benchkit import ROOT, SAMPLES, TIMBREL, print_table, run
from scipy.signal import resample_poly

RATE = 44_100
CLIP_S = 0.5
POLL_S = 0.05


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def watch(*arguments: object) -> Usage:
    """Runs timbrel, and samples the memory of its process tree."""
    with tempfile.TemporaryFile() as messages, ThreadPoolExecutor(1) as waiter:
        began = time.perf_counter()
        command = [*TIMBREL, *map(str, arguments)]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        ended = waiter.submit(lambda: (*os.waitpid(process.pid, 0), time.perf_counter()))
        peak = 0
        while not ended.done():
            with suppress(psutil.NoSuchProcess):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            time.sleep(POLL_S)
        _, status, finished = ended.result()
        if status:
            messages.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{messages.read().decode()}")
    return Usage(finished - began, peak / 1e6)


def row(work: str, sizes: str, small: Usage, large: Usage, target: str) -> list[str]:
    times = f"{small.seconds:.1f}, {large.seconds:.1f}"
    memory = f"{small.megabytes:.0f}, {large.megabytes:.0f}"
    return [work, sizes, times, f"{large.seconds / small.seconds:.1f}", memory, target]


def load(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32")
    return resample_poly(samples, RATE, rate)


def long_file(folder: Path, model: Path, scale: float) -> Iterator[list[str]]:
    """The demo's performance over and over: about a sound a second."""
    performance = load(ROOT / "src/timbrel/demo/performance.flac")
    pcm = (np.clip(performance, -1, 1) * 32_767).astype(np.int16)
    path, usages = folder / "long.wav", []
    for hours in (scale, 10 * scale):
        frames = round(hours * 3600 * RATE)
        with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16", format="RF64") as file:
            for start in range(0, frames, len(pcm)):
                file.write(pcm[: frames - start])
        usages.append([watch("tag", model, path, *way) for way in ([], ["--events"])])
    for work, small, large in zip(("`tag`", "`tag --events`"), *usages, strict=True):
        sizes = f"{scale:g}, {10 * scale:g} hours"
        yield row(f"{work}, one file", sizes, small, large, "linear, under 400 MB")


def write_clips(folder: Path, count: int) -> Path:
    """Half-second clips, no two alike: each has its own speed, level and noise."""
    random = np.random.default_rng(count)
    sources = [(path.parent.name, load(path)) for path in sorted(SAMPLES.glob("*/*.wav"))]
    steps = np.arange(round(CLIP_S * RATE))
    noise = random.normal(0, 1e-3, 50 * len(steps)).astype(np.float32)
    for number in range(count):
        label, source = sources[number * 7 % len(sources)]
        positions = steps * random.uniform(0.85, 1.15)
        clip = np.interp(positions, np.arange(len(source)), source, right=0)
        clip = clip * random.uniform(0.2, 0.9)
        clip += noise[random.integers(len(noise) - len(steps)) :][: len(steps)]
        (folder / label).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / label / f"{number}.wav", (clip * 32_767).astype(np.int16), RATE)
    return folder


def many_files(folder: Path, model: Path, scale: float) -> Iterator[list[str]]:
    count = round(5_000 * scale)
    few = write_clips(folder / "few", count)
    for copy in range(10):
        (folder / "many" / str(copy)).mkdir(parents=True)
        for path in few.rglob("*.wav"):
            (folder / "many" / str(copy) / path.name).hardlink_to(path)
    small, large = (
        watch("tag", model, folder / name, "-o", folder / f"{name}.csv") for name in ("few", "many")
    )
    sizes = f"{count:,}, {10 * count:,} files"
    yield row("`tag`, half-second files", sizes, small, large, "at most 11x, flat memory")


def training(folder: Path, model: Path, scale: float) -> Iterator[list[str]]:
    count = round(3_000 * scale)
    small, large = (
        watch("train", write_clips(folder / str(clips), clips), "-o", folder / model.name)
        for clips in (count, 10 * count)
    )
    sizes = f"{count:,}, {10 * count:,} clips"
    yield row("`train`, half-second clips", sizes, small, large, "at most 12x, under 2 GB")


PARTS = {"long": long_file, "files": many_files, "train": training}


def measure(parts: list[str], scale: float) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "kit.timbrel"
        run(*TIMBREL, "train", SAMPLES, "-o", model)
        for part in parts:
            with tempfile.TemporaryDirectory() as folder:
                yield from PARTS[part](Path(folder), model, scale)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--quick", action="store_true", help="a smoke test, not a measurement")
    options = parser.parse_args()
    print_table(
        "Ten times the input, at 44.1 kHz, as whole processes",
        ["Work", "Sizes", "Seconds", "Times as long", "Peak MB", "Target"],
        measure(options.parts, 0.01 if options.quick else 1),
    )


if __name__ == "__main__":
    main()
