"""Loading numba only once the work asked for would pay for it."""

from collections.abc import Callable

from timbrel.classifiers.kdtree.descend import descend

# About what it takes to import numba and load the compiled search from its cache.
LOADING_SECONDS = 0.5

Search = Callable[..., tuple[int, float]]


class Compiler:
    """Keeps count of the time spent doing without the compiled search."""

    def __init__(self) -> None:
        self.search: Search | None = None
        """`descend`, compiled, once it is loaded."""
        self._spent_seconds = 0.0

    def charge(self, seconds: float) -> None:
        """Counts slow work, and loads the compiled search when that adds up to its price."""
        self._spent_seconds += seconds
        if self._spent_seconds >= LOADING_SECONDS:
            self.load()

    def load(self) -> Search:
        if self.search is None:
            self.search = _compile()
        return self.search


def _compile() -> Search:
    import numba
    from numba.core.types import Array, float64, int64, uint32

    # Declared read-only, so that one compilation serves memory-mapped arrays too.
    inputs = (uint32, 1), (float64, 1), (float64, 3), (int64, 1), (float64, 3), (int64, 2)
    signature = (
        *(Array(kind, rank, "C", readonly=True) for kind, rank in (*inputs, (float64, 2))),
        *(float64[:, ::1], int64[:, ::1], float64, float64),
    )
    try:
        return numba.njit(signature, nogil=True, cache=True)(descend)
    except (RuntimeError, OSError):  # There is nowhere to write the cache.
        return numba.njit(signature, nogil=True)(descend)


COMPILER = Compiler()
