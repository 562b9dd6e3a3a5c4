"""Which parts of the spectrum rise, fall and glide, at each stage of the sound."""

import numpy as np

from timbrel.analysis.matrices import pooling
from timbrel.analysis.sound import Sound

REGIONS = 6
SPECTRUM_BANDS = 32


def measure(sound: Sound) -> dict[str, np.ndarray]:
    def by_stage(values: np.ndarray) -> np.ndarray:
        return sound.stages @ values @ pooling(values.shape[1], REGIONS)

    level, change = sound.log_mel, sound.change
    speed = np.abs(change)
    moved, net = by_stage(speed), by_stage(change)
    ridges = np.abs(level[:, 2:] + level[:, :-2] - 2 * level[:, 1:-1])
    slope = level[:, 3:] - level[:, :-3]
    spectrum = np.ones(len(level), np.float32) @ sound.mel
    spectrum = np.log(spectrum / spectrum.max() + 1e-6)
    return {
        "spectrum": spectrum @ pooling(sound.bands, min(sound.bands, SPECTRUM_BANDS)),
        "rise": np.log((moved + net) / 2 + 0.05),
        "fall": np.log((moved - net) / 2 + 0.05),
        "ridges": np.log(by_stage(ridges) + 0.05),
        # A ridge that moves up in pitch makes the slopes in time and in frequency disagree.
        "glide": by_stage(slope * change[:, 1:-2] / (np.abs(slope) + speed[:, 1:-2] + 0.5)),
    }
