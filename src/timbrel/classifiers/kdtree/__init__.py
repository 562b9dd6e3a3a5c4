"""An exact KD-tree: `tree` is its face, `build` makes it, and `descend` and `scan` search it."""

from timbrel.classifiers.kdtree.tree import KDTree, Node

__all__ = ["KDTree", "Node"]
