"""How loud a sound is."""

import numpy as np

from timbrel.dsp.matrices import decibels

LEVEL_SECONDS = 0.005
ARRIVED_SHARE = 0.1


def _energy(samples: np.ndarray) -> np.ndarray:
    """The energy before each sample and after the last, less any DC offset."""
    energy = np.zeros(len(samples) + 1)
    np.square(samples - samples.sum() / len(samples)).cumsum(dtype=np.float64, out=energy[1:])
    return energy


def arrival(samples: np.ndarray) -> int:
    """The sample at which a tenth of the energy has come: a hit's body, not a rustle before it."""
    energy = _energy(samples)
    return int(energy[1:].searchsorted(ARRIVED_SHARE * energy[-1]))


def loudest_db(samples: np.ndarray, rate: int) -> float:
    """The loudest 5 ms, as RMS in dBFS, less any DC offset."""
    if not len(samples):
        return decibels(0)
    width = min(round(LEVEL_SECONDS * rate), len(samples))
    energy = _energy(samples)
    return decibels((energy[width:] - energy[:-width]).max() / width)
