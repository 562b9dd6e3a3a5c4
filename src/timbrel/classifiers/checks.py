"""Turning what users pass into arrays that the classifiers can trust."""

import numpy as np
from numpy.typing import ArrayLike

from timbrel.errors import DataError

# Beyond this, a sum of squared differences could overflow.
LARGEST_VALUE = 1e150
# One product is the cheapest look at an array, unless it is large enough to wake other threads.
SMALL_SIZE = 5000


def as_numbers(values: ArrayLike) -> np.ndarray:
    """A contiguous float64 array of any shape, with no NaN or infinity in it."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("they are complex")
        array = array.astype(np.float64, order="C", copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"Points must be real numbers, in dense, equal rows: {error}") from error
    if array.size <= SMALL_SIZE and np.vdot(array, array) < LARGEST_VALUE:
        return array
    if not (array.min() >= -LARGEST_VALUE and array.max() <= LARGEST_VALUE):
        place = np.argwhere(~(np.abs(array) <= LARGEST_VALUE))[0]
        raise DataError(
            f"Points cannot hold NaN, infinity or values beyond {LARGEST_VALUE:g}: "
            f"found {array[tuple(place)]} at {place.tolist()}."
        )
    return array


def as_matrix(values: ArrayLike, width: int | None = None) -> np.ndarray:
    """At least one point, one a row."""
    matrix = as_numbers(values)
    if matrix.size == 0:
        raise DataError(f"The matrix of points is empty: its shape is {matrix.shape}.")
    if matrix.ndim != 2:
        raise DataError(f"Expected a 2-D matrix with one point a row, not shape {matrix.shape}.")
    if width is not None:
        check_width(matrix, width)
    return matrix


def check_width(vectors: np.ndarray, width: int) -> None:
    if vectors.shape[-1:] != (width,):
        raise DataError(f"Expected {width} features a point, but the shape is {vectors.shape}.")


def check_k(k: int) -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise DataError(f"k must be a whole number, 1 or more, not {k!r}.")


def as_labels(labels: ArrayLike, count: int) -> np.ndarray:
    """A flat array of `count` labels, each still what it was."""
    if isinstance(labels, list | tuple) and not (
        all(isinstance(label, str) for label in labels)
        or all(isinstance(label, int | float | np.number | np.bool_ | list) for label in labels)
    ):
        # NumPy would spread a tuple over a row, and turn the 1 of [1, "a"] into "1".
        array = np.fromiter(labels, dtype=object)
    else:
        array = np.asarray(labels)
    if array.shape not in ((count,), (count, 1)):
        raise DataError(f"Expected {count} labels, one a point, not shape {array.shape}.")
    if (array != array).any():
        raise DataError("A label is NaN.")
    return array.ravel()
