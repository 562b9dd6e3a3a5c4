"""Keeping matrix products on one thread. Ours are small: more threads would only spin."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController


@cache
def _libraries() -> list[LibController]:
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [library for library in libraries if library.get_num_threads() > 1]


@contextmanager
def one_thread() -> Iterator[None]:
    # threadpoolctl's own `limit` costs as much as analysing a microphone's block.
    counts = [(library, library.get_num_threads()) for library in _libraries()]
    for library, _ in counts:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in counts:
            library.set_num_threads(count)
