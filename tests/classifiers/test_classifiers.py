import enum
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model, neighbors
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from timbrel.classifiers import LeastSquares, NearestCentroid, NearestNeighbors
from timbrel.errors import DataError

X = [[-1, -1], [-2, -1], [-3, -2], [1, 1], [2, 1], [3, 2]]
Y = [1, 1, 1, 2, 2, 2]
Colour = enum.Enum("Colour", "RED GREEN")
each_classifier = pytest.mark.parametrize("make", [NearestCentroid, NearestNeighbors, LeastSquares])


@st.composite
def problems(draw):
    """Overlapping classes of unequal sizes, and points to classify."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    classes, width = draw(st.integers(2, 6)), draw(st.integers(1, 10))
    labels = np.append(np.arange(classes), random.integers(0, classes, draw(st.integers(20, 200))))
    points = random.normal(size=(classes, width))[labels] + random.normal(size=(len(labels), width))
    return points + 3, labels * 10 - 7, random.normal(3, 2, size=(50, width))


def test_the_worked_example():
    model = NearestCentroid().fit(X, Y)
    assert model.predict([[-0.8, -1]]).tolist() == [1]
    np.testing.assert_allclose(model.centroids_, [[-2, -4 / 3], [2, 4 / 3]])


def test_a_median_centroid_ignores_an_outlier():
    points, labels = [[0], [1], [100], [10]], ["a", "a", "a", "b"]
    median = NearestCentroid("median").fit(points, labels)
    assert median.centroids_.tolist() == [[1], [10]]
    assert median.predict([[2]]) == "a"
    assert NearestCentroid().fit(points, labels).predict([[2]]) == "b"


@given(problems())
def test_centroids_agree_with_scikit_learn(problem):
    points, labels, new = problem
    ours, theirs = (c().fit(points, labels) for c in (NearestCentroid, neighbors.NearestCentroid))
    np.testing.assert_allclose(ours.centroids_, theirs.centroids_)
    np.testing.assert_equal(ours.predict(new), theirs.predict(new))


@given(problems(), st.integers(1, 9))
def test_neighbours_agree_with_scikit_learn(problem, k):
    points, labels, new = problem
    ours = NearestNeighbors(k).fit(points, labels)
    theirs = neighbors.KNeighborsClassifier(k).fit(points, labels)
    np.testing.assert_equal(ours.predict(new), theirs.predict(new))
    np.testing.assert_allclose(ours.predict_proba(new), theirs.predict_proba(new))


@given(problems(), st.booleans())
def test_least_squares_agrees_with_scikit_learn(problem, intercept):
    points, labels, new = problem
    ours = LeastSquares(intercept).fit(points, labels)
    regression = linear_model.LinearRegression(fit_intercept=intercept)
    fitted = regression.fit(points, labels[:, None] == ours.classes_).predict(new)
    if len(ours.classes_) == 2:
        fitted = fitted[:, 1] - 0.5
    np.testing.assert_allclose(ours.decision_function(new), fitted, atol=1e-8)
    winners = fitted.argmax(axis=1) if fitted.ndim == 2 else (fitted > 0).astype(int)
    np.testing.assert_equal(ours.predict(new), ours.classes_[winners])


@given(problems())
def test_repeated_and_constant_columns_do_not_change_least_squares(problem):
    points, labels, new = problem

    def singular(matrix):
        return np.column_stack([matrix, matrix, np.full(len(matrix), 1e6 + 0.1)])

    np.testing.assert_allclose(
        LeastSquares().fit(singular(points), labels).decision_function(singular(new)),
        LeastSquares().fit(points, labels).decision_function(new),
        atol=1e-6,
    )


@pytest.mark.parametrize(
    "model", [NearestCentroid(), NearestNeighbors(4), LeastSquares(), LeastSquares(False)], ids=repr
)
@given(problems(), st.sampled_from([1, -1, 1e9]))
def test_probabilities_sum_to_one_and_favour_the_prediction(model, problem, scale):
    points, labels, new = problem
    chances = model.fit(points, labels).predict_proba(new * scale)
    assert chances.min() >= 0
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_equal(model.classes_[chances.argmax(axis=1)], model.predict(new * scale))


@each_classifier
@pytest.mark.parametrize(
    ("a", "b"),
    [("kick", "clap"), (True, False), (0.5, -2.5), (1, "1"), (None, "a"), ((1, 2), (3, 4)), Colour],
)
def test_any_labels_come_back_as_they_were(make, a, b):
    labels = [a] * 3 + [b] * 3
    model = make().fit(X, labels)
    assert model.predict(X).tolist() == labels
    assert model.score(X, labels) == 1
    assert model.score(X, [a] * 6) == 0.5


@each_classifier
def test_the_smallest_training_sets(make):
    assert make().fit([[1, 2]], ["only"]).predict_proba([[5, 5]]).tolist() == [[1]]
    assert make().fit([[0], [1]], ["a", "b"]).predict([[0.1], [0.9]]).tolist() == ["a", "b"]
    assert np.isfinite(make().fit([[1], [1]], ["a", "b"]).predict_proba([[1]])).all()


@each_classifier
def test_points_far_from_zero(make):
    points = np.add(X, 1e12)
    assert make().fit(points, Y).predict(points).tolist() == Y


def test_k_above_the_number_of_points_lets_all_vote():
    model = NearestNeighbors(50).fit(X[:4], Y[:4])
    assert model.predict_proba([[1, 1]]).tolist() == [[0.75, 0.25]]


@each_classifier
def test_inside_scikit_learn(make):
    points, labels = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), make())
    assert is_classifier(pipeline)
    assert cross_val_score(pipeline, points, labels).mean() > 0.75
    assert cross_val_score(pipeline, points, labels == 0, scoring="roc_auc").mean() > 0.95
    fitted = pickle.loads(pickle.dumps(pipeline.fit(points, labels)))
    assert fitted.score(points, labels) > 0.8
    assert not hasattr(clone(fitted[-1]), "classes_")


def test_a_grid_search_sets_options():
    search = GridSearchCV(NearestNeighbors(), {"k": [119, 5]}).fit(*load_iris(return_X_y=True))
    assert repr(search.best_estimator_) == "NearestNeighbors(k=5)"


@each_classifier
@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda model: model.predict(X), "not fitted"),
        (lambda model: model.fit([], []), "empty"),
        (lambda model: model.fit(X, Y[1:]), "6 labels"),
        (lambda model: model.fit(X, [np.nan, *Y[1:]]), "label is NaN"),
        (lambda model: model.fit(X, Y).predict([[1, np.nan]]), "NaN"),
        (lambda model: model.fit(X, Y).predict([[1, 2, 3]]), "2 features"),
        (lambda model: model.fit(X, Y).predict([1, 2]), "one point a row"),
        (lambda model: model.set_params(depth=3), "no option 'depth'"),
    ],
)
def test_bad_input_is_named(make, attempt, message):
    with pytest.raises(DataError, match=message):
        attempt(make())


@pytest.mark.parametrize("model", [NearestCentroid("mode"), NearestNeighbors(0)], ids=repr)
def test_bad_options_are_refused_when_fitting(model):
    with pytest.raises(DataError, match="must be"):
        model.fit(X, Y)


def test_each_classs_squared_distance():
    rng = np.random.default_rng(0)
    points, labels, queries = rng.normal(size=(60, 4)), np.arange(60) % 3, rng.normal(size=(9, 4))
    centroid = NearestCentroid().fit(points, labels)
    expected = np.square(queries[:, None] - centroid.centroids_).sum(axis=2)
    assert centroid.squared_distances(queries) == pytest.approx(expected)
    to_all = np.square(queries[:, None] - points).sum(axis=2)
    expected = np.stack([np.sort(to_all[:, labels == c])[:, :3].mean(axis=1) for c in range(3)], 1)
    assert NearestNeighbors(60).fit(points, labels).squared_distances(queries) == pytest.approx(
        expected
    )
