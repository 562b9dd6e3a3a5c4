"""How loud a sound is."""

import numpy as np

from timbrel.analysis.matrices import decibels

LEVEL_SECONDS = 0.005


def loudest_db(samples: np.ndarray, rate: int) -> float:
    """The loudest 5 ms, as RMS in dBFS, less any DC offset."""
    if not len(samples):
        return decibels(0)
    width = min(round(LEVEL_SECONDS * rate), len(samples))
    energy = np.zeros(len(samples) + 1)
    np.square(samples - samples.sum() / len(samples)).cumsum(dtype=np.float64, out=energy[1:])
    return decibels((energy[width:] - energy[:-width]).max() / width)
