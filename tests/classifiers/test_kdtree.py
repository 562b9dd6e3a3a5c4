import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from timbrel import Point
from timbrel.classifiers import KDTree
from timbrel.classifiers.kdtree.build import LEAF_SIZE, empty_layout, fill
from timbrel.classifiers.kdtree.compiler import COMPILER
from timbrel.classifiers.kdtree.descend import descend
from timbrel.classifiers.kdtree.scan import Scan
from timbrel.errors import DataError

SHAPES = {
    "gaussian": lambda random, size: random.normal(size=size),
    "grid": lambda random, size: random.integers(-2, 3, size).astype(float),
    "tenths": lambda random, size: random.integers(0, 9, size) / 10,
    "duplicates": lambda random, size: random.choice(random.normal(size=(3, size[1])), size[0]),
    "one point": lambda random, size: np.full(size, 0.3),
    "constant columns": lambda random, size: random.normal(size=size) * (np.arange(size[1]) % 2),
    "sorted": lambda random, size: np.sort(random.normal(size=size), axis=0),
    "far from zero": lambda random, size: random.normal(size=size) + 1e12,
    "outliers": lambda random, size: random.standard_cauchy(size) ** 5,
    "huge": lambda random, size: random.normal(size=size) * 1e148,
    "tiny": lambda random, size: random.normal(size=size) * 1e-161,
}
splits = st.sampled_from(["widest", "cycle"])
counts = st.integers(1, 1500) | st.sampled_from([1, 2, 32, 33, 64, 65, 1024, 1025])
widths = st.integers(1, 5) | st.sampled_from([8, 17, 64])
seeds = st.integers(0, 2**32)


def make(shape, count, width, seed):
    """Points, and queries that are like them, among them and unrelated to them."""
    random = np.random.default_rng(seed)
    points, alike = np.split(SHAPES[shape](random, (count + 6, width)), [count])
    return points, np.vstack([alike, random.choice(points, 3), random.normal(size=(3, width))])


def brute_force(points, queries, k):
    squares = sum((queries[:, [a]] - points[:, a]) ** 2 for a in range(points.shape[1]))
    rows = squares.argsort(axis=1, kind="stable")[:, :k]
    return np.take_along_axis(squares, rows, axis=1), rows


def blank(queries, k):
    return np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)


def build(points, split, fill=None):
    layout = empty_layout(*points.shape)
    (fill or COMPILER.load().fill)(*layout, points, split == "cycle")
    return layout


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("split", ["widest", "cycle"])
def test_python_builds_the_same_tree_as_numba(shape, split):
    points, _ = make(shape, 300, 3, seed=1)
    np.testing.assert_equal(build(points, split, fill), build(points, split))


@pytest.fixture(params=["before numba is loaded", "compiled"])
def either_state(request, monkeypatch):
    monkeypatch.setattr(COMPILER, "loops", COMPILER.load() if "comp" in request.param else None)
    monkeypatch.setattr(COMPILER, "_spent_seconds", -math.inf)


@pytest.mark.parametrize("shape", SHAPES)
@given(counts, widths, seeds, splits, st.sampled_from([1, 1, 2, 5, 33, 200]))
def test_every_search_equals_brute_force_to_the_bit(shape, count, width, seed, split, k):
    points, queries = make(shape, count, width, seed)
    k = min(k, count)
    expected = brute_force(points, queries, k)

    compiled, scanned = blank(queries, k), blank(queries, k)
    done, _ = COMPILER.load().descend(*build(points, split), queries, *compiled, math.inf, 0.0)
    Scan(points).search(queries, *scanned)

    assert done == len(queries)
    np.testing.assert_equal(compiled, expected)
    np.testing.assert_equal(scanned, expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.usefixtures("either_state")
def test_find_nearest_returns_the_row(shape):
    points, queries = make(shape, 300, 3, seed=1)
    tree = KDTree(points)
    for query, (row,) in zip(queries, brute_force(points, queries, 1)[1], strict=True):
        np.testing.assert_equal(tree.find_nearest(query), points[row])


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=10)
@given(counts, widths, seeds, splits)
def test_each_node_halves_its_points_at_the_median(shape, count, width, seed, split):
    points, _ = make(shape, count, width, seed)

    def check(node, depth):
        if node.is_leaf:
            assert 1 <= len(node.rows) <= LEAF_SIZE
            return
        left, right, values = node.left.rows, node.right.rows, points[:, node.axis]
        assert sorted([*left, *right]) == node.rows.tolist()
        assert len(right) - len(left) in (0, 1)
        assert values[left].max() <= node.split == values[right].min()
        assert split == "widest" or node.axis == depth % width
        check(node.left, depth + 1)
        check(node.right, depth + 1)

    root = KDTree(points, split=split).root
    assert root.rows.tolist() == list(range(count))
    check(root, 0)


