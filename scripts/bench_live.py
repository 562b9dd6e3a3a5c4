"""What live listening costs: processor time, and delay on the wall clock.

The model is trained on streams/body, and hears that task's take at 48 kHz.

  blocks      the time to handle each block of 128 samples
  microphone  the whole process on scripts/virtual-mic: its processor share and its delay
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile
from benchkit import ROOT, TIMBREL, argument_parser, print_table, run

import timbrel

RATE = 48_000
BLOCK = 128


def read_take(task: Path, folder: Path) -> np.ndarray:
    resampled = folder / "take.wav"
    run("sox", "-R", task / "take.flac", "-r", RATE, "-b", 16, "-c", 1, resampled)
    return soundfile.read(resampled, dtype="int16")[0]


def time_blocks(model_path: Path, take: np.ndarray, quick: bool) -> None:
    samples = (take[: 5 * RATE] if quick else take).astype(np.float32) / 32_768
    listener = timbrel.load(model_path).listener(RATE)
    times_ms, began = [], time.process_time()
    for block in samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK):
        before = time.perf_counter()
        listener.push(block)
        times_ms.append((time.perf_counter() - before) * 1000)
    share = (time.process_time() - began) / (len(samples) / RATE)
    in_time = np.mean(np.array(times_ms) <= 1000 * BLOCK / RATE)
    spread = [f"{ms:.3f}" for ms in np.percentile(times_ms, [50, 99, 100])]
    print_table(
        f"The analysis, in blocks of {BLOCK} samples at {RATE} Hz",
        ["Blocks", "One core (%)", "Within 2.7 ms (%)", "Median (ms)", "99th (ms)", "Worst (ms)"],
        [[len(times_ms), f"{100 * share:.1f}", f"{100 * in_time:.2f}", *spread]],
    )


def time_microphone(model_path: Path, take: np.ndarray, quick: bool) -> None:
    audio = model_path.with_name("played.wav")
    soundfile.write(audio, take[: (6 if quick else 60) * RATE], RATE)
    inner = [sys.executable, __file__, "--inside-virtual-mic", model_path]
    figures = json.loads(run("timeout", 200, ROOT / "scripts" / "virtual-mic", audio, "--", *inner))
    print_table(
        "`timbrel listen` on the virtual microphone, from a hit's start to its line in a pipe",
        ["Events", "Whole process, one core (%)", "Median (ms)", "95th (ms)", "Of audio (ms)"],
        [figures],
    )


def observe(model_path: str) -> None:
    """Runs `listen`, and beside it a second recorder that notes when the sound server had each hit.

    The two hear the same audio from different first samples, so they are lined up by their events.
    """
    recorder = subprocess.Popen(
        ["parec", "--format=float32le", f"--rate={RATE}", "--channels=1", "--latency-msec=2"],
        stdout=subprocess.PIPE,
    )
    chunks, lines, usage = [], [], []

    def record() -> None:
        while chunk := os.read(recorder.stdout.fileno(), 1 << 16):
            chunks.append((time.perf_counter(), chunk))

    def read_lines() -> None:
        for line in listen.stdout:
            if "decided" in (event := json.loads(line)):
                lines.append((time.perf_counter(), event))
                usage.append(sum(process.cpu_times()[:2]))

    listen = subprocess.Popen(
        [*TIMBREL, "listen", model_path, "--format", "jsonl"], stdout=subprocess.PIPE
    )
    process = psutil.Process(listen.pid)
    for job in (record, read_lines):
        threading.Thread(target=job, daemon=True).start()
    with suppress(KeyboardInterrupt):  # virtual-mic has played everything.
        listen.wait()
    for child in (listen, recorder):
        child.terminate()
        child.wait()

    audio = b"".join(chunk for _, chunk in chunks)
    listener = timbrel.load(model_path).listener(RATE)
    events = listener.push(np.frombuffer(audio, np.float32, len(audio) // 4))
    onsets = np.array([event.start for event in events if event.kind == "start"])
    # Each chunk ends at the latest when it is read, so the earliest reading dates the first sample.
    ends_s = np.cumsum([len(chunk) for _, chunk in chunks]) / 4 / RATE
    first_sample_at = np.array([at for at, _ in chunks]) - ends_s

    heard = np.array([event["start"] for _, event in lines])
    shifts = (onsets[:, None] - heard).ravel()
    shift = max(shifts, key=lambda shift: np.sum(abs(shifts - shift) < 0.002))
    delays_ms = []
    for (at, _), onset in zip(lines, heard + shift, strict=True):
        nearby = abs(ends_s - onset) < 1
        delays_ms.append(1000 * (at - onset - first_sample_at[nearby].min()))
    share = (usage[-1] - usage[0]) / (lines[-1][0] - lines[0][0])
    of_audio_ms = statistics.median(1000 * (one["decided"] - one["start"]) for _, one in lines)
    figures = [100 * share, *np.percentile(delays_ms, [50, 95]), of_audio_ms]
    print(json.dumps([len(lines), *(f"{figure:.1f}" for figure in figures)]))


PARTS = {"blocks": time_blocks, "microphone": time_microphone}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--task", default="body", help="another folder under streams/")
    options = parser.parse_args()
    task = options.data / "streams" / options.task
    with tempfile.TemporaryDirectory() as scratch:
        model_path = Path(scratch) / "model.timbrel"
        run(*TIMBREL, "train", task / "train", "-o", model_path)
        take = read_take(task, Path(scratch))
        for part in options.parts:
            PARTS[part](model_path, take, options.quick)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside-virtual-mic"]:
        observe(sys.argv[2])
    else:
        main()
