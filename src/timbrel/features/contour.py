"""Which parts of the spectrum rise, fall and glide, at each stage of the sound."""

import numpy as np

from timbrel.dsp.matrices import pooling
from timbrel.features.sound import Sound

REGIONS = 6
STAGES = np.arange(4, dtype=np.float32)[:, None]


def measure(sound: Sound) -> dict[str, np.ndarray]:
    evened = sound.evened
    # Weights that average over the start, the two middles and the end.
    stages = np.maximum(1 - np.abs(3 * evened.progress - STAGES), 1e-6) * evened.weights
    stages /= stages.sum(axis=1, keepdims=True)

    def by_stage(values: np.ndarray) -> np.ndarray:
        return stages @ values @ pooling(values.shape[1], REGIONS)

    level, change = evened.log_mel, evened.change
    speed = np.abs(change)
    moved, net = by_stage(speed), by_stage(change)
    ridges = np.abs(level[:, 2:] + level[:, :-2] - 2 * level[:, 1:-1])
    slope = level[:, 3:] - level[:, :-3]
    return {
        "rise": np.log((moved + net) / 2 + 0.05),
        "fall": np.log((moved - net) / 2 + 0.05),
        "ridges": np.log(by_stage(ridges) + 0.05),
        # A ridge that moves up in pitch makes the slopes in time and in frequency disagree.
        "glide": by_stage(slope * change[:, 1:-2] / (np.abs(slope) + speed[:, 1:-2] + 0.5)),
    }
