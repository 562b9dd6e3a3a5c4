"""Mel filter banks from librosa, fitted to the FFT bins of any sample rate."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np

# Nothing above this is heard, so all sample rates from 32 kHz up give the same points.
TOP_HZ = 16_000
BANK_FILE = Path(__file__).with_name("filter_banks.npz")
BANK_STEP_HZ = 15.625


@cache
def _stored(name: str) -> np.ndarray:
    with np.load(BANK_FILE) as banks:
        return banks[name]


@lru_cache(maxsize=256)
def filter_bank(name: str, bin_hz: float, bins: int) -> np.ndarray:
    """The (bins, bands) matrix that sums a power spectrum into bands."""
    bank = _stored(name)
    stored_hz = np.arange(bank.shape[1]) * BANK_STEP_HZ
    wanted_hz = np.arange(bins) * bin_hz
    columns = [np.interp(wanted_hz, stored_hz, band, right=0) for band in bank]
    return np.stack(columns, axis=1).astype(np.float32)


@cache
def centres_hz(name: str) -> np.ndarray:
    return _stored(name).argmax(axis=1) * BANK_STEP_HZ


@cache
def bands_below(name: str, top_hz: float) -> int:
    """How many bands lie wholly under `top_hz`. A band ends at the next one's centre."""
    return int(np.sum(np.append(centres_hz(name)[1:], TOP_HZ) <= top_hz))
