"""Ranking whole files by their points."""

import numpy as np

# The library's main directions are whitened by this power, so that no one trait rules.
WHITENING = 0.25
MOST_FITTED = 2000
# The query moves toward its likest files, which brings in their own near relations.
NEIGHBOURS, ROUNDS = 8, 2


def rank_whole(library: np.ndarray, wanted: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """A score for each row of `library`, by cosines between standardised points."""
    known = np.concatenate((library[:: len(library) // MOST_FITTED + 1], wanted, unwanted))
    origin, scale = known.mean(axis=0), known.std(axis=0) + np.float32(0.01)
    standard = (known - origin) / scale
    strength, directions = np.linalg.eigh(standard.T @ standard / len(known))
    projection = directions * (strength.clip(0) + 1) ** -WHITENING / scale[:, None]
    library, wanted, unwanted = (
        _unit((p - origin) @ projection) for p in (library, wanted, unwanted)
    )
    query = _unit(wanted.mean(axis=0))
    scores = library @ query
    for _ in range(ROUNDS):
        likest = np.argsort(-scores)[: min(NEIGHBOURS, len(library) // 10)]
        scores = library @ _unit(query + scores[likest].clip(0) @ library[likest])
    nearer = (library @ unwanted.T).max(axis=1, initial=0) - (library @ wanted.T).max(axis=1)
    return scores - np.maximum(nearer, 0) * bool(len(unwanted))


def _unit(points: np.ndarray) -> np.ndarray:
    return points / (np.linalg.norm(points, axis=-1, keepdims=True) + 1e-9)
