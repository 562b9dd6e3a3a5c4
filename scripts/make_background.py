#!/usr/bin/env python3
"""Generates the background that ships with Timbrel, as one Opus file a minute.

It needs espeak-ng, FluidSynth and its FluidR3 font (the Debian packages espeak-ng, fluidsynth and
fluid-soundfont-gm), and `pip install ".[background]"`. Piper's voices come from huggingface.co.
"""

import numpy as np
import soundfile
import soxr
from background import music, speech, things
from scipy import signal
from synthesis import RATE, gain, swell, times

from timbrel.training.augmentation import Acoustics, noise, room_response
from timbrel.training.background import FOLDER, PASSAGE_SECONDS

MINUTES = 30
# Each minute holds every kind, so that any of them is a fair sample of the whole.
KINDS = [
    *(speech.talk, music.tune, things.knocks, things.machine, speech.talk, things.typing),
    *(things.knocks, music.tune, speech.talk, things.knocks, things.machine, music.tune),
]
HOMES = Acoustics(0.6, decay_seconds=(0.1, 0.8), direct_db=(-3, 18), colour_db=3, thin_share=0.1)
OPUS_RATE = 48_000
COMPRESSION = 0.865  # About 40 kbit/s, which keeps the whole under 10 MB.


def passage(number: int) -> np.ndarray:
    """One kind of sound in a room of its own, with the room's noise before and after it."""
    rng = np.random.default_rng([5, number])
    t = times(PASSAGE_SECONDS)
    sound = np.zeros(len(t))
    things.add(
        sound, KINDS[number % len(KINDS)](rng, PASSAGE_SECONDS - 0.6), rng.uniform(0.15, 0.3)
    )
    sound = signal.fftconvolve(sound, room_response(RATE, HOMES, 4 * number + number % 3))[: len(t)]
    loudest = np.sqrt(signal.oaconvolve(sound**2, np.full(RATE // 10, 10 / RATE)).max())
    sound = sound / loudest + gain(-rng.uniform(25, 55)) * noise(len(t), RATE, rng)
    return sound * min(0.05, 0.9 / np.abs(sound).max()) * swell(t, 0.1, 0.1)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for minute in range(MINUTES):
        numbers = range(minute * len(KINDS), (minute + 1) * len(KINDS))
        samples = soxr.resample(np.concatenate([passage(n) for n in numbers]), RATE, OPUS_RATE)
        path = FOLDER / f"{minute:02}.opus"
        soundfile.write(
            path, samples, OPUS_RATE, "OPUS", format="OGG", compression_level=COMPRESSION
        )
