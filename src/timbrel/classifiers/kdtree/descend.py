"""The search of the tree. Python can run it as it stands, and numba can compile it."""

import numpy as np

from timbrel.classifiers.kdtree.build import LEAF_SIZE

# One sibling waits for each level, and no tree that fits in memory is this deep.
MAX_DEPTH = 64
# A few queries are harder than most, so the search may run this many ahead of its allowance.
GRACE_QUERIES = 16


def descend(
    axes: np.ndarray,
    splits: np.ndarray,
    boxes: np.ndarray,
    first_rows: np.ndarray,
    leaves: np.ndarray,
    rows: np.ndarray,
    queries: np.ndarray,
    best_squares: np.ndarray,
    best_rows: np.ndarray,
    allowance: float,
) -> tuple[int, int]:
    leaf_count, width, _ = leaves.shape
    last = best_rows.shape[1] - 1
    waiting = np.empty(MAX_DEPTH, np.int64)
    waiting_gaps = np.empty(MAX_DEPTH, np.float64)
    squares = np.empty(LEAF_SIZE, np.float64)
    visits = 0
    for q in range(len(queries)):
        waiting[0], waiting_gaps[0], top = 1, 0.0, 1
        reach = np.inf
        while top:
            top -= 1
            if waiting_gaps[top] > reach:
                continue
            node = waiting[top]
            to_box = 0.0
            for axis in range(width):
                value = queries[q, axis]
                gap = value - min(max(value, boxes[node, 0, axis]), boxes[node, 1, axis])
                to_box += gap * gap
            if to_box > reach or (to_box == reach and first_rows[node] > best_rows[q, last]):
                continue
            while node < leaf_count:
                gap = queries[q, axes[node]] - splits[node]
                node = 2 * node + (gap > 0)
                waiting[top], waiting_gaps[top] = node ^ 1, gap * gap
                top += 1
            leaf = node - leaf_count
            visits += 1
            if visits > allowance * (q + GRACE_QUERIES):
                return q, visits
            for slot in range(LEAF_SIZE):
                squares[slot] = 0.0
            for axis in range(width):
                value = queries[q, axis]
                for slot in range(LEAF_SIZE):
                    gap = value - leaves[leaf, axis, slot]
                    squares[slot] += gap * gap
            for slot in range(LEAF_SIZE):
                square = squares[slot]
                if square > reach:
                    continue
                row = rows[leaf, slot]
                if square == reach and row >= best_rows[q, last]:
                    continue
                place = last
                while place and (square, row) < (
                    best_squares[q, place - 1],
                    best_rows[q, place - 1],
                ):
                    best_squares[q, place] = best_squares[q, place - 1]
                    best_rows[q, place] = best_rows[q, place - 1]
                    place -= 1
                best_squares[q, place], best_rows[q, place] = square, row
                reach = best_squares[q, last]
    return len(queries), visits
