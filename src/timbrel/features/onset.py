"""Points for the first milliseconds of a sound: one for each length of glance."""

from functools import cache

import numpy as np

from timbrel.dsp.bands import bands_below, filter_bank
from timbrel.dsp.frames import ONSET_FRAMES, spectrum, windows_at
from timbrel.dsp.history import History
from timbrel.dsp.matrices import pooling
from timbrel.dsp.onsets import OnsetDetector

# How many 2 ms frames each glance waits after an onset is noticed.
GLANCE_FRAMES = (1, 3, 6, 11, 21, 39)
# An onset is noticed about this long after it happens.
NOTICE_MS = 2
BEFORE_FRAMES = np.arange(-14, -3)
SPANS = 4
SPAN_BANDS = 8
LOG_FLOOR = np.float32(1e-5)
# More than 30 dB over what came before tells only of how quiet the room is.
CONTRAST_FLOOR = np.float32(1e-3)
# Taking off what came before never leaves less than this share, since that is an estimate.
LEAST_LEFT = 0.05


def glance_ms(glance: int) -> int:
    """The time from a sound's start to the end of a glance."""
    return GLANCE_FRAMES[glance] * ONSET_FRAMES.hop_ms + NOTICE_MS


@cache
def _spans(frames: int) -> np.ndarray:
    """Averages over a few spans of the frames, which are short at first and then longer."""
    count = min(frames, SPANS + frames // 16)
    edges = np.round(np.geomspace(1, frames - count + 1, count + 1)).astype(int) - 1
    edges += np.arange(count + 1)
    inside = (edges[:-1, None] <= np.arange(frames)) & (edges[1:, None] > np.arange(frames))
    return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)


def glance_axes(glance: int, top_hz: float) -> int:
    spans = len(_spans(GLANCE_FRAMES[glance] + 1))
    return 2 * (bands_below("hit", top_hz) + spans * SPAN_BANDS) + SPAN_BANDS


def glance_levels(glance: int, onsets: np.ndarray, detector: OnsetDetector) -> np.ndarray:
    """Two rows, in dB: the level before each onset, and the highest in its glance."""
    frames = np.append(BEFORE_FRAMES, np.arange(GLANCE_FRAMES[glance] + 1))
    power = detector.bands.rows[(onsets - detector.bands.origin)[:, None] + frames].sum(axis=2)
    before, during = power[:, : len(BEFORE_FRAMES)], power[:, len(BEFORE_FRAMES) :]
    return 10 * np.log10((before.sum(axis=1) / len(BEFORE_FRAMES), during.max(axis=1)))


def glance_points(
    glance: int, onsets: np.ndarray, samples: History, detector: OnsetDetector, top_hz: float
) -> np.ndarray:
    """One row for each onset frame. What was already sounding is taken off first."""
    waited, framer, bands = GLANCE_FRAMES[glance], detector.framer, detector.bands
    count = len(onsets)

    rows = (onsets - bands.origin)[:, None]
    before = bands.rows[rows + BEFORE_FRAMES].mean(axis=1, keepdims=True)
    heard = _spans(waited + 1) @ bands.rows[rows + np.arange(waited + 1)]
    pool = pooling(heard.shape[2], SPAN_BANDS)
    contrast = np.maximum((before[:, 0] @ pool) / (heard.max(axis=1) @ pool), CONTRAST_FLOOR)
    shape = np.maximum(heard - before, LEAST_LEFT * heard) @ pool
    shape = shape.reshape(count, -1) / shape.max(axis=(1, 2))[:, None]

    analyser = spectrum(framer.rate, glance_ms(glance) + 4, 0.85, 0.3)
    ends = np.concatenate((framer.end_sample(onsets + waited), framer.end_sample(onsets - 3)))
    windows = windows_at(samples.rows, ends - analyser.size - samples.origin, analyser.size)
    bank = filter_bank("hit", analyser.bin_hz, analyser.bins)[:, : bands_below("hit", top_hz)]
    now, earlier = np.split(analyser.power(windows) @ bank + np.float32(1e-20), 2)
    colour = np.maximum(now - earlier, LEAST_LEFT * now)
    colour /= colour.max(axis=1, keepdims=True)

    power = np.concatenate((colour, shape), axis=1)
    parts = np.log(power + LOG_FLOOR), np.sqrt(np.sqrt(power)), np.log(np.minimum(contrast, 1))
    return np.concatenate(parts, axis=1)
