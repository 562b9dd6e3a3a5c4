"""One sound's frames, trimmed and scaled so that gain and padding no longer show."""

from functools import cache, cached_property

import numpy as np

from timbrel.dsp.bands import TOP_HZ, bands_below
from timbrel.dsp.matrices import cosines, decibels, with_edges

# Quieter than this is at most the dither of a 16-bit file.
SILENCE_DB = -90
# Lets digital silence through the same arithmetic as any other sound.
NO_POWER = np.float32(1e-25)
# Frames at either end that are 40 dB under the peak are padding.
TRIM_POWER = 1e-4
# Detail more than 60 dB under the peak belongs to the recording, not to the sound.
FLOOR_POWER = np.float32(1e-6)
# Averages weight a frame by its energy to this power: loud frames lead, quiet ones still count.
WEIGHT_EXPONENT = 0.3
WEIGHTLESS_POWER = 1e-5
# Evening out a sound takes off most of its mean spectrum's broad shape, and leaves the detail.
EVENED_SHARE = 0.8
BROAD_SHAPES = 6
# A lead-in that stays level for 200 ms, 18 dB or more under the peak, is the noise floor.
LEAD_IN_FRAMES = 25
LEAD_IN_POWER = 0.016


def audible_frames(energy: np.ndarray) -> tuple[int, int]:
    """The first and the last frame that are not padding, given energies relative to the peak."""
    loud = np.flatnonzero(energy > TRIM_POWER)
    lead_in = energy[loud[0] + 3 : loud[0] + 3 + LEAD_IN_FRAMES]
    if len(lead_in) == LEAD_IN_FRAMES and (highest := lead_in.max()) < min(
        LEAD_IN_POWER, 8 * lead_in.min()
    ):
        loud = np.flatnonzero(energy > 2.5 * highest)
    return int(loud[0]), int(loud[-1])


@cache
def _evening(bands: int) -> np.ndarray:
    shapes = cosines(bands, BROAD_SHAPES)
    return -EVENED_SHARE * shapes @ np.linalg.pinv(shapes)


class Spectrogram:
    """Mel power relative to its peak, as (frames, bands), and how much each frame counts."""

    def __init__(self, mel: np.ndarray) -> None:
        self.mel, self.bands = mel / mel.max(), mel.shape[1]
        self.energy = mel @ np.ones(self.bands, np.float32)
        self.energy /= self.energy.max()
        weights = np.maximum(self.energy**WEIGHT_EXPONENT - WEIGHTLESS_POWER**WEIGHT_EXPONENT, 0)
        self.amount = float(weights.sum())
        self.weights = weights / self.amount

    @cached_property
    def log_mel(self) -> np.ndarray:
        return np.log(self.mel + FLOOR_POWER)

    @cached_property
    def change(self) -> np.ndarray:
        """How much each band's log power moves across 32 ms."""
        padded = with_edges(self.log_mel)
        return padded[4:] - padded[:-4]

    @cached_property
    def progress(self) -> np.ndarray:
        """How far through the sound each frame is, from 0 to 1. Quiet frames take little time."""
        return self.weights.cumsum() - self.weights / 2


class Sound(Spectrogram):
    """What the feature families measure.

    `spectra` is (frames, bins) and `mel` is (frames, 64), both in power. Only the classic axes
    hear what lies above `top_hz`. Frame 0 ends one hop after `start`, in seconds.
    """

    def __init__(
        self,
        spectra: np.ndarray,
        mel: np.ndarray,
        bin_hz: float,
        top_hz: float = TOP_HZ,
        start: float = 0,
    ) -> None:
        self.bin_hz, self.top_hz, self.start, self.full_mel = bin_hz, top_hz, start, mel
        heard = mel[:, : bands_below("sound", top_hz)] + NO_POWER
        energy = heard @ np.ones(heard.shape[1], np.float32)
        self.peak_power = energy.max()
        first, last = audible_frames(energy / self.peak_power)
        self.span = slice(max(first - 1, 0), last + 2)
        # A frame of padding is kept at each end, as silence whatever noise it held.
        heard[self.span.start : first] = heard[last + 1 : self.span.stop] = NO_POWER
        self.spectra = spectra[self.span]
        super().__init__(heard[self.span])

    @property
    def level_db(self) -> float:
        return decibels(self.peak_power)

    @property
    def silent(self) -> bool:
        return self.level_db < SILENCE_DB

    @cached_property
    def evened(self) -> Spectrogram:
        """The sound with little of its microphone's colour left, for measuring how it moves."""
        colour = np.log(self.weights @ self.mel + np.float32(1e-5))
        return Spectrogram(self.mel * np.exp(_evening(self.bands) @ colour))
