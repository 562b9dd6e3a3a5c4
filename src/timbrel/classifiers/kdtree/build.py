"""Splitting points at the median. Python can run `fill` as it stands, and numba can compile it."""

from typing import Literal, NamedTuple

import numpy as np

# Measuring this many points side by side costs about as much as one more decision in the tree.
LEAF_SIZE = 32

SplitRule = Literal["widest", "cycle"]


class Layout(NamedTuple):
    """A balanced tree as flat arrays.

    The root is node 1, the children of node i are 2i and 2i + 1, and leaf j is node
    `len(leaves) + j`. A leaf's spare slots hold infinity, and a row number past the last.
    """

    axes: np.ndarray
    """(branches,): the feature that each node splits on."""
    splits: np.ndarray
    """(branches, 2): its highest value to the left, and that over which a search goes right.

    They are the same unless all of a node's points have one value: the earliest rows lie left.
    """
    boxes: np.ndarray
    """(nodes, 2, features): the lowest and highest values under each node."""
    first_rows: np.ndarray
    """(nodes,): the lowest row number under each node."""
    leaves: np.ndarray
    """(leaves, features, LEAF_SIZE): the points, by column so that they are measured together."""
    rows: np.ndarray
    """(leaves, LEAF_SIZE): the row that each slot holds."""


def empty_layout(count: int, width: int) -> Layout:
    leaves = 1 << ((count - 1) // LEAF_SIZE).bit_length()
    return Layout(
        np.zeros(leaves, np.uint32),
        np.zeros((leaves, 2)),
        np.zeros((2 * leaves, 2, width)),
        np.zeros(2 * leaves, np.int64),
        np.empty((leaves, width, LEAF_SIZE)),
        np.empty((leaves, LEAF_SIZE), np.int64),
    )


def fill(
    axes: np.ndarray,
    splits: np.ndarray,
    boxes: np.ndarray,
    first_rows: np.ndarray,
    leaves: np.ndarray,
    rows: np.ndarray,
    points: np.ndarray,
    cycle: bool,
) -> None:
    """Fills the `Layout` that its first six arguments are. Equal points stay in order of rows."""
    (count, width), leaf_count = points.shape, len(leaves)
    order, spare = np.empty(count, np.uint32), np.empty(count, np.uint32)
    values, kept = np.empty(count), np.empty(count)
    for row in range(count):
        order[row] = row
    # On the way down, a node's box is the region of space that belongs to it.
    _enclose(boxes, 1, points, order)
    stops = np.empty(2 * leaf_count, np.int64)
    node, level, start, stops[1] = 1, 0, 0, count
    while node:
        own = order[start : stops[node]]
        if node < leaf_count:
            axis = level % width if cycle else _widest(boxes, node)
            for place in range(len(own)):
                kept[place] = values[place] = points[own[place], axis]
            median, ties = _median(kept, len(own))
            _halve(own, values, median, ties, spare)
            _cut(boxes, node, axis, median)
            stops[2 * node], stops[2 * node + 1] = start + len(own) // 2, stops[node]
            axes[node], node, level = axis, 2 * node, level + 1
            continue
        _fill_leaf(leaves, rows, node - leaf_count, points, own)
        _enclose(boxes, node, points, own)
        first_rows[node], start = own[0], stops[node]
        # A right child is the last of its parent, whose box can now shrink to its points.
        while node % 2 and node > 1:
            node, level = node // 2, level - 1
            first_rows[node] = min(first_rows[2 * node], first_rows[2 * node + 1])
            _join(boxes, splits, node, axes[node])
        node = node + 1 if node > 1 else 0


def _widest(boxes: np.ndarray, node: int) -> int:
    widest, most = 0, 0.0
    for axis in range(boxes.shape[2]):
        extent = boxes[node, 1, axis] - boxes[node, 0, axis]
        if extent > most:
            widest, most = axis, extent
    return widest


# A processor would guess a branch on a value wrong half the time. So the next two functions write
# each value whether or not it is wanted there, and move on only if it is. Their counters are
# unsigned, which spares each look-up a test for a negative index.


def _median(values: np.ndarray, size: int) -> tuple[float, int]:
    """By quickselect, which spoils `values`. Also how many equal to it are in the lower half."""
    rank = size // 2
    while True:
        a, b, c = values[size // 4], values[size // 2], values[3 * size // 4]
        pivot, under, over = max(min(a, b), min(max(a, b), c)), 0, 0
        for place in range(size):
            under += values[place] < pivot
            over += values[place] > pivot
        if under <= rank < size - over:
            return pivot, rank - under
        sign, kept = 1.0 if rank < under else -1.0, np.uint64(0)
        for place in range(size):
            values[kept] = value = values[place]
            kept += np.uint64(sign * value < sign * pivot)
        rank, size = (rank, under) if rank < under else (rank - (size - over), over)


def _halve(
    own: np.ndarray, values: np.ndarray, median: float, ties: int, spare: np.ndarray
) -> None:
    """Moves the lower half of the rows to the front, keeping the order within each half."""
    lower, last_tie = np.uint64(0), 0
    while ties:
        ties -= values[last_tie] == median
        last_tie += 1
    for place in range(len(own)):
        own[lower] = spare[np.uint64(place) - lower] = own[place]
        lower += np.uint64(values[place] <= median if place < last_tie else values[place] < median)
    upper = own[len(own) // 2 :]
    for place in range(len(upper)):
        upper[place] = spare[place]


def _cut(boxes: np.ndarray, node: int, axis: int, median: float) -> None:
    for end in range(2):
        for each in range(boxes.shape[2]):
            boxes[2 * node, end, each] = boxes[2 * node + 1, end, each] = boxes[node, end, each]
    boxes[2 * node, 1, axis] = boxes[2 * node + 1, 0, axis] = median


def _enclose(boxes: np.ndarray, node: int, points: np.ndarray, own: np.ndarray) -> None:
    for axis in range(points.shape[1]):
        low = high = points[own[0], axis]
        for place in range(len(own)):
            low, high = min(low, points[own[place], axis]), max(high, points[own[place], axis])
        boxes[node, 0, axis], boxes[node, 1, axis] = low, high


def _fill_leaf(
    leaves: np.ndarray, rows: np.ndarray, leaf: int, points: np.ndarray, own: np.ndarray
) -> None:
    for slot in range(LEAF_SIZE):
        rows[leaf, slot] = own[slot] if slot < len(own) else len(points)
    for axis in range(points.shape[1]):
        for slot in range(LEAF_SIZE):
            leaves[leaf, axis, slot] = points[own[slot], axis] if slot < len(own) else np.inf


def _join(boxes: np.ndarray, splits: np.ndarray, node: int, axis: int) -> None:
    for each in range(boxes.shape[2]):
        boxes[node, 0, each] = min(boxes[2 * node, 0, each], boxes[2 * node + 1, 0, each])
        boxes[node, 1, each] = max(boxes[2 * node, 1, each], boxes[2 * node + 1, 1, each])
    splits[node, 0] = splits[node, 1] = boxes[2 * node, 1, axis]
    if boxes[node, 0, axis] == boxes[node, 1, axis]:
        splits[node, 1] = np.inf


STEPS = _widest, _median, _halve, _cut, _enclose, _fill_leaf, _join
"""What `fill` calls, which numba has to be told of."""
