"""Spreading training's measuring over the cores, and not doing again what was done last time."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from timbrel.processes import become_worker, usable_cores

Progress = Callable[[str, int, int], None]
Memory = dict[Hashable, Any]
Caught = list[Warning | str]

CHUNKS = 32
LARGEST_CHUNK = 200
# Fewer jobs than this are done sooner than other processes can start.
PARALLEL_FROM_JOBS = 30
# Each thread holds copies of its points.
MOST_THREADS = 4


def _run_chunk(work: Callable[..., Any], chunk: Sequence[tuple]) -> list[tuple[Any, Caught]]:
    done = []
    for job in chunk:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            done.append((work(*job), [warning.message for warning in caught]))
    return done


def _run(
    work: Callable[..., Any], jobs: list[tuple], *, heavy: bool
) -> Iterator[list[tuple[Any, Caught]]]:
    size = min(len(jobs) // CHUNKS + 1, LARGEST_CHUNK)
    chunks = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    if len(jobs) < (2 if heavy else PARALLEL_FROM_JOBS):
        return map(partial(_run_chunk, work), chunks)
    from joblib import Parallel, delayed

    pool = Parallel(
        n_jobs=-1,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=become_worker,
        initargs=(os.getpid(),),
    )
    with _ignoring_interrupts():
        return pool(delayed(_run_chunk)(work, chunk) for chunk in chunks)


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Processes that start meanwhile leave Ctrl-C to this one, and so print no traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class Workers:
    """For one training. `memory` is left holding that training's outcomes, for the next."""

    def __init__(self, progress: Progress | None, memory: Memory | None = None) -> None:
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self._memory = {} if memory is None else memory
        self._earlier = self._memory.copy()
        self._memory.clear()

    def remembered[Outcome](self, key: Hashable, make: Callable[[], Outcome]) -> Outcome:
        self._memory[key] = self._earlier[key] if key in self._earlier else make()
        return self._memory[key]

    def map[Outcome](
        self, stage: str, work: Callable[..., Outcome], jobs: Sequence[tuple]
    ) -> list[Outcome]:
        """`work(*job)` for each job, in order. Warnings from other processes are raised here."""
        self._memory.update((job, self._earlier[job]) for job in jobs if job in self._earlier)
        new = [job for job in dict.fromkeys(jobs) if job not in self._memory]
        self._memory.update(zip(new, self._outcomes(stage, work, new, heavy=False), strict=True))
        for job in jobs:
            for message in self._memory[job][1]:
                warnings.warn(message, stacklevel=2)
        return [self._memory[job][0] for job in jobs]

    def map_once[Outcome](
        self, stage: str, work: Callable[..., Outcome], jobs: list[tuple]
    ) -> list[Outcome]:
        """For a few heavy jobs, whose outcomes the caller keeps."""
        return [outcome for outcome, _ in self._outcomes(stage, work, jobs, heavy=True)]

    def _outcomes(
        self, stage: str, work: Callable[..., Any], jobs: list[tuple], *, heavy: bool
    ) -> list[tuple[Any, Caught]]:
        done: list[tuple[Any, Caught]] = []
        self.progress(stage, 0, len(jobs))
        for outcomes in _run(work, jobs, heavy=heavy):
            done += outcomes
            self.progress(stage, len(done), len(jobs))
        return done


def threads() -> ThreadPoolExecutor:
    """For work on large arrays, which NumPy does outside Python's lock."""
    return ThreadPoolExecutor(min(usable_cores(), MOST_THREADS))
