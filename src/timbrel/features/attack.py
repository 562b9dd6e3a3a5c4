"""How a hit's energy grows at its start, finely enough to tell how far along another one is."""

import numpy as np

from timbrel.dsp.levels import LEVEL_SECONDS
from timbrel.dsp.matrices import decibels

STEPS_A_MS = 16
# An attack is compared from this long before its onset was noticed, which can be this far out.
LEAD_MS, SLACK_MS = 6, 4
# A hit has reached its peak by then, and the next stroke of a roll has not come.
PEAK_MS = 44
STEPS = (LEAD_MS + SLACK_MS + PEAK_MS) * STEPS_A_MS

_LEVEL_STEPS = round(1000 * LEVEL_SECONDS * STEPS_A_MS)


def _energy(samples: np.ndarray, rate: int, steps: int) -> np.ndarray:
    """Added up, at each step. What lies before the hit stands for any DC offset."""
    energy = np.square(samples - samples[: rate // 250].mean(), dtype=np.float64).cumsum()
    return np.interp(np.arange(steps) * (rate / 1000 / STEPS_A_MS), np.arange(len(energy)), energy)


def _envelope(energy: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(energy[STEPS_A_MS:] - energy[:-STEPS_A_MS], 0))


def _peak(energy: np.ndarray) -> float:
    return float((energy[_LEVEL_STEPS:] - energy[:-_LEVEL_STEPS]).max()) + 1e-30


def attack_of(samples: np.ndarray, rate: int) -> np.ndarray:
    """`samples` run from LEAD_MS and SLACK_MS before a hit's onset until PEAK_MS after it."""
    energy = _energy(samples, rate, STEPS)
    return energy / _peak(energy)


def expected_peak_db(samples: np.ndarray, rate: int, attacks: list[np.ndarray]) -> float:
    """How loud a hit will get, by the likest attack. It is heard from LEAD_MS before."""
    steps = len(samples) * 1000 * STEPS_A_MS // rate
    energy = _energy(samples, rate, steps)
    heard, likest = _envelope(energy), (0.0, 0.0)
    for attack in attacks:
        known = attack[: steps + 2 * SLACK_MS * STEPS_A_MS]
        envelope = _envelope(known)
        squares = np.append(0, np.square(envelope, dtype=np.float64).cumsum())
        norms = np.sqrt(np.maximum(squares[len(heard) :] - squares[: -len(heard)], 1e-12))
        likeness = np.correlate(envelope, heard) / norms
        shift = int(likeness.argmax())
        if likeness[shift] > likest[0]:
            likest = likeness[shift], -10 * np.log10(_peak(known[shift : shift + steps]))
    level_db = decibels(_peak(energy) / (LEVEL_SECONDS * rate))
    return min(level_db + float(likest[1]), max(level_db, 0))
