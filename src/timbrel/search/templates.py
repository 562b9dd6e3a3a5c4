"""How like an example each patch of a salience spectrogram is: the cosine between their points."""

from functools import cache

import numpy as np

from timbrel.search.salience import BANDS, HOP_S, STEPS_A_NEPER

LONGEST_FRAMES = round(2 / HOP_S)
# An example is trimmed to where it has this share of its strongest frame, and a margin.
TRIM_SHARE, MARGIN_FRAMES = 0.03, 4
# Each band is taken less this much of the mean of those around it. That leaves lines and edges,
# and little of what all loud sounds share.
NEARBY_BANDS, NEARBY_SHARE = 13, 0.8
# Bands in which the example has nothing still count this much against other sounds.
LEAST_WEIGHT = 0.55
# A patch with less than this energy a frame is not scaled up to match.
FAINT_ENERGY = 0.1
# A match may be a band higher or lower, at a small cost, and so many frames out of place.
BAND_SHIFTS, SHIFT_COST, SLACK_FRAMES = (-1, 0, 1), 0.03, 3
# The first pass averages over this many frames and bands.
COARSER = 2


@cache
def _nearby(count: int) -> np.ndarray:
    """The (BANDS, BANDS) matrix that takes the mean of so many neighbours."""
    around = (np.arange(BANDS) + np.arange(count)[:, None] - count // 2).clip(0, BANDS - 1)
    return np.eye(BANDS, dtype=np.float32)[around].mean(axis=0).T


@cache
def _sharpening() -> np.ndarray:
    return (np.eye(BANDS, dtype=np.float32) - NEARBY_SHARE * _nearby(NEARBY_BANDS)) / STEPS_A_NEPER


def sharpened(salience: np.ndarray) -> np.ndarray:
    return (salience.reshape(-1, BANDS).astype(np.float32) @ _sharpening()).reshape(salience.shape)


def coarse(salience: np.ndarray) -> np.ndarray:
    """Sharpened too."""
    pairs = salience[: len(salience) // COARSER * COARSER].reshape(-1, COARSER, BANDS)
    merging = _sharpening().reshape(BANDS, -1, COARSER).sum(axis=2) / np.float32(COARSER**1.5)
    return np.add(pairs[:, 0], pairs[:, 1], dtype=np.float32) @ merging


def trimmed(salience: np.ndarray) -> np.ndarray:
    """An example's sound or, of a long one, its strongest stretch."""
    energy = np.square(salience, dtype=np.float32).sum(axis=1)
    if len(energy) > LONGEST_FRAMES:
        first = np.convolve(energy, np.ones(LONGEST_FRAMES), "valid").argmax()
        salience, energy = (each[first : first + LONGEST_FRAMES] for each in (salience, energy))
    strong = np.flatnonzero(energy >= TRIM_SHARE * energy.max())
    return salience[max(strong[0] - MARGIN_FRAMES, 0) : strong[-1] + MARGIN_FRAMES + 1]


class Template:
    def __init__(self, salience: np.ndarray) -> None:
        self.frames = len(salience)
        energy = np.square(salience, dtype=np.float32).sum(axis=0) + 1e-6
        self._weights = (energy / energy.max() @ _nearby(7)).clip(LEAST_WEIGHT**2, 1)
        moved = (salience[:, (np.arange(BANDS) + by).clip(0, BANDS - 1)] for by in BAND_SHIFTS)
        self._filters = [
            _unit(sharpened(one), self._weights) * (1 - SHIFT_COST * abs(by))
            for one, by in zip(moved, BAND_SHIFTS, strict=True)
        ]
        self._coarse_weights = self._weights.reshape(-1, COARSER).mean(axis=1)
        self._coarse_filter = _unit(coarse(salience), self._coarse_weights)

    def along(self, spectrogram: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """For a coarse spectrogram: the likeness of each whole patch, by its first frame."""
        frames = len(self._coarse_filter)
        count, rows = len(spectrogram) - frames + 1, self._coarse_filter @ spectrogram.T
        products = sum(row[at : at + count] for at, row in enumerate(rows))
        energy = np.convolve(squares @ self._coarse_weights, np.ones(frames, np.float32), "valid")
        return products / np.sqrt(energy + FAINT_ENERGY * frames)

    def against(self, patches: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """For sharpened (patches, frames, BANDS): the best likeness near the middle of each."""
        width = self.frames + 2 * SLACK_FRAMES
        near = slice(first := patches.shape[1] // 2 - width // 2, first + width)
        places = [((at, 2 * SLACK_FRAMES - at), (0, 0)) for at in range(2 * SLACK_FRAMES + 1)]
        filters = np.array(
            [np.pad(one, place).ravel() for place in places for one in self._filters]
        )
        products = patches[:, near].reshape(len(patches), -1) @ filters.T
        inside = np.array([np.pad(np.ones(self.frames, np.float32), place[0]) for place in places])
        energy = squares[:, near] @ self._weights @ inside.T
        best = products.reshape(len(patches), len(places), -1).max(axis=2)
        return (best / np.sqrt(energy + FAINT_ENERGY * self.frames)).max(axis=1).clip(0)


def _unit(patch: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The filter that gives a weighted cosine, once divided by the other's weighted length."""
    return patch * weights / np.sqrt((np.square(patch) @ weights).sum() + 1e-9)
