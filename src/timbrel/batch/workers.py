"""The processes that do a batch on this computer."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Protocol

from timbrel.batch.chunks import Outcome, do_chunk
from timbrel.batch.jobs import Job
from timbrel.processes import become_worker

Pending = Future[list[Outcome]]

# A forked worker has the model and the imports already, but only Linux forks safely.
_FORKS = sys.platform == "linux"
_PROCESSES: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")


class Workers(Protocol):
    """Somewhere to send chunks."""

    def count(self) -> int:
        """How many chunks can be worked on at once."""

    def submit(self, paths: list[str]) -> Pending: ...

    def result(self, pending: Pending) -> list[Outcome] | None:
        """Waits for a chunk. None means that a worker died before it was done."""

    def close(self) -> None:
        """Drops all work at once."""


class LocalWorkers:
    """Processes with a pipe each, so that one's death harms no other.

    In a ProcessPoolExecutor it would end them all, and can leave their shared pipe hanging.
    """

    def __init__(self, job: Job, count: int) -> None:
        self._job, self._count = job, count
        self._processes: dict[Connection, Any] = {}
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._without_job: set[Connection] = set()
        self._changing = threading.Lock()
        self._closed = False
        for _ in range(count):
            self._idle.put(self._start())
        self._messengers = ThreadPoolExecutor(count)

    def _start(self) -> Connection:
        ours, theirs = _PROCESSES.Pipe()
        # Starting would wait until a spawned process had read a large job, so that is sent later.
        arguments = self._job if _FORKS else None, theirs, os.getpid()
        if not _FORKS:
            self._without_job.add(ours)
        with theirs:
            process = _PROCESSES.Process(target=_serve, args=arguments, daemon=True)
            process.start()
        self._processes[ours] = process
        return ours

    def _exchange(self, paths: list[str]) -> list[Outcome]:
        pipe = self._idle.get()
        try:
            if pipe in self._without_job:
                self._without_job.remove(pipe)
                pipe.send(self._job)
            pipe.send(paths)
            return pipe.recv()
        except (EOFError, OSError):
            with self._changing:
                if not self._closed:
                    self._processes.pop(pipe).kill()
                    pipe.close()
                    pipe = self._start()
            return []
        finally:
            self._idle.put(pipe)

    def count(self) -> int:
        return self._count

    def submit(self, paths: list[str]) -> Pending:
        return self._messengers.submit(self._exchange, paths)

    def result(self, pending: Pending) -> list[Outcome] | None:
        return pending.result() or None

    def close(self) -> None:
        with self._changing:
            self._closed = True
        for process in self._processes.values():
            process.kill()
        self._messengers.shutdown(cancel_futures=True)
        for pipe, process in self._processes.items():
            pipe.close()
            process.join()


def _serve(job: Job | None, pipe: Connection, parent_pid: int) -> None:
    become_worker(parent_pid)
    with suppress(EOFError, OSError):
        job = job or pipe.recv()
        while True:
            pipe.send(do_chunk(job, pipe.recv()))
