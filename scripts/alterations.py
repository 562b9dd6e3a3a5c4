"""Changes to a test clip: those that must not matter, a headset, and another room.

Each takes samples, their rate and a random generator, and returns samples and a rate.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy.signal import fftconvolve

Audio = tuple[np.ndarray, int]
Alteration = Callable[[np.ndarray, int, Generator], Audio]

ROOM_NOISE_DB = -25  # Against the mean level of the whole clip in the room.
FAINT_NOISE_DB = -60  # Against the clip's peak.


def gain(db: float) -> Alteration:
    """Stops short of clipping."""
    return lambda x, rate, rng: (x * min(10 ** (db / 20), max(1, 1 / np.abs(x).max())), rate)


def resample(new_rate: int) -> Alteration:
    return lambda x, rate, rng: (soxr.resample(x, rate, new_rate), new_rate)


def pad_with_noise(samples: np.ndarray, rate: int, rng: Generator) -> Audio:
    level = np.abs(samples).max() * 10 ** (FAINT_NOISE_DB / 20)
    before, after = level * rng.standard_normal((2, rate))
    return np.concatenate([before, samples, after]), rate


HARMLESS: dict[str, Alteration] = {
    "Gain -30 dB": gain(-30),
    "Gain +6 dB": gain(6),
    "DC offset of 0.05": lambda x, rate, rng: (x + 0.05, rate),
    "1 s of silence each side": lambda x, rate, rng: (np.pad(x, rate), rate),
    "1 s of faint noise each side": pad_with_noise,
    "Resampled to 48 kHz": resample(48_000),
    "Resampled to 96 kHz": resample(96_000),
}
HEADSET = resample(16_000)


@cache
def recordings(folder: Path, rate: int) -> list[np.ndarray]:
    paths = sorted(folder.rglob("*.flac"))
    return [soxr.resample(*soundfile.read(path, dtype="float32"), rate) for path in paths]


def another_room(data: Path) -> Alteration:
    """One of the measured rooms, and a stretch of one of the real noises."""

    def alter(samples: np.ndarray, rate: int, rng: Generator) -> Audio:
        rooms, noises = recordings(data / "rooms", rate), recordings(data / "noise", rate)
        heard = fftconvolve(samples, rooms[rng.integers(len(rooms))])
        noise = noises[rng.integers(len(noises))]
        noise = noise.take(rng.integers(len(noise)) + np.arange(len(heard)), mode="wrap")
        level = heard[: len(samples)].std() * 10 ** (ROOM_NOISE_DB / 20)
        heard += noise * level / max(noise.std(), 1e-9)
        return heard * np.abs(samples).max() / np.abs(heard).max(), rate

    return alter
