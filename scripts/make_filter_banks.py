"""Writes the mel filter banks that ship in the package, with librosa.

They are built ahead of time because importing librosa's filters takes longer than a whole `tag`
run, and so that no librosa release can change what a saved model hears.
"""

import librosa
import numpy as np

from timbrel.dsp.bands import BANK_FILE, BANK_STEP_HZ, TOP_HZ

# name: (bands, lowest edge in Hz)
BANKS = {"sound": (64, 20), "hit": (40, 0), "onset": (16, 0)}


def build():
    n_fft = round(2 * TOP_HZ / BANK_STEP_HZ)
    return {
        name: librosa.filters.mel(sr=2 * TOP_HZ, n_fft=n_fft, n_mels=bands, fmin=low, norm=None)
        for name, (bands, low) in BANKS.items()
    }


if __name__ == "__main__":
    np.savez_compressed(BANK_FILE, **build())
