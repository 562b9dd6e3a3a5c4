"""How the spectrum's broad shape (its MFCCs) varies, and in what order."""

import numpy as np

from timbrel.dsp.matrices import cosines
from timbrel.features.sound import Sound

COEFFICIENTS = 20
PAIRED = 10
PAIRS = np.flatnonzero(np.triu(np.ones((PAIRED, PAIRED)), 1))
TRAJECTORY_ANGLES = np.pi * np.arange(1, 5, dtype=np.float32)[:, None]


def measure(sound: Sound) -> dict[str, np.ndarray]:
    evened = sound.evened
    weights, basis = evened.weights, cosines(sound.bands, COEFFICIENTS)
    shape, motion = evened.log_mel @ basis, evened.change @ basis
    shape -= weights @ shape
    spread = np.sqrt(weights @ np.square(shape) + 0.01)
    shape = shape[:, :PAIRED] / spread[:PAIRED]
    heading = motion[:, :PAIRED] / np.sqrt(weights @ np.square(motion[:, :PAIRED]) + 0.01)
    weighted_heading = heading.T * weights
    # The signed area that two coefficients sweep tells which moves first, at any speaking speed.
    swept = weighted_heading @ shape
    return {
        "mfcc_spread": np.log(spread),
        "mfcc_speed": np.log(weights @ np.abs(motion) + 0.05),
        "mfcc_order": (swept - swept.T).take(PAIRS),
        "mfcc_together": (weighted_heading @ heading).take(PAIRS),
        "mfcc_trajectory": (np.cos(TRAJECTORY_ANGLES * evened.progress) * weights) @ shape,
    }
