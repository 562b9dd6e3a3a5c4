"""A sound as a point in space."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from timbrel.errors import DataError


class Point:
    """An immutable point with any number of axes, which may have names.

    `len(point)` counts the axes; `point.length()` is the distance from the origin.
    """

    __slots__ = ("_values", "axes")

    def __init__(self, values: ArrayLike, axes: Sequence[str] | None = None) -> None:
        self._values = np.array(values, dtype=np.float64)
        self._values.flags.writeable = False
        self.axes = None if axes is None else tuple(axes)
        if self._values.ndim != 1:
            raise DataError(f"A point is a flat list of numbers, not shape {self._values.shape}.")
        if self.axes is not None and not len(self.axes) == len(set(self.axes)) == len(self):
            raise DataError(f"A point with {len(self)} values needs {len(self)} different names.")

    @classmethod
    def zeros(cls, axes: int | Sequence[str]) -> Self:
        """The origin, given a number of axes or their names."""
        if isinstance(axes, int | np.integer):
            return cls(np.zeros(axes))
        return cls(np.zeros(len(axes)), axes)

    def length(self) -> float:
        """The Euclidean distance from the origin."""
        return float(np.linalg.norm(self._values))

    def distance(self, other: Point) -> float:
        """The Euclidean distance to another point on the same axes."""
        return (self - other).length()

    def as_dict(self) -> dict[str, float]:
        """The values by axis name. Unnamed axes are numbered."""
        return dict(zip(self.axes or map(str, range(len(self))), self, strict=True))

    def _shared_axes(self, other: Point) -> tuple[str, ...] | None:
        if len(self) != len(other):
            raise DataError(f"One point has {len(self)} axes and the other {len(other)}.")
        if self.axes and other.axes and self.axes != other.axes:
            raise DataError("The two points' axes have different names.")
        return self.axes or other.axes

    def __add__(self, other: Point) -> Point:
        if not isinstance(other, Point):
            return NotImplemented
        axes = self._shared_axes(other)
        return Point(self._values + other._values, axes)

    def __radd__(self, other: int) -> Point:
        # sum() starts from 0, and a centroid is sum(points) / len(points).
        return self if other == 0 else NotImplemented

    def __sub__(self, other: Point) -> Point:
        return self + other * -1 if isinstance(other, Point) else NotImplemented

    def __mul__(self, factor: float) -> Point:
        return Point(self._values * float(factor), self.axes)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Point:
        if divisor == 0:
            raise ZeroDivisionError("A point cannot be divided by zero.")
        return Point(self._values / float(divisor), self.axes)

    def __getitem__(self, axis: int | str) -> float:
        if isinstance(axis, str):
            if not self.axes or axis not in self.axes:
                raise KeyError(axis)
            axis = self.axes.index(axis)
        return float(self._values[axis])

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[float]:
        return iter(self._values.tolist())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._values, dtype=dtype, copy=copy)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Point) and self.axes == other.axes and list(self) == list(other)

    def __hash__(self) -> int:
        return hash((self.axes, tuple(self)))

    def __repr__(self) -> str:
        names = [f"{name}=" for name in self.axes] if self.axes else [""] * len(self)
        shown = [f"{name}{value:.4g}" for name, value in zip(names[:6], self, strict=False)]
        more = [f"... {len(self)} axes"] if len(self) > len(shown) else []
        return f"Point({', '.join(shown + more)})"
