"""A coarse picture of a sliding window, less what was sounding before it.

Unlike the other families it keeps each part of the sound in its place, so whatever sounds beside
that part leaves it alone.
"""

import numpy as np

from timbrel.dsp.matrices import pooling

BANDS = 24
SLICES = 12
BEFORE_FRAMES = 36
BEFORE_BANDS = 6
BEFORE_SLICES = 3
LEAST_LEFT = 0.05
# Detail more than 35 dB under the peak is as likely to be the room's as the sound's.
LOG_FLOOR = np.float32(3e-4)


def axis_count() -> int:
    return BANDS * SLICES + BEFORE_BANDS * BEFORE_SLICES


def point(mel: np.ndarray) -> np.ndarray:
    """`mel` is (frames, bands) of power: BEFORE_FRAMES, and then the window."""
    bands = mel @ pooling(mel.shape[1], BANDS) + np.float32(1e-20)
    before = pooling(BEFORE_FRAMES, BEFORE_SLICES).T @ bands[:BEFORE_FRAMES]
    slices = pooling(len(mel) - BEFORE_FRAMES, SLICES).T @ bands[BEFORE_FRAMES:]
    slices = np.maximum(slices - before.min(axis=0), LEAST_LEFT * slices)
    power = np.append(slices, before @ pooling(BANDS, BEFORE_BANDS)) / slices.max()
    return np.log(np.minimum(power, 1) + LOG_FLOOR)
