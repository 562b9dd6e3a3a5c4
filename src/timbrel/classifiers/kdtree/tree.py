"""The KD-tree as users see it, and the choice of how to answer each call."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from timbrel.classifiers.checks import as_matrix, as_numbers, check_k, check_width
from timbrel.classifiers.kdtree.build import Layout, SplitRule, empty_layout, fill
from timbrel.classifiers.kdtree.compiler import COMPILER, LOADING_SECONDS
from timbrel.classifiers.kdtree.descend import descend
from timbrel.classifiers.kdtree.scan import Scan
from timbrel.errors import DataError

# What a scan is charged for each pair of query and point. It is a few times the real cost,
# because one big job is seldom the last.
SCAN_SECONDS = 8e-9
# What Python takes to visit a leaf, and on top of that for each feature.
LEAF_SECONDS, FEATURE_SECONDS = 6e-5, 8e-6
# The same for each point, and each feature or pass over it, in building.
STEP_SECONDS = 1e-6
# Calls with fewer pairs of query and point than this are never charged for: a live stream makes
# them for hours, and must not stall one day to load the compiler.
FREE_PAIRS = 200_000
# A matrix product beats a search that has to visit more than this share of the leaves.
USEFUL_SHARE = 0.25
# In a small tree the share says little: a scan's overhead alone is worth this many leaves.
CHEAP_LEAVES = 8
# Some queries are harder than most, so the search starts with the credit of this many.
GRACE_QUERIES = 8
# The search keeps its best in a sorted list, whose upkeep grows with the square of k.
LARGEST_USEFUL_K = 1000


class KDTree:
    """Exact nearest neighbours, by Euclidean distance, among the rows of a matrix.

    Each node splits its points at the median of one feature: the one along which its region is
    widest, or with `split="cycle"` each feature in turn. Of equally near rows, the first wins.

    Small jobs are answered without numba, which takes a while to load. The answers are the same.
    """

    def __init__(self, matrix: ArrayLike, *, split: SplitRule = "widest") -> None:
        if split not in get_args(SplitRule):
            raise DataError(f"split must be 'widest' or 'cycle', not {split!r}.")
        self.data = as_matrix(matrix).copy()
        """The points, (rows, features), as a read-only float64 copy."""
        self.data.flags.writeable = False
        self._split = split
        if COMPILER.loops:
            self._layout = self._build()

    @staticmethod
    def warm_up() -> None:
        """Loads the compiled loops now, for all trees, instead of when a job calls for it."""
        COMPILER.load()

    @property
    def root(self) -> Node:
        """The top of the tree, from which all of it can be inspected."""
        return Node(self._layout, len(self), 1)

    def find_nearest(self, vector: ArrayLike) -> np.ndarray:
        """The row nearest to a flat vector or a one-row matrix, found by descending the tree."""
        given = as_numbers(vector)
        width = self.data.shape[1]
        if given.shape not in ((width,), (1, width)):
            raise DataError(f"Expected one point of {width} features, not shape {given.shape}.")
        rows = np.empty((1, 1), np.int64)
        job = (*self._layout, given.reshape(1, width), np.empty((1, 1)), rows)
        done = 0
        if COMPILER.loops is None:
            leaf_seconds = LEAF_SECONDS + FEATURE_SECONDS * width
            done, credit = descend(*job, LOADING_SECONDS / leaf_seconds, 0.0)
            COMPILER.charge(LOADING_SECONDS - credit * leaf_seconds)
        if not done:
            COMPILER.load().descend(*job, math.inf, 0.0)
        return self.data[rows.item()].copy()

    def query(self, vectors: ArrayLike, k: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The distances and row numbers of the k nearest points to each vector, nearest first.

        As in SciPy, vectors of shape (..., features) give two arrays of shape (..., k), without
        the last axis when k is 1; a missing neighbour has distance infinity and row `len(tree)`.
        """
        check_k(k)
        given = as_numbers(vectors)
        check_width(given, self.data.shape[1])
        queries = given.reshape(-1, given.shape[-1])
        squares = np.full((len(queries), k), np.inf)
        rows = np.full(squares.shape, len(self), dtype=np.int64)

        if (pairs := len(queries) * len(self)) > FREE_PAIRS:
            COMPILER.charge(pairs * SCAN_SECONDS)
        done = 0
        if COMPILER.loops and k <= LARGEST_USEFUL_K:
            job = (*self._layout, queries, squares, rows)
            useful_leaves = USEFUL_SHARE * len(self._layout.leaves) + CHEAP_LEAVES
            done, _ = COMPILER.loops.descend(*job, GRACE_QUERIES * useful_leaves, useful_leaves)
        if done < len(queries):
            self._scan.search(queries[done:], squares[done:], rows[done:])

        shape = given.shape[:-1] if k == 1 else (*given.shape[:-1], k)
        return np.sqrt(squares).reshape(shape)[()], rows.reshape(shape)[()]

    @cached_property
    def _layout(self) -> Layout:
        """Without numba, building waits until something descends: a scan needs no tree."""
        COMPILER.charge(
            len(self) * (self.data.shape[1] + 3 * len(self).bit_length()) * STEP_SECONDS
        )
        return self._build()

    def _build(self) -> Layout:
        layout = empty_layout(*self.data.shape)
        (COMPILER.loops.fill if COMPILER.loops else fill)(
            *layout, self.data, self._split == "cycle"
        )
        return layout

    @cached_property
    def _scan(self) -> Scan:
        return Scan(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return f"<KDTree of {len(self)} points with {self.data.shape[1]} features>"


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A view of one node. A leaf's `axis`, `split`, `left` and `right` are None."""

    _layout: Layout
    _point_count: int
    _number: int

    @property
    def is_leaf(self) -> bool:
        return self._number >= len(self._layout.leaves)

    @property
    def axis(self) -> int | None:
        """The feature that this node splits on."""
        return None if self.is_leaf else int(self._layout.axes[self._number])

    @property
    def split(self) -> float | None:
        """The median of that feature: of two middle values, the higher."""
        if self.is_leaf:
            return None
        return float(self._layout.boxes[2 * self._number + 1, 0, self.axis])

    @property
    def left(self) -> Node | None:
        """The half of the points at or below `split`."""
        return self._child(0)

    @property
    def right(self) -> Node | None:
        """The half of the points at or above `split`."""
        return self._child(1)

    @property
    def rows(self) -> np.ndarray:
        """The row numbers of all points under this node, in order."""
        level_size = 1 << (self._number.bit_length() - 1)
        slots = self._layout.rows.reshape(level_size, -1)[self._number - level_size]
        return np.sort(slots[slots < self._point_count])

    def _child(self, side: int) -> Node | None:
        if self.is_leaf:
            return None
        return Node(self._layout, self._point_count, 2 * self._number + side)

    def __repr__(self) -> str:
        if self.is_leaf:
            return f"<Leaf of {len(self.rows)} points>"
        return f"<Node of {len(self.rows)} points, split on feature {self.axis} at {self.split:g}>"
