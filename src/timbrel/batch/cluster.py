"""Doing a batch on a Dask cluster."""

import logging
import warnings
from pathlib import Path

from timbrel.batch.chunks import Outcome, do_chunk
from timbrel.batch.jobs import Job
from timbrel.batch.workers import Pending
from timbrel.errors import TimbrelError, TimbrelWarning, import_extra

CONNECT_TIMEOUT_S = 10


class ClusterWorkers:
    """The workers of a Dask scheduler, which see the files under the same paths."""

    def __init__(self, job: Job, address: str) -> None:
        self._dask = import_extra("distributed", "cluster")
        # Dask logs a lost connection with tracebacks; here it becomes one error.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address = address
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
        self._job = self._client.submit(_same, job, pure=False)
        self._executor = self._client.get_executor(pure=False)

    def count(self) -> int:
        # Twice the workers hides the network's delay, and lets a cluster that scales see demand.
        return 2 * max(self._count, 1)

    def submit(self, paths: list[str]) -> Pending:
        try:
            return self._executor.submit(do_chunk, self._job, paths, str(Path.cwd()))
        except Exception as error:
            raise self._failure(error) from error

    def result(self, pending: Pending) -> list[Outcome] | None:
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


def _same(job: Job) -> Job:
    return job
