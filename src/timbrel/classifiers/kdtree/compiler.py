"""Loading numba only once the work asked for would pay for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from timbrel.classifiers.kdtree.build import STEPS, fill
from timbrel.classifiers.kdtree.descend import descend

# About what it takes to import numba and load the compiled loops from its cache.
LOADING_SECONDS = 0.5


class Loops(NamedTuple):
    fill: Callable[..., None]
    descend: Callable[..., tuple[int, float]]


class Compiler:
    """Keeps count of the time spent doing without the compiled loops."""

    def __init__(self) -> None:
        self.loops: Loops | None = None
        """Compiled, once they are loaded."""
        self._spent_seconds = 0.0

    def charge(self, seconds: float) -> None:
        """Counts slow work, and loads the compiled loops when that adds up to their price."""
        self._spent_seconds += seconds
        if self._spent_seconds >= LOADING_SECONDS:
            self.load()

    def load(self) -> Loops:
        if self.loops is None:
            self.loops = _compile()
        return self.loops


def _compile() -> Loops:
    import numba
    from numba.core.types import Array, boolean, float64, int64, uint32
    from numba.extending import register_jitable

    def compiled(loop: Callable, *signature: Any) -> Any:
        try:
            return numba.njit(signature, nogil=True, cache=True)(loop)
        except RuntimeError, OSError:  # There is nowhere to write the cache.
            return numba.njit(signature, nogil=True)(loop)

    for step in STEPS:
        register_jitable(_nrt=False)(step)  # They make no arrays, so need not count references.
    parts = (uint32, 1), (float64, 2), (float64, 3), (int64, 1), (float64, 3), (int64, 2)
    layout = [Array(kind, rank, "C") for kind, rank in parts]
    # Declared read-only, so that one compilation serves memory-mapped arrays too.
    points = Array(float64, 2, "C", readonly=True)
    searched = [Array(kind, rank, "C", readonly=True) for kind, rank in parts]
    return Loops(
        compiled(fill, *layout, points, boolean),
        compiled(descend, *searched, points, float64[:, ::1], int64[:, ::1], float64, float64),
    )


COMPILER = Compiler()
