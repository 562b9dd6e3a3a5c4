"""Sharing some work on a Dask cluster."""

import logging
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from operator import call

from timbrel.errors import TimbrelError, TimbrelWarning, import_extra

CONNECT_TIMEOUT_S = 10


class ClusterWorkers[Task, Done]:
    """The workers of a Dask scheduler, which see the files under the same paths."""

    def __init__(self, work: Callable[[Task], Done], address: str) -> None:
        self._dask = import_extra("distributed", "cluster")
        # Dask logs a lost connection with tracebacks, and asyncio each slow attempt that Dask then
        # repeats. Here a failure becomes one error.
        for name in ("distributed", "distributed.client", "asyncio"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address = address
        # A stretch of audio is more than Dask expects a task to hold.
        warnings.filterwarnings("ignore", "Sending large graph", UserWarning)
        try:
            self._client = self._dask.Client(
                address, timeout=CONNECT_TIMEOUT_S, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise TimbrelError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._count = len(self._client.nthreads())
        if not self._count:
            warnings.warn(f"Waiting for a worker to join {address}.", TimbrelWarning, stacklevel=2)
        # As a task's result the model is sent once, and is made again if its worker dies.
        self._work = self._client.submit(_same, work, pure=False)
        self._executor = self._client.get_executor(pure=False)

    def count(self) -> int:
        # Twice the workers hides the network's delay, and lets a cluster that scales see demand.
        return 2 * max(self._count, 1)

    def submit(self, task: Task) -> Future:
        try:
            return self._executor.submit(call, self._work, task)
        except Exception as error:
            raise self._failure(error) from error

    def result(self, pending: Future) -> Done | None:
        try:
            return pending.result()
        except self._dask.KilledWorker:
            return None
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> TimbrelError:
        return TimbrelError(
            f"The cluster at {self._address} failed ({type(error).__name__}: {error}). Check that "
            "it is running, and that its scheduler and workers have this version of Timbrel."
        )

    def close(self) -> None:
        self._client.close()


def _same(work: Callable) -> Callable:
    return work
