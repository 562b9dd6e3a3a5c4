"""A spectrogram of how far each band stands out of its noise floor, a byte a value.

Unlike the detector's floor, this one sees the future too, and has a level for each band.
"""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from timbrel.dsp.frames import SOUND_FRAMES, Framer

BANDS = 64
POOLED = 2
HOP_S = POOLED * SOUND_FRAMES.hop_ms / 1000
# The floor is a low quantile of each half second, and then the median of five of those.
FLOOR_FRAMES, FLOOR_QUANTILE, FLOOR_SPANS = 32, 0.3, 5
# What is less than this over the floor is the noise itself. What is this far under the loudest
# band is as good as noise, so that a clean recording is like a noisy one.
NOISE_POWER, RANGE_POWER = 1.5, 1e-4
STEPS_A_NEPER = 16
CHUNK_FRAMES = 250 * FLOOR_FRAMES


def _pooled(mel: np.ndarray) -> np.ndarray:
    frames = len(mel) // POOLED
    return mel[: frames * POOLED].reshape(frames, POOLED, BANDS).sum(axis=1) + np.float32(1e-13)


def _as_bytes(ratios: np.ndarray) -> np.ndarray:
    return (np.log(np.maximum(ratios / NOISE_POWER, 1)) * STEPS_A_NEPER + 0.5).astype(np.uint8)


def _around(spans: np.ndarray) -> np.ndarray:
    padded = np.pad(spans, ((FLOOR_SPANS // 2,) * 2, (0, 0)), "edge")
    return sliding_window_view(padded, FLOOR_SPANS, axis=0)


def _over_running_floor(mel: np.ndarray) -> np.ndarray:
    padded = np.pad(mel, ((0, -len(mel) % FLOOR_FRAMES), (0, 0)), "symmetric")
    spans = np.sort(padded.reshape(-1, FLOOR_FRAMES, BANDS).transpose(0, 2, 1))
    floor = np.sort(_around(spans[:, :, round(FLOOR_QUANTILE * (FLOOR_FRAMES - 1))]))
    loudest = _around(spans[:, :, -1].max(axis=1, keepdims=True)).max(axis=2)
    floor = np.maximum(floor[:, :, FLOOR_SPANS // 2], RANGE_POWER * loudest)
    return _as_bytes(mel / floor.repeat(FLOOR_FRAMES, axis=0)[: len(mel)])


def of_recording(blocks: Iterable[np.ndarray], rate: int) -> np.ndarray:
    """(frames, BANDS)"""
    framer, done = Framer(rate, SOUND_FRAMES), [np.zeros((0, BANDS), np.uint8)]
    held, size = np.zeros((0, BANDS), np.float32), POOLED * CHUNK_FRAMES
    for block in blocks:
        held = np.concatenate((held, framer.push(block) @ framer.bank))
        while len(held) > 2 * size:
            done.append(_over_running_floor(_pooled(held[:size])))
            held = held[size:]
    return np.concatenate([*done, _over_running_floor(_pooled(held))] if len(held) > 1 else done)


def of_clip(samples: np.ndarray, rate: int) -> np.ndarray:
    """For an example, which is too short for a floor that runs."""
    framer = Framer(rate, SOUND_FRAMES)
    samples = np.pad(samples, (0, max(rate // 10 - len(samples), 0)))
    # The first frames are not yet full, and would pass for a floor.
    mel = _pooled(framer.push(samples) @ framer.bank)
    floor = np.quantile(mel[1:], FLOOR_QUANTILE, axis=0)
    return _as_bytes(mel / np.maximum(floor, RANGE_POWER * mel.max()))
