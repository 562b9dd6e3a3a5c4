"""Finding the moments at which something new starts. It is the classifier that is strict."""

import numpy as np

from timbrel.dsp.bands import bands_below
from timbrel.dsp.frames import ONSET_FRAMES, Framer
from timbrel.dsp.history import History

# Each band is compared with its own highest level 6 to 36 ms ago, which ignores steady ripple.
GUARD_FRAMES = 3
MEMORY_FRAMES = 16
# A band counts for what it gains beyond 3 dB, and an onset needs a mean of this many dB.
FREE_RISE = np.float32(2)
ONSET_DB = 0.9
# Rises under -120 dBFS are the last bit of a quiet file flickering.
FLOOR_POWER = np.float32(1e-12)
# All of a thump may lie in the lowest band, so that one counts for more.
LOW_WEIGHT = 2
REST_FRAMES = 6
# In a very quiet room a rustle just before a hit is an onset, and must not hide the hit itself.
LEAP_FRAMES = 2
LEAP_RATIO = 3000
PAST_FRAMES = 128


class OnsetDetector:
    """Gives the numbers of the 2 ms frames at which onsets were noticed."""

    def __init__(self, rate: int, top_hz: float) -> None:
        self.framer = Framer(rate, ONSET_FRAMES)
        self._bank = self.framer.bank[:, : bands_below("onset", top_hz)].copy()
        self.bands = History(PAST_FRAMES)
        self._mean_db = np.full(self._bank.shape[1], 10 / self._bank.shape[1], np.float32)
        self._mean_db[0] *= LOW_WEIGHT
        self._latest = -REST_FRAMES

    def push(self, samples: np.ndarray) -> list[int]:
        first = self.framer.count
        power = self.framer.push(samples) @ self._bank
        if not len(power):
            return []
        power += FLOOR_POWER
        self.bands.append(power)
        if first == 0:
            self.bands.between(-PAST_FRAMES, 0)[:] = FLOOR_POWER
        highest = self.bands.between(
            first - GUARD_FRAMES - MEMORY_FRAMES + 1, self.bands.end - GUARD_FRAMES
        )
        for reach in (1, 2, 4, 8):
            highest = np.maximum(highest[reach:], highest[:-reach])
        highest *= FREE_RISE
        rise_db = np.log10(np.maximum(power / highest, 1)) @ self._mean_db
        rising = (rise_db > ONSET_DB).nonzero()[0].tolist()
        if not rising:
            return []
        totals = self.bands.between(first - LEAP_FRAMES, self.bands.end).sum(axis=1).tolist()
        onsets = []
        for frame in rising:
            leaps = totals[frame + LEAP_FRAMES] > LEAP_RATIO * totals[frame]
            if first + frame >= self._latest + (LEAP_FRAMES if leaps else REST_FRAMES):
                self._latest = first + frame
                onsets.append(self._latest)
        return onsets
