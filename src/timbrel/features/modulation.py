"""Texture: how strongly the spectrogram ripples across time and frequency."""

from functools import cache

import numpy as np

from timbrel.dsp.matrices import cosines, pooling
from timbrel.features.sound import Sound

TAPS = 5
SCALES = 3
# Each time scale is this many times coarser than the one before.
COARSER = 3
REGIONS = 4
BROAD_REGIONS = 2
LOG_OFFSET = np.float32(0.02)
# An average over this many moments of a long sound is as good as one over all of them.
ENOUGH_FRAMES = 64
_AROUND = np.arange(TAPS)[:, None] - TAPS // 2


def _sliding_cosines(bands: int) -> np.ndarray:
    """(bands, TAPS, places): each cosine filter, placed at every second band."""
    places = range(0, bands - TAPS + 1, 2)
    filters = np.zeros((bands, TAPS, len(places)), np.float32)
    for place, band in enumerate(places):
        filters[band : band + TAPS, :, place] = cosines(TAPS, TAPS)
    return filters


@cache
def _matrices(bands: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Filters for log power and for its fourth root, and the matrices that pool each by region.

    Log power is also seen in bands three times as broad. The fourth root hears the loud parts
    and little of the floor.
    """
    narrow = _sliding_cosines(bands)
    broad = np.tensordot(pooling(bands, bands // 3), _sliding_cosines(bands // 3), 1)
    places, broad_places = narrow.shape[2], broad.shape[2]
    pool = np.zeros((places + broad_places, REGIONS + BROAD_REGIONS), np.float32)
    pool[:places, :REGIONS] = pooling(places, REGIONS)
    pool[places:, REGIONS:] = pooling(broad_places, BROAD_REGIONS)
    on_log = np.concatenate((narrow, broad), axis=2).reshape(bands, -1)
    return on_log, 8 * narrow.reshape(bands, -1), pool, pooling(places, REGIONS)


def _coarser(frames: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spare = -len(frames) % COARSER
    frames = np.concatenate((frames, *[frames[-1:]] * spare))
    merged = (frames[0::3] + frames[1::3] + frames[2::3]) / np.float32(COARSER)
    return merged, np.add.reduceat(weights, np.arange(0, len(weights), COARSER))


def _moments(views: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(TAPS, moments, bands): the frames around moments of all scales; and each scale's weights."""
    around, shares = [], []
    for scale in range(SCALES):
        if scale:
            views, weights = _coarser(views, weights)
        stride = len(views) // ENOUGH_FRAMES + 1
        chosen = np.arange(weights.argmax() % stride, len(views), stride)
        around.append(views.take(chosen + _AROUND, axis=0, mode="clip"))
        shares.append(np.zeros((SCALES, len(chosen)), np.float32))
        shares[-1][scale] = weights[chosen] / weights[chosen].sum()
    return np.concatenate(around, axis=1), np.concatenate(shares, axis=1)


def measure(sound: Sound) -> dict[str, np.ndarray]:
    on_log, on_root, log_pool, root_pool = _matrices(sound.bands)
    root = np.sqrt(np.sqrt(sound.mel + np.float32(1e-7)))
    around, weights = _moments(np.concatenate((sound.log_mel, root), axis=1), sound.weights)
    in_time = (cosines(TAPS, TAPS).T @ around.reshape(TAPS, -1)).reshape(around.shape)
    logs, roots, squares = [], [], []
    # Of the 5 x 5 cosine filters, the 15 smoothest: the others respond mostly to noise.
    for order, filtered in enumerate(in_time):
        ripple = filtered[:, : sound.bands] @ on_log[:, : (TAPS - order) * len(log_pool)]
        logs.append(weights @ np.abs(ripple, out=ripple))
        if order < 3:
            squares.append(weights @ np.square(ripple[:, : len(root_pool)]))
        ripple = filtered[:, sound.bands :] @ on_root[:, : (TAPS - order) * len(root_pool)]
        roots.append(weights @ np.abs(ripple, out=ripple))

    def pooled(means: list[np.ndarray], pool: np.ndarray) -> np.ndarray:
        return np.concatenate(means, axis=1).reshape(SCALES, -1, len(pool)) @ pool

    depth = np.concatenate((pooled(logs, log_pool), pooled(roots, root_pool)), axis=2)
    depth, rms = np.log(depth + LOG_OFFSET), np.sqrt(pooled(squares, root_pool))
    return {
        "modulation": depth,
        "burstiness": np.log(rms + LOG_OFFSET) - depth[:, [0, 5, 9], :REGIONS],
    }
