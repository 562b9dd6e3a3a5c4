"""Sounds and positions, cut down to what the page draws."""

import numpy as np

TILE_BARS = 28


def maxima(samples: np.ndarray, parts: int) -> np.ndarray:
    """The greatest magnitude in each of so many equal parts."""
    if not len(samples):
        return np.zeros(parts)
    return np.maximum.reduceat(np.abs(samples), np.arange(parts) * len(samples) // parts)


def peaks_of(samples: np.ndarray, bars: int = TILE_BARS) -> list[int]:
    """A waveform's outline, from 0 to 100 for its loudest bar."""
    peaks = maxima(samples, bars)
    return np.rint(100 * peaks / (peaks.max() or 1)).astype(int).tolist()


def three_axes(position: np.ndarray) -> list[float]:
    """A learned space may have many axes, or only one."""
    return [round(value, 4) for value in [*position[:3].tolist(), 0.0, 0.0][:3]]
