#!/usr/bin/env python3
"""Synthesises samples/ and the demo's performance. The same seed gives the same sounds."""

import argparse
from pathlib import Path

import numpy as np
import soundfile
import synthesis
from synthesis import RATE

SEED = 2
CLIPS = {"kick": 16, "hihat": 18, "clap": 20, "whistle": 10, "violin": 10, "bass": 14}
BEAT_S = 0.5
# Each sound of the performance, and the beats until the next one.
SCORE = [
    *[("kick", 1), ("hihat", 1), ("clap", 1), ("hihat", 1)],
    *[("kick", 1), ("kick", 1), ("clap", 2)],
    *[("bass", 4), ("violin", 4), ("whistle", 3)],
    *[("kick", 1), ("hihat", 1), ("hihat", 1), ("clap", 2)],
]


def play(label: str, rng: np.random.Generator, place: float) -> np.ndarray:
    return synthesis.recorded(rng, getattr(synthesis, label)(rng, place))


def write_samples(folder: Path, seed: int) -> None:
    for kind, (label, count) in enumerate(CLIPS.items()):
        (folder / label).mkdir(parents=True, exist_ok=True)
        for earlier in (folder / label).glob(f"{label}_[0-9][0-9].wav"):
            if int(earlier.stem[-2:]) > count:
                earlier.unlink()
        for number in range(count):
            sound = play(label, np.random.default_rng([seed, kind, number]), number / (count - 1))
            soundfile.write(folder / label / f"{label}_{number + 1:02}.wav", sound, RATE, "PCM_16")


def write_performance(path: Path, seed: int) -> None:
    """Plays the score with new sounds, none of them in samples/, and labels it for Audacity."""
    rng = np.random.default_rng([seed, len(CLIPS)])
    start_s = 1.0
    length_s = start_s + BEAT_S * sum(beats for _, beats in SCORE)
    take = synthesis.gain(-72) * rng.standard_normal(round(length_s * RATE))
    lines = []
    for label, beats in SCORE:
        sound = play(label, rng, rng.uniform(0.2, 0.6))
        first = round(start_s * RATE)
        take[first : first + len(sound)] += sound
        audible = start_s + np.flatnonzero(np.abs(synthesis.unit(sound)) > 0.02) / RATE
        lines.append(f"{audible[0]:.4f}\t{audible[-1]:.4f}\t{label}\n")
        start_s += beats * BEAT_S
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, take, RATE, "PCM_16")
    path.with_suffix(".txt").write_text("".join(lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parent.parent)
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()
    write_samples(options.root / "samples", options.seed)
    write_performance(options.root / "src/timbrel/demo/performance.flac", options.seed)
