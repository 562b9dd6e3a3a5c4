"""Spreading training's measuring over the cores, when there is enough of it."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

Progress = Callable[[str, int, int], None]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CHUNKS = 48
LARGEST_CHUNK = 200


def _run_chunk(
    work: Callable[[Any], Outcome], chunk: Sequence[Any]
) -> tuple[list[Outcome], list[Warning | str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return [work(item) for item in chunk], [warning.message for warning in caught]


def spread(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    stage: str,
    progress: Progress,
    *,
    parallel: bool,
) -> list[Outcome]:
    """`work` for each item, in order. Warnings from other processes are raised here."""
    size = min(len(items) // CHUNKS + 1, LARGEST_CHUNK)
    chunks = [items[start : start + size] for start in range(0, len(items), size)]
    finished: Any = map(partial(_run_chunk, work), chunks)
    if parallel:
        from joblib import Parallel, delayed

        pool = Parallel(n_jobs=-1, return_as="generator", batch_size=1, max_nbytes=None)
        finished = pool(delayed(_run_chunk)(work, chunk) for chunk in chunks)
    outcomes: list[Outcome] = []
    progress(stage, 0, len(items))
    for done, caught in finished:
        outcomes += done
        for message in caught:
            warnings.warn(message, stacklevel=2)
        progress(stage, len(outcomes), len(items))
    return outcomes
