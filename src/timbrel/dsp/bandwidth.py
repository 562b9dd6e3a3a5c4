"""Telling from its content that audio lies outside the band that is listened to."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from timbrel.dsp.bands import TOP_HZ

# Of each block, the loudest few frames are looked at.
FRAME_SAMPLES, FRAMES_A_BLOCK = 1024, 4
MOSTLY = 0.9
# A telephone line passes a whole band, unlike a tone, and then ends in a cliff.
TELEPHONE_HZ, CLIFF_HZ = (400, 2400, 3300), (4600, 7000)
BROAD_POWER, CLIFF_POWER = 1e-4, 3e-4


@cache
def _window() -> np.ndarray:
    return np.blackman(FRAME_SAMPLES).astype(np.float32)


class Bandwidth:
    def __init__(self, rate: int) -> None:
        self._bin_hz = rate / FRAME_SAMPLES
        self._power = np.zeros(FRAME_SAMPLES // 2 + 1)

    def watching(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for block in blocks:
            self.hear(block)
            yield block

    def hear(self, block: np.ndarray) -> None:
        frames = block[: len(block) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
        if len(frames):
            loudest = frames[np.vecdot(frames, frames).argsort()[-FRAMES_A_BLOCK:]]
            spectra = np.abs(np.fft.rfft(loudest * _window(), norm="forward"))
            self._power += np.square(spectra).sum(axis=0)

    def lies_above(self, top_hz: float = TOP_HZ) -> bool:
        # The first bins hold any DC offset, but also all the bass of a fast recording.
        return bool(self._power[self._bin(top_hz) :].sum() > MOSTLY * self._power[1:].sum())

    @property
    def is_telephone(self) -> bool:
        low, upper, high, *cliff = map(self._bin, (*TELEPHONE_HZ, *CLIFF_HZ))
        if cliff[1] >= len(self._power) or high - upper < 4:
            return False
        passed, beyond = self._power[low:high], self._power[slice(*cliff)].max()
        if beyond >= CLIFF_POWER * self._power[upper:high].mean():
            return False
        return bool(np.median(passed) > BROAD_POWER * passed.max())

    def _bin(self, hz: float) -> int:
        return round(hz / self._bin_hz)
