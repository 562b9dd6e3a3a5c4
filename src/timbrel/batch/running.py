"""Doing a job to many files at once, with the results in the order of the files."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from timbrel.batch.chunks import Outcome, attempt, do_chunk, into_chunks
from timbrel.batch.jobs import FindSounds, Job
from timbrel.batch.parts import parts_of
from timbrel.batch.stretches import MOST_WORKERS, STRETCH_SECONDS
from timbrel.errors import TimbrelWarning
from timbrel.outputs.records import error_record
from timbrel.processes import usable_cores

if TYPE_CHECKING:
    from timbrel.batch.workers import Workers

QUEUED_PER_WORKER = 3  # Enough that no worker waits while results are being written.
HELD_PER_WORKER = 16  # Chunks that may finish ahead of a slow file. This bounds the memory.


def run_batch(
    job: Job, paths: Sequence[str], *, jobs: int | None = None, cluster: str | None = None
) -> Generator[Outcome]:
    """Each file's outcome, as soon as it and all before it are done.

    A lone file is read in this process, and its records come while it is being read.
    """
    cores = jobs or usable_cores()
    is_shared = len(paths) == 1 and (cluster or cores > 1)
    if is_shared and isinstance(job, FindSounds) and parts_of(paths[0], STRETCH_SECONDS)[2:]:
        with closing(_start(job.finding, min(cores, MOST_WORKERS), cluster)) as workers:
            yield Outcome(paths[0], attempt(partial(job, workers=workers), paths[0]))
        return
    if len(paths) <= 1 and not cluster:
        yield from (Outcome(path, attempt(job, path)) for path in paths)
        return
    work = partial(do_chunk, job, base=os.getcwd() if cluster else "")  # noqa: PTH109
    with closing(_start(work, min(cores, len(paths)), cluster)) as workers:
        for outcome in _in_order(workers, paths):
            for message in outcome.warnings:
                warnings.warn(message, TimbrelWarning, stacklevel=2)
            yield outcome


def _start(work: Callable, cores: int, cluster: str | None) -> Workers:
    from timbrel.batch.cluster import ClusterWorkers
    from timbrel.batch.workers import LocalWorkers

    return ClusterWorkers(work, cluster) if cluster else LocalWorkers(work, cores)


def _in_order(workers: Workers, paths: Sequence[str]) -> Iterator[Outcome]:
    from concurrent.futures import FIRST_COMPLETED, Future, wait

    chunks = into_chunks(paths, workers.count())
    window: deque[tuple[list[str], Future]] = deque()
    while True:
        busy = [pending for _, pending in window if not pending.done()]
        while (
            len(busy) < QUEUED_PER_WORKER * workers.count()
            and len(window) < HELD_PER_WORKER * workers.count()
            and (chunk := next(chunks, None))
        ):
            busy.append(workers.submit(chunk))
            window.append((chunk, busy[-1]))
        if not window:
            return
        if not window[0][1].done():
            wait(busy, return_when=FIRST_COMPLETED)
        elif (outcomes := workers.result(window[0][1])) is not None:
            window.popleft()
            yield from outcomes
        else:
            # A worker can be killed from outside, so only a file that kills when alone is blamed.
            settled = [(chunk, workers.result(pending)) for chunk, pending in window]
            window.clear()
            for chunk, outcomes in settled:
                yield from outcomes or (_alone(workers, path) for path in chunk)


def _alone(workers: Workers, path: str) -> Outcome:
    if outcomes := workers.result(workers.submit([path])):
        return outcomes[0]
    message = f"Cannot read {path}: the process reading it crashed or ran out of memory."
    return Outcome(path, [error_record(path, message)])