@pytest.mark.parametrize("shape", ["gaussian", "duplicates", "one point", "constant columns"])
def test_a_search_visits_few_of_the_leaves(shape):
    points, queries = make(shape, 30_000, 3, seed=2)
    layout = build(points, "widest")
    allowed = len(layout.leaves) / 20
    assert descend(*layout, queries, *blank(queries, 1), allowed * len(queries), 0.0)[0] == 12


def test_a_search_that_cannot_prune_hands_over_to_the_scan():
    random = np.random.default_rng(3)
    points, queries = random.normal(size=(4000, 40)), random.normal(size=(200, 40))
    KDTree.warm_up()
    tree = KDTree(points)
    squares, rows = brute_force(points, queries, 3)
    np.testing.assert_equal(tree.query(queries, 3), (np.sqrt(squares), rows))
    assert "_scan" in vars(tree)


@pytest.mark.parametrize("shape", [(3,), (1, 3), (7, 3), (2, 4, 3), (0, 3)])
@pytest.mark.parametrize("k", [1, 4, 50, 1200])
@pytest.mark.usefixtures("either_state")
def test_query_answers_as_scipy_does(shape, k):
    random = np.random.default_rng(4)
    points, queries = random.normal(size=(40, 3)), random.normal(size=shape)
    ours, theirs = KDTree(points).query(queries, k), cKDTree(points).query(queries, k)
    assert np.shape(ours) == np.shape(theirs)
    np.testing.assert_allclose(ours[0], theirs[0])
    np.testing.assert_equal(ours[1], theirs[1])


@pytest.mark.usefixtures("either_state")
def test_any_kind_of_array_will_do():
    rows = [[250, 0], [3, 4], [0, 200]]
    frozen = np.array([2.0, 5.0])
    frozen.flags.writeable = False
    for matrix in (rows, np.uint8(rows), np.asfortranarray(rows), [Point(row) for row in rows]):
        tree = pickle.loads(pickle.dumps(KDTree(matrix)))
        for vector in ([2, 5], [[2, 5]], np.uint8([2, 5]), Point([2, 5]), frozen):
            assert tree.find_nearest(vector).tolist() == [3, 4]
            assert tree.query(vector)[1] == 1


def test_the_tree_keeps_its_own_points():
    points = np.eye(2)
    tree = KDTree(points)
    points[:] = 7
    tree.find_nearest([1, 0])[:] = 7
    assert tree.find_nearest([1, 0]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: KDTree([]), "empty"),
        (lambda: KDTree(np.zeros((4, 0))), "empty"),
        (lambda: KDTree([1, 2]), "one point a row"),
        (lambda: KDTree([[1, 2], [3]]), "equal rows"),
        (lambda: KDTree([["a"]]), "real numbers"),
        (lambda: KDTree([[1j]]), "complex"),
        (lambda: KDTree([[1, 2], [3, math.nan]]), r"found nan at \[1, 1\]"),
        (lambda: KDTree([[1e200]]), "beyond"),
        (lambda: KDTree([[1]], split="best"), "'widest' or 'cycle'"),
        (lambda: KDTree([[1, 2]]).query([1, math.inf]), "found inf"),
        (lambda: KDTree([[1, 2]]).query([[1, 2, 3]]), "2 features"),
        (lambda: KDTree([[1, 2]]).query([1, 2], k=0), "1 or more"),
        (lambda: KDTree([[1, 2]]).query([1, 2], k=1.5), "whole number"),
        (lambda: KDTree([[1, 2]]).find_nearest([1]), "2 features"),
        (lambda: KDTree([[1, 2]]).find_nearest([[1, 2], [3, 4]]), "one point"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(DataError, match=message):
        attempt()
