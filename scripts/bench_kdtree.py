"""Times the KD-tree against SciPy's cKDTree, pykdtree and brute force, on one thread each.

Times are CPU time, the best of several turns. Bulk answers are checked against SciPy's.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from os import environ

import numpy as np
from benchkit import print_table, run
from pykdtree.kdtree import KDTree as PyKDTree
from scipy.spatial import cKDTree
from threadpoolctl import threadpool_limits

from timbrel.classifiers import KDTree

TREES = (KDTree, cKDTree, PyKDTree)
COLUMNS = ("Points", "Timbrel", "SciPy", "pykdtree")
QUERIES = 20_000
# The other trees need milliseconds for each query in 64 dimensions.
WIDE_QUERIES = 1000
SINGLE_CALLS = 2000
BRUTE_BLOCK = 100


def gaussian(random: np.random.Generator, count: int, width: int) -> np.ndarray:
    return random.normal(size=(count, width))


def clustered(random: np.random.Generator, count: int, width: int) -> np.ndarray:
    """50 tight clusters."""
    return random.choice(gaussian(random, 50, width), count) + gaussian(random, count, width) / 50


def duplicated(random: np.random.Generator, count: int, width: int) -> np.ndarray:
    """100 different points, each repeated."""
    return random.choice(gaussian(random, 100, width), count)


CASES = (
    (gaussian, 5000, 2, 1),
    (gaussian, 100_000, 3, 1),
    (gaussian, 20_000, 8, 1),
    (gaussian, 100_000, 3, 5),
    (clustered, 100_000, 3, 1),
    (duplicated, 100_000, 3, 1),
    (gaussian, 1_000_000, 3, 1),
)


def best_ms(jobs: list[Callable], turns: int) -> np.ndarray:
    """The jobs take turns, so that a slow spell of the machine falls on all of them."""
    times = np.empty((turns, len(jobs)))
    for turn, number in np.ndindex(times.shape):
        start = time.process_time()
        jobs[number]()
        times[turn, number] = time.process_time() - start
    return times.min(axis=0) * 1000


def against_ours(times: np.ndarray) -> list[str]:
    return [f"{times[0]:.2f}", *(f"{other:.2f} ({other / times[0]:.1f}x)" for other in times[1:])]


def bulk(random: np.random.Generator, shrink: int, turns: int) -> None:
    builds, searches = [], []
    for make, count, width, k in CASES:
        count //= shrink
        points, queries = np.split(make(random, count + QUERIES // shrink, width), [count])
        trees = [tree(points) for tree in TREES]
        np.testing.assert_allclose(*(tree.query(queries, k=k)[0] for tree in trees[:2]))
        name = f"{count:,} x {width} {make.__name__}"
        times = best_ms([partial(tree.query, queries, k=k) for tree in trees], turns)
        searches.append([f"{name}, k = {k}", *against_ours(times)])
        if k == 1:
            times = best_ms([partial(tree, points) for tree in TREES], turns)
            builds.append([name, *against_ours(times)])
    print_table(f"{QUERIES // shrink:,} queries, ms", COLUMNS, searches)
    print_table("Building, ms", COLUMNS, builds)


def split_rules(random: np.random.Generator, shrink: int, turns: int) -> None:
    count, rows = 20_000 // shrink, []
    for name, scales in ("equal axes", 1), ("each axis half the last", 0.5 ** np.arange(8)):
        points, queries = np.split(gaussian(random, count + QUERIES // shrink, 8) * scales, [count])
        trees = KDTree(points, split="widest"), KDTree(points, split="cycle")
        times = best_ms([partial(tree.query, queries) for tree in trees], turns)
        rows.append([f"{count:,} x 8 gaussian, {name}", *against_ours(times)])
    title = f"{QUERIES // shrink:,} queries with each `split` rule, ms"
    print_table(title, ["Points", "widest", "cycle"], rows)


def brute_force(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The usual matrix product, which is fast but can round two close distances out of order."""
    half_squares = (points**2).sum(axis=1) / 2
    blocks = np.array_split(queries, len(queries) // BRUTE_BLOCK + 1)
    return np.concatenate([(half_squares - block @ points.T).argmin(axis=1) for block in blocks])


def wide(random: np.random.Generator, shrink: int, turns: int) -> None:
    points = gaussian(random, 20_000 // shrink, 64)
    queries = gaussian(random, WIDE_QUERIES // shrink, 64)
    trees = [tree(points) for tree in TREES]
    np.testing.assert_allclose(*(tree.query(queries)[0] for tree in trees[:2]))
    jobs = [partial(tree.query, queries) for tree in trees]
    times = best_ms([*jobs, partial(brute_force, points, queries)], turns)
    row = [f"{len(points):,} x 64 gaussian", *against_ours(times)]
    print_table(
        f"{len(queries):,} queries in many dimensions, ms", [*COLUMNS, "Brute force"], [row]
    )


def single(random: np.random.Generator, shrink: int, turns: int) -> None:
    rows = []
    for _, count, width, _ in CASES[:3]:
        points = gaussian(random, count // shrink, width)
        queries = list(gaussian(random, SINGLE_CALLS // shrink, width)[:, None])
        calls = KDTree(points).find_nearest, cKDTree(points).query, PyKDTree(points).query
        times = best_ms([partial(call_each, call, queries) for call in calls], turns)
        microseconds = times * 1000 / len(queries)
        rows.append([f"{len(points):,} x {width} gaussian", *against_ours(microseconds)])
    print_table("One call of `find_nearest`, or of the others' `query`, µs", COLUMNS, rows)


def call_each(call: Callable, queries: list[np.ndarray]) -> None:
    for query in queries:
        call(query)


def start_up() -> None:
    """What the tables above leave out: loading the compiled search, once in each process."""
    program = (
        "import time; from timbrel.classifiers import KDTree; start = time.process_time(); "
        "KDTree.warm_up(); print(f'{time.process_time() - start:.2f}', end='')"
    )
    with tempfile.TemporaryDirectory() as cache:
        environment = environ | {"NUMBA_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": "1"}
        seconds = [run(sys.executable, "-c", program, env=environment) for _ in range(2)]
    print_table("Loading the compiled search, s", ["Compiling", "From the cache"], [seconds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke test on small inputs")
    shrink, turns = (20, 1) if parser.parse_args().quick else (1, 5)
    print("In brackets: the time as a multiple of Timbrel's, with its default options.")
    KDTree.warm_up()
    with threadpool_limits(1):
        for benchmark in (bulk, wide, single, split_rules):
            benchmark(np.random.default_rng(0), shrink, turns)
    start_up()


if __name__ == "__main__":
    main()
