"""The point of an onset window: the first milliseconds of a sound, less what was sounding."""

from functools import cache

import numpy as np

from timbrel.dsp.bands import bands_below, filter_bank
from timbrel.dsp.frames import ONSET_FRAMES, spectrum, windows_at
from timbrel.dsp.history import History
from timbrel.dsp.matrices import pooling
from timbrel.dsp.onsets import OnsetDetector

BEFORE_FRAMES = np.arange(-14, -3)
SPANS = 4
SPAN_BANDS = 8
LOG_FLOOR = np.float32(1e-5)
# More than 30 dB over what came before tells only of how quiet the room is.
CONTRAST_FLOOR = np.float32(1e-3)
# Taking off what came before never leaves less than this share, since that is an estimate.
LEAST_LEFT = 0.05


def frames_of(window_ms: int) -> int:
    """The frames in an onset window, the first of which is that in which the onset was noticed."""
    return window_ms // ONSET_FRAMES.hop_ms


@cache
def _spans(frames: int) -> np.ndarray:
    """Averages over a few spans of the frames, which are short at first and then longer."""
    count = min(frames, SPANS + frames // 16)
    edges = np.round(np.geomspace(1, frames - count + 1, count + 1)).astype(int) - 1
    edges += np.arange(count + 1)
    inside = (edges[:-1, None] <= np.arange(frames)) & (edges[1:, None] > np.arange(frames))
    return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)


def axis_count(window_ms: int, top_hz: float) -> int:
    spans = len(_spans(frames_of(window_ms)))
    return 2 * (bands_below("hit", top_hz) + spans * SPAN_BANDS) + SPAN_BANDS


def colour_of(points: np.ndarray, top_hz: float) -> np.ndarray:
    """The power in each band, against the highest, that points hold."""
    return np.exp(points[..., : bands_below("hit", top_hz)], dtype=np.float64)


def points(
    window_ms: int, onsets: np.ndarray, samples: History, detector: OnsetDetector, top_hz: float
) -> np.ndarray:
    """One row for each onset frame."""
    frames, framer, bands = frames_of(window_ms), detector.framer, detector.bands
    count = len(onsets)

    rows = (onsets - bands.origin)[:, None]
    before = bands.rows[rows + BEFORE_FRAMES].sum(axis=1, keepdims=True) / len(BEFORE_FRAMES)
    heard = _spans(frames) @ bands.rows[rows + np.arange(frames)]
    pool = pooling(heard.shape[2], SPAN_BANDS)
    contrast = np.maximum((before[:, 0] @ pool) / (heard.max(axis=1) @ pool), CONTRAST_FLOOR)
    shape = np.maximum(heard - before, LEAST_LEFT * heard) @ pool
    shape = shape.reshape(count, -1) / shape.max(axis=(1, 2))[:, None]

    analyser = spectrum(framer.rate, window_ms + 4, 0.85, 0.3)
    ends = framer.end_sample(np.concatenate((onsets + frames - 1, onsets - 3)))
    windows = windows_at(samples.rows, ends - analyser.size - samples.origin, analyser.size)
    bank = filter_bank("hit", analyser.bin_hz, analyser.bins)[:, : bands_below("hit", top_hz)]
    both = analyser.power(windows) @ bank + np.float32(1e-20)
    colour = np.maximum(both[:count] - both[count:], LEAST_LEFT * both[:count])
    colour /= colour.max(axis=1, keepdims=True)

    power = np.concatenate((colour, shape), axis=1)
    parts = np.log(power + LOG_FLOOR), np.sqrt(np.sqrt(power)), np.log(np.minimum(contrast, 1))
    return np.concatenate(parts, axis=1)
