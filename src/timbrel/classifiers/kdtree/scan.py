"""Comparing queries with every point at once: for small jobs, and for many dimensions."""

import numpy as np

# A block of this many estimates (4 MB) stays in the processor's cache.
BLOCK_VALUES = 1 << 19
# With fewer queries than this, a matrix product spends its time fetching the points.
MIN_BLOCK_QUERIES = 16
EPSILON, TINY = float(np.finfo(np.float64).eps), float(np.finfo(np.float64).tiny)


class Scan:
    """Estimates all distances with a matrix product, then measures the few that could win."""

    def __init__(self, points: np.ndarray) -> None:
        self._points = points
        self._centre = points.mean(axis=0)
        centred = points - self._centre
        squares = (centred**2).sum(axis=1)
        # [q, 1] times this is the squared distance from q, less a term that all points share.
        self._terms = np.ascontiguousarray(np.vstack([-2 * centred.T, squares]))
        self._largest_square = float(squares.max())

    def search(self, queries: np.ndarray, best_squares: np.ndarray, best_rows: np.ndarray) -> None:
        """Fills the two (queries, k) arrays, to the last bit as `descend` would."""
        k = min(best_rows.shape[1], len(self._points))
        step = max(BLOCK_VALUES // len(self._points), MIN_BLOCK_QUERIES)
        for start in range(0, len(queries), step):
            block = queries[start : start + step]
            owners, rows = self._candidates(block, k)
            squares = self._measure(block, owners, rows)
            # The sort is stable and rows come in order, so a tie goes to the earliest.
            order = np.lexsort((squares, owners))
            winners = order[owners.searchsorted(np.arange(len(block)))[:, None] + np.arange(k)]
            best_squares[start : start + step, :k] = squares[winners]
            best_rows[start : start + step, :k] = rows[winners]

    def _candidates(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of query and row, among which are each query's k nearest."""
        extended = np.ones((len(queries), len(self._terms)))
        centred = np.subtract(queries, self._centre, out=extended[:, :-1])
        estimates = extended @ self._terms
        kth = estimates.min(axis=1) if k == 1 else np.partition(estimates, k - 1)[:, k - 1]
        # Each term of an estimate, and of a true distance, may be rounded a few times.
        scale = np.vecdot(centred, centred) + self._largest_square
        limit = kth + scale * (16 * len(self._terms) * EPSILON) + TINY
        return np.divmod(np.flatnonzero(estimates <= limit[:, None]), len(self._points))

    def _measure(self, queries: np.ndarray, owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
        squares = np.empty(len(rows))
        step = BLOCK_VALUES // queries.shape[1] + 1
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            gaps = queries.take(owners[part], axis=0) - self._points.take(rows[part], axis=0)
            # Unlike sum, cumsum adds in order, as the tree does.
            squares[part] = (gaps * gaps).cumsum(axis=1)[:, -1]
        return squares
