"""Small fixed matrices, so that pooling and cosine transforms are single products."""

from functools import cache

import numpy as np


@cache
def cosines(size: int, count: int) -> np.ndarray:
    """The first `count` cosine (DCT-II) shapes over `size` values, as columns."""
    angles = np.pi * np.outer(np.arange(size) + 0.5, np.arange(count)) / size
    return (np.cos(angles) * np.sqrt(2 / size)).astype(np.float32)


@cache
def pooling(size: int, count: int) -> np.ndarray:
    """The (size, count) matrix that averages `size` values into `count` equal groups."""
    edges, index = np.linspace(0, size, count + 1), np.arange(size)[:, None]
    overlap = np.maximum(np.minimum(index + 1, edges[1:]) - np.maximum(index, edges[:-1]), 0)
    return (overlap / overlap.sum(axis=0)).astype(np.float32)


def with_edges(frames: np.ndarray) -> np.ndarray:
    """The frames with the first and the last repeated twice, for filters five frames long."""
    return np.concatenate((frames[:1], frames[:1], frames, frames[-1:], frames[-1:]))


def decibels(power: float) -> float:
    return 10 * float(np.log10(max(power, 1e-20)))
