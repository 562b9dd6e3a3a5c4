"""Splitting points at the median, a whole level of the tree at a time."""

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
    """(branches,): its median. Points to the left are at most this, those to the right at least."""
    boxes: np.ndarray
    """(nodes, 2, features): the lowest and highest values under each node."""
    first_rows: np.ndarray
    """(nodes,): the lowest row number under each node."""
    leaves: np.ndarray
    """(leaves, features, LEAF_SIZE): the points, by column so that they are measured together."""
    rows: np.ndarray
    """(leaves, LEAF_SIZE): the row that each slot holds."""


def build(points: np.ndarray, rule: SplitRule) -> Layout:
    count, width = points.shape
    depth = ((count - 1) // LEAF_SIZE).bit_length()
    leaf_count = 1 << depth
    # Fillers give all nodes of a level one size, so that a level is a matrix with a node a row.
    filler_count = -count % leaf_count
    columns = np.empty((width, count + filler_count))
    columns[:, :count] = points.T

    axes, splits = np.zeros(leaf_count, dtype=np.uint32), np.zeros(leaf_count)
    rows = np.arange(count + filler_count).reshape(1, -1)
    cells = np.array([[columns[:, :count].min(axis=1), columns[:, :count].max(axis=1)]])
    for level in range(depth):
        # Half of a node's fillers go each way, which leaves the median where it was.
        columns[:, count:] = np.where(np.arange(filler_count) >> level & 1, np.inf, -np.inf)
        if rule == "widest":
            axis = (cells[:, 1] - cells[:, 0]).argmax(axis=1)
        else:
            axis = np.full(len(rows), level % width)
        rows, median = _halve(columns, rows, axis)
        cells = _cut(cells, axis, median)
        axes[1 << level : 2 << level], splits[1 << level : 2 << level] = axis, median

    slots = np.full((leaf_count, LEAF_SIZE), count)
    slots[:, : rows.shape[1]] = rows.clip(max=count)
    return Layout(axes, splits, *_fill_leaves(points, slots), slots)


def _halve(
    columns: np.ndarray, rows: np.ndarray, axis: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Splits each node's rows into the lower and the upper half along its axis."""
    nodes, size = rows.shape
    values = columns.take(rows + axis[:, None] * columns.shape[1])
    order = values.argpartition(size // 2, axis=1)
    order += np.arange(0, rows.size, size)[:, None]
    return rows.take(order).reshape(2 * nodes, -1), values.take(order[:, size // 2])


def _cut(cells: np.ndarray, axis: np.ndarray, median: np.ndarray) -> np.ndarray:
    """The regions of space that belong to each node's two children."""
    left = 2 * np.arange(len(cells))
    children = cells.repeat(2, axis=0)
    children[left, 1, axis] = children[left + 1, 0, axis] = median
    return children


def _fill_leaves(
    points: np.ndarray, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `boxes`, `first_rows` and `leaves` of a layout."""
    leaf_count = len(slots)
    first_rows = np.zeros(2 * leaf_count, dtype=np.int64)
    first_rows[leaf_count:] = slots.min(axis=1)
    spare = (slots == len(points)).T
    # Until the boxes are measured, a spare slot repeats one of its leaf's points.
    by_slot = points.take(np.where(spare, first_rows[leaf_count:], slots.T), axis=0)
    boxes = np.zeros((2 * leaf_count, 2, points.shape[1]))
    boxes[leaf_count:, 0], boxes[leaf_count:, 1] = by_slot.min(axis=0), by_slot.max(axis=0)
    by_slot[spare] = np.inf

    size = leaf_count
    while size := size // 2:
        parents = slice(size, 2 * size)
        left, right = slice(2 * size, 4 * size, 2), slice(2 * size + 1, 4 * size, 2)
        boxes[parents, 0] = np.minimum(boxes[left, 0], boxes[right, 0])
        boxes[parents, 1] = np.maximum(boxes[left, 1], boxes[right, 1])
        first_rows[parents] = np.minimum(first_rows[left], first_rows[right])
    return boxes, first_rows, np.ascontiguousarray(by_slot.transpose(1, 2, 0))
