"""A steady stream of readings that needs no model: for meters, spectrograms and visuals."""

from dataclasses import dataclass

import numpy as np

from timbrel.dsp.frames import SOUND_FRAMES, Framer
from timbrel.dsp.history import History
from timbrel.dsp.matrices import decibels
from timbrel.features.classic import classic_axes

READING_FRAMES = 4
# Attack looks back a quarter of a second, so that a hit shows for long enough to be seen.
ATTACK_FRAMES = 32


@dataclass(frozen=True, slots=True)
class Reading:
    time: float
    level_db: float
    bass: float
    treble: float
    attack: float
    bands_db: np.ndarray


class Meter:
    """Gives a reading for every 32 ms of audio."""

    def __init__(self, rate: int) -> None:
        self._framer = Framer(rate, SOUND_FRAMES)
        self._mel = History(ATTACK_FRAMES + READING_FRAMES)

    def push(self, samples: np.ndarray) -> list[Reading]:
        done = self._framer.count // READING_FRAMES
        self._mel.append(self._framer.push(samples) @ self._framer.bank)
        ready = self._framer.count // READING_FRAMES
        return [self._reading((index + 1) * READING_FRAMES) for index in range(done, ready)]

    def _reading(self, stop: int) -> Reading:
        recent = self._mel.between(stop - ATTACK_FRAMES, stop)
        bands = recent[-READING_FRAMES:].mean(axis=0)
        bass, treble, _ = classic_axes(bands[None])
        attack = classic_axes(recent, from_silence=False)[2]
        time = stop * SOUND_FRAMES.hop_ms / 1000
        bands_db = 10 * np.log10(bands + 1e-12)
        return Reading(time, max(decibels(bands.sum()), -120), bass, treble, attack, bands_db)
