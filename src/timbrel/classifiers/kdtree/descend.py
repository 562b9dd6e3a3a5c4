"""The search of the tree. Python can run it as it stands, and numba can compile it.

It is one function because each call would cost numba time, both to compile and to run.
"""

import numpy as np

# One sibling waits for each level, and no tree that fits in memory is this deep.
MAX_DEPTH = 64
TOGETHER = 16
# Farther than any point, but nearer than the infinity in a leaf's spare slots.
FAR = float(np.finfo(np.float64).max)
# Only from a value nearer to zero can another differ by so little that the square is 0.
SMALL = 1e-140
NO_ROW = int(np.iinfo(np.int64).max)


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
    credit: float,
    credit_per_query: float,
) -> tuple[int, float]:
    """Writes each query's nearest points into its row of `best_squares` and `best_rows`.

    The first six arguments are a `Layout`. Distances stay squared. Rounding cannot make a bound
    exceed a distance that it stands for, because both add up the axes in the same order.

    Each leaf visited costs one credit, and the search gives up when it has none.
    Returns how many queries were finished, and the credit left.
    """
    # Taken from the array, not a constant: the compiler vectorises only loops it cannot unroll.
    leaf_count, width, leaf_size = leaves.shape
    k = best_rows.shape[1]
    # Node numbers are unsigned, which spares every look-up a test for a negative index.
    waiting = np.empty(MAX_DEPTH, np.uint32)
    waiting_squares = np.empty(MAX_DEPTH, np.float64)
    squares = np.empty(leaf_size, np.float64)
    # Positive floats sort as their bits do, and a minimum of integers can be vectorised.
    square_bits = squares.view(np.int64)

    # Each step down waits for the one before, so several queries find their own leaves together.
    homes, depth = np.ones(TOGETHER, np.uint32), 0
    while 1 << depth < leaf_count:
        depth += 1

    for query in range(len(queries)):
        if query % TOGETHER == 0:
            some = queries[query : query + TOGETHER]
            for level in range(depth):
                for one in range(len(some)):
                    node = homes[one] if level else np.uint32(1)
                    homes[one] = 2 * node + (some[one, axes[node]] > splits[node, 1])
        credit += credit_per_query
        # The k-th best so far. To count, a point must be nearer, or as near and in an earlier row.
        reach, reach_row, found = FAR, NO_ROW, 0
        node, top = homes[query % TOGETHER], depth + 1
        waiting[depth], waiting_squares[depth] = node, 0.0
        for level in range(depth - 1, -1, -1):
            waiting[level], node = node ^ 1, np.uint32(node >> 1)
            gap = queries[query, axes[node]] - splits[node, 0]
            waiting_squares[level] = gap * gap
        while top > 0:
            # Take the latest branch not taken, unless its splitting plane is out of reach ...
            top -= 1
            if waiting_squares[top] > reach:
                continue
            # ... or the box around its points is.
            node = waiting[top]
            square = 0.0
            for axis in range(width):
                value = queries[query, axis]
                gap = value - min(max(value, boxes[node, 0, axis]), boxes[node, 1, axis])
                square += gap * gap
            if square > reach or (square == reach and first_rows[node] > reach_row):
                continue

            # Descend to a leaf on the query's side of each split, noting the other side.
            while node < leaf_count:
                value = queries[query, axes[node]]
                gap = value - splits[node, 0]
                node = np.uint32(2 * node + (value > splits[node, 1]))
                waiting[top], waiting_squares[top] = node ^ 1, gap * gap
                top += 1
            leaf = np.uint32(node - leaf_count)
            credit -= 1
            if credit < 0:
                return query, credit

            for axis in range(width):
                value = queries[query, axis]
                for slot in range(leaf_size):
                    gap = value - leaves[leaf, axis, slot]
                    squares[slot] = gap * gap + (squares[slot] if axis else 0.0)

            # Move the leaf's points to the sorted list of the best, nearest first.
            for taken in range(k):
                least = square_bits[0]
                for slot in range(leaf_size):
                    least = min(least, square_bits[slot])
                square = np.int64(least).view(np.float64)
                if square > reach:
                    break
                row = NO_ROW
                for slot in range(leaf_size):
                    candidate = rows[leaf, slot]
                    row = min(row, candidate if square_bits[slot] == least else NO_ROW)
                if square == reach and row > reach_row:
                    break

                found = min(found + 1, k)
                place = found - 1
                while place > 0:
                    ahead, row_ahead = best_squares[query, place - 1], best_rows[query, place - 1]
                    if ahead < square or (ahead == square and row_ahead < row):
                        break
                    best_squares[query, place], best_rows[query, place] = ahead, row_ahead
                    place -= 1
                best_squares[query, place], best_rows[query, place] = square, row
                if found == k:
                    reach, reach_row = best_squares[query, k - 1], best_rows[query, k - 1]
                if taken < k - 1:
                    for slot in range(leaf_size):
                        squares[slot] = np.inf if rows[leaf, slot] == row else squares[slot]

            # Equal points lie in the order of their rows: once k equal the query, no other can win.
            if reach == 0:
                is_equal = True
                for axis in range(width):
                    is_equal &= abs(queries[query, axis]) > SMALL
                if is_equal:
                    break
    return len(queries), credit
