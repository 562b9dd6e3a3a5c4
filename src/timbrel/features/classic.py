"""Bass, treble and attack: the three axes that every point starts with."""

from functools import cache

import numpy as np

from timbrel.dsp.bands import centres_hz
from timbrel.features.sound import Sound

AXES = ("bass", "treble", "attack")
BASS_BELOW_HZ = 270
TREBLE_ABOVE_HZ = 3000
# 24 ms: long enough for a click to pass from the edge of a frame's window to its middle.
ATTACK_FRAMES = 3


@cache
def _ranges() -> np.ndarray:
    hz = centres_hz("sound")
    return np.stack([hz < BASS_BELOW_HZ, hz > TREBLE_ABOVE_HZ, hz > 0], axis=1).astype(np.float32)


def classic_axes(mel: np.ndarray, *, from_silence: bool = True) -> tuple[float, float, float]:
    """The shares of power that are low and high, and the steepest rise as a share of the peak."""
    power = mel @ _ranges()
    low, high, total = power.sum(axis=0).tolist()
    if total <= 0:
        return 0.0, 0.0, 0.0
    amplitude = np.sqrt(power[:, 2])
    rise = amplitude.copy()
    rise[ATTACK_FRAMES:] -= amplitude[:-ATTACK_FRAMES]
    rise[:ATTACK_FRAMES] *= from_silence
    return min(low / total, 1.0), min(high / total, 1.0), float(rise.max() / amplitude.max())


def measure(sound: Sound) -> dict[str, np.ndarray]:
    return dict(zip(AXES, np.array(classic_axes(sound.full_mel), np.float32), strict=True))
