"""The processes that share some work on this computer."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Protocol

from timbrel.processes import become_worker

# A forked worker has the model and the imports already, but only Linux forks safely.
_FORKS = sys.platform == "linux"
_PROCESSES: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")


class Workers[Task, Done](Protocol):
    """Somewhere to send tasks, all for one function."""

    def count(self) -> int:
        """How many tasks can be worked on at once."""

    def submit(self, task: Task) -> Future: ...

    def result(self, pending: Future) -> Done | None:
        """Waits for a task. None means that a worker died before it was done."""

    def close(self) -> None:
        """Drops all work at once."""


class LocalWorkers[Task, Done]:
    """Processes with a pipe each, so that one's death harms no other.

    In a ProcessPoolExecutor it would end them all, and can leave their shared pipe hanging.
    """

    def __init__(self, work: Callable[[Task], Done], count: int) -> None:
        self._work, self._count = work, count
        self._processes: dict[Connection, Any] = {}
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._without_work: set[Connection] = set()
        self._changing = threading.Lock()
        self._closed = False
        for _ in range(count):
            self._idle.put(self._start())
        self._messengers = ThreadPoolExecutor(count)

    def _start(self) -> Connection:
        ours, theirs = _PROCESSES.Pipe()
        # Starting would wait until a spawned process had read a large model, so that is sent later.
        arguments = self._work if _FORKS else None, theirs, os.getpid()
        if not _FORKS:
            self._without_work.add(ours)
        with theirs:
            process = _PROCESSES.Process(target=_serve, args=arguments, daemon=True)
            process.start()
        self._processes[ours] = process
        return ours

    def _exchange(self, task: Task) -> Done | None:
        pipe = self._idle.get()
        try:
            if pipe in self._without_work:
                self._without_work.remove(pipe)
                pipe.send(self._work)
            pipe.send(task)
            return pipe.recv()
        except EOFError, OSError:
            with self._changing:
                if not self._closed:
                    self._processes.pop(pipe).kill()
                    pipe.close()
                    pipe = self._start()
            return None
        finally:
            self._idle.put(pipe)

    def count(self) -> int:
        return self._count

    def submit(self, task: Task) -> Future:
        return self._messengers.submit(self._exchange, task)

    def result(self, pending: Future) -> Done | None:
        return pending.result()

    def close(self) -> None:
        with self._changing:
            self._closed = True
        for process in self._processes.values():
            process.kill()
        self._messengers.shutdown(cancel_futures=True)
        for pipe, process in self._processes.items():
            pipe.close()
            process.join()


def _serve(work: Callable | None, pipe: Connection, parent_pid: int) -> None:
    become_worker(parent_pid)
    with suppress(EOFError, OSError):
        work = work or pipe.recv()
        while True:
            pipe.send(work(pipe.recv()))
