"""What a fresh process loads, and when."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

PRELUDE = """
import sys
import numpy as np
from timbrel.classifiers import *
random = np.random.default_rng(0)
"""


def libraries_loaded_by(program, **options):
    command = [sys.executable, "-W", "error", "-c", f"{PRELUDE}{program}\nprint(*sys.modules)"]
    modules = subprocess.check_output(command, text=True, **options).split()
    return {"numba", "scipy", "sklearn", "soundfile", "sounddevice", "librosa", "av"} & {*modules}


def test_small_jobs_and_endless_single_queries_load_nothing_heavy():
    assert not libraries_loaded_by("""
for width in (2, 100):
    points = random.normal(size=(3000, width))
    for make in (NearestCentroid, NearestNeighbors, LeastSquares):
        make().fit(points, points[:, 0] > 0).predict(points)
tree = KDTree(points[:, :3])
tree.find_nearest([0, 0, 0])
for _ in range(25_000):
    tree.query([0, 0, 0])
""")


@pytest.mark.parametrize(
    "program",
    [
        "tree = KDTree(random.normal(size=(9000, 3)))\nfor p in tree.data: tree.find_nearest(-p)",
        "tree = KDTree(random.normal(size=(20_000, 200)))\n"
        "assert (tree.find_nearest(np.ones(200)) == tree.data[tree.query(np.ones(200))[1]]).all()",
    ],
    ids=["many descents", "one long descent"],
)
def test_slow_descents_load_the_compiler(program):
    assert "numba" in libraries_loaded_by(program)


def test_a_big_job_compiles_even_with_nowhere_to_cache(tmp_path):
    # Files in place of the cache folders stop root too, which permissions would not.
    package = tmp_path / "timbrel"
    shutil.copytree(ROOT / "src/timbrel", package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "classifiers/kdtree/__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    program = f"""
assert sys.modules["timbrel"].__file__.startswith({str(package)!r})
points = random.normal(size=(20_000, 2))
assert (KDTree(points).query(points)[1] == np.arange(20_000)).all()
"""
    assert "numba" in libraries_loaded_by(program, cwd=tmp_path, env=os.environ | homes)
    assert not list(tmp_path.rglob("*.nbi"))
