import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from timbrel import Point
from timbrel.errors import DataError

AXES = ("bass", "treble", "attack")
triples = st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3)


@pytest.mark.parametrize(
    ("a", "b", "distance"),
    [
        ([1, 2, 2], [0, 0, 0], 3),
        ([1, 1, 1], [3, 4, 7], 7),
        ([-1, -4, 3], [0, 0, -5], 9),
        ([0.5, 0.5, 0.5], [0.5, 0.5, 0.5], 0),
        ([0, 0, 0], [1, 1, 1], math.sqrt(3)),
    ],
)
def test_distances_worked_on_paper(a, b, distance):
    assert Point(a).distance(Point(b)) == pytest.approx(distance)


@given(triples, triples, triples)
def test_distance_is_euclidean(a, b, c):
    p, q, r = Point(a), Point(b), Point(c)
    assert p.distance(q) == q.distance(p) == pytest.approx(math.dist(a, b))
    assert p.distance(r) <= p.distance(q) + q.distance(r) + 1e-6
    assert p.length() == p.distance(Point.zeros(3))


@given(st.lists(triples, min_size=1, max_size=8))
def test_a_centroid_is_the_sum_over_the_count(rows):
    centroid = sum(Point(row, AXES) for row in rows) / len(rows)
    assert centroid.axes == AXES
    np.testing.assert_allclose(centroid, np.mean(rows, axis=0), atol=1e-6)


def test_axes_by_name_and_by_number():
    point = Point([0.1, 0.2, 0.7], AXES)
    assert (point["treble"], point[2], len(point)) == (0.2, 0.7, 3)
    assert point.as_dict() == {"bass": 0.1, "treble": 0.2, "attack": 0.7}
    assert Point.zeros(AXES) + point == point == pickle.loads(pickle.dumps(point))
    with pytest.raises(KeyError):
        point["pitch"]


def test_a_point_does_not_change():
    values = np.array([1.0, 2.0])
    point = Point(values)
    values[0] = 9
    np.array(point)[1] = 9
    assert point in {Point([1, 2])}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Point([1, 2]).distance(Point([1, 2, 3])), "2 axes and the other 3"),
        (lambda: Point([1], ["a"]) + Point([1], ["b"]), "different names"),
        (lambda: Point([1, 2], ["a", "a"]), "2 different names"),
        (lambda: Point([[1, 2]]), "flat list"),
    ],
)
def test_points_that_do_not_fit_are_refused(attempt, message):
    with pytest.raises(DataError, match=message):
        attempt()
