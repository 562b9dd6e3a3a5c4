"""The processes that do a batch on this computer."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Protocol

from timbrel.batch.chunks import Outcome, do_chunk
from timbrel.batch.jobs import Job

Pending = Future[list[Outcome]]

# A forked worker has the model and the imports already, but only Linux forks safely.
_PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class Workers(Protocol):
    """Somewhere to send chunks."""

    def count(self) -> int:
        """How many chunks can be worked on at once."""

    def submit(self, paths: list[str]) -> Pending: ...

    def result(self, pending: Pending) -> list[Outcome] | None:
        """Waits for a chunk. None means that a worker died before it was done."""

    def close(self) -> None:
        """Drops all work at once."""


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class LocalWorkers:
    """Processes with a pipe each, so that one's death harms no other.

    In a ProcessPoolExecutor it would end them all, and can leave their shared pipe hanging.
    """

    def __init__(self, job: Job, count: int) -> None:
        self._job, self._count = job, count
        self._processes: dict[Connection, Any] = {}
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._changing = threading.Lock()
        self._closed = False
        for _ in range(count):
            self._idle.put(self._start())
        self._messengers = ThreadPoolExecutor(count)

    def _start(self) -> Connection:
        ours, theirs = _PROCESSES.Pipe()
        with theirs:
            process = _PROCESSES.Process(target=_serve, args=(self._job, theirs), daemon=True)
            process.start()
        self._processes[ours] = process
        return ours

    def _exchange(self, paths: list[str]) -> list[Outcome]:
        pipe = self._idle.get()
        try:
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


def _serve(job: Job, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(do_chunk(job, pipe.recv()))


def _exit_with_parent() -> None:
    _PROCESSES.parent_process().join()
    os._exit(1)
