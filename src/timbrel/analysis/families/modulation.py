"""Texture: how strongly the spectrogram ripples across time and frequency."""

from functools import cache

import numpy as np

from timbrel.analysis.matrices import cosines, pooling, with_edges
from timbrel.analysis.sound import Sound

TAPS = 5
SCALES = 3
# Each time scale is this many times coarser than the one before.
COARSER = 3
REGIONS = 4
BROAD_REGIONS = 2
# Of the 5 x 5 cosine filters, the 15 smoothest: the others respond mostly to noise.
SMOOTH = np.flatnonzero(np.add.outer(range(TAPS), range(TAPS)) < TAPS)
LOG_OFFSET = np.float32(0.02)


def _sliding_cosines(bands: int) -> np.ndarray:
    """(bands, TAPS, places): each cosine filter, placed at every second band."""
    places = range(0, bands - TAPS + 1, 2)
    filters = np.zeros((bands, TAPS, len(places)), np.float32)
    for place, band in enumerate(places):
        filters[band : band + TAPS, :, place] = cosines(TAPS, TAPS)
    return filters


@cache
def _matrices(bands: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Filters for three views side by side, and the matrix that pools them into regions.

    The views are log power, log power in bands three times as broad, and the fourth root of
    power, which hears the loud parts and little of the floor.
    """
    narrow = _sliding_cosines(bands)
    broad = np.tensordot(pooling(bands, bands // 3), _sliding_cosines(bands // 3), 1)
    places, broad_places = narrow.shape[2], broad.shape[2]
    pool = np.zeros((2 * places + broad_places, 2 * REGIONS + BROAD_REGIONS), np.float32)
    pool[:places, :REGIONS] = pool[-places:, -REGIONS:] = pooling(places, REGIONS)
    pool[places:-places, REGIONS:-REGIONS] = pooling(broad_places, BROAD_REGIONS)
    on_log = np.concatenate((narrow, broad), axis=2).transpose(1, 0, 2).copy()
    return on_log, 8 * narrow.transpose(1, 0, 2).copy(), pool


def _coarser(frames: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spare = -len(frames) % COARSER
    frames = np.concatenate((frames, *[frames[-1:]] * spare))
    merged = (frames[0::3] + frames[1::3] + frames[2::3]) / np.float32(COARSER)
    return merged, np.add.reduceat(weights, np.arange(0, len(weights), COARSER))


def measure(sound: Sound) -> dict[str, np.ndarray]:
    on_log, on_root, pool = _matrices(sound.bands)
    root = np.sqrt(np.sqrt(sound.mel + np.float32(1e-7)))
    views, weights = np.concatenate((sound.log_mel, root), axis=1), sound.weights
    places = on_root.shape[2]
    means, squares = [], []
    for scale in range(SCALES):
        if scale:
            views, weights = _coarser(views, weights)
        padded, count = with_edges(views), len(views)
        # Row t of `shifted` is the whole spectrogram moved by t frames, without a copy.
        shifted = np.ndarray((TAPS, views.size), np.float32, padded, strides=(padded.strides[0], 4))
        in_time = (cosines(TAPS, TAPS).T @ shifted.copy()).reshape(TAPS, count, -1)
        for order, filtered in enumerate(in_time):
            log_ripple = np.abs(filtered[:, : sound.bands] @ on_log[: TAPS - order])
            root_ripple = np.abs(filtered[:, sound.bands :] @ on_root[: TAPS - order])
            means.append(np.concatenate((weights @ log_ripple, weights @ root_ripple), axis=1))
            if order < 3:
                squares.append(weights @ np.square(log_ripple[0, :, :places]))
    depth = np.log(np.concatenate(means) @ pool + LOG_OFFSET).reshape(SCALES, len(SMOOTH), -1)
    rms = np.sqrt(np.array(squares) @ pool[:places, :REGIONS]).reshape(SCALES, 3, REGIONS)
    return {
        "modulation": depth,
        "burstiness": np.log(rms + LOG_OFFSET) - depth[:, [0, 5, 9], :REGIONS],
    }
