"""A stream's recent sound frames, any stretch of which can be measured as one sound."""

import numpy as np

from timbrel.dsp.frames import SOUND_FRAMES, Framer
from timbrel.dsp.history import History
from timbrel.dsp.segments import NoiseFloor, Pause
from timbrel.features.sound import Sound

# The longest word, bark or crow: 4 s.
LONGEST_FRAMES = 500
FLOOR_MEMORY_SECONDS = 2
LEAD_FRAMES = 3
# A lasting sound is looked at four times a second, over its last second and a half.
LOOK_EVERY_FRAMES = 32
WINDOW_FRAMES = 192


class Stretches:
    def __init__(self, rate: int, top_hz: float) -> None:
        self.framer = Framer(rate, SOUND_FRAMES)
        self._top_hz = top_hz
        self._floor = NoiseFloor(top_hz, FLOOR_MEMORY_SECONDS)
        self._spectra = History(LONGEST_FRAMES + 2 * LEAD_FRAMES)
        self._mel = History(self._spectra.keep)

    def push(self, samples: np.ndarray) -> list[tuple[int, float, float]]:
        """For each new frame: its number, its level, and its height above the floor, in dB."""
        first = self.framer.count
        spectra = self.framer.push(samples)
        if not len(spectra):
            return []
        mel = spectra @ self.framer.bank
        self._spectra.append(spectra)
        self._mel.append(mel)
        return list(zip(range(first, self.framer.count), *self._floor.push(mel), strict=True))

    def until_pause(self, pause: Pause) -> Sound:
        return self._sound(pause.start - LEAD_FRAMES, min(pause.now, pause.last_loud + 6))

    def window(self, began: int, now: int) -> Sound:
        return self._sound(max(began - LEAD_FRAMES, now - WINDOW_FRAMES), now)

    def _sound(self, first: int, last: int) -> Sound:
        frames = (
            history.between(max(first, 0), last + 1) for history in (self._spectra, self._mel)
        )
        return Sound(next(frames), next(frames), self.framer.spectrum.bin_hz, self._top_hz)
