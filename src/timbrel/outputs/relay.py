"""Running each output on its own thread, so that a slow or dead one delays nothing else."""

import queue
import threading
import time
import warnings
from collections.abc import Callable
from typing import Self

from timbrel.errors import TimbrelWarning
from timbrel.events import Event

RETRY_S = 1.0
QUEUE_LIMIT = 10_000  # Over an hour of lively playing, or a long file read at full speed.
PATIENCE_S = 3.0  # On exit, an output that gets nothing done for this long is left behind.


class Output:
    """Something that events are sent to. It may block, and raises when its receiver is gone."""

    name: str

    def check(self) -> None:
        """Connects if need be. Called before the first event, and then about once a second."""

    def send(self, event: Event) -> None:
        raise NotImplementedError

    def set_available(self, is_available: bool) -> None:
        """Told when the audio stops coming, and when it is back."""

    def release(self) -> None:
        """Ends whatever is being held, such as notes and keys."""

    def close(self) -> None:
        """Disconnects."""


class Relay:
    """Feeds one output from a bounded queue, reports a failure once, and keeps retrying."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name=output.name, daemon=True)
        self._failing: set[str] = set()
        self._overflowed = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()
        waiting = None
        while self._thread.is_alive() and self._jobs.qsize() != waiting:
            waiting = self._jobs.qsize()
            self._thread.join(PATIENCE_S)
        if self._thread.is_alive():
            self._warn("did not finish in time, and was left behind.")

    def finish(self) -> None:
        """Lets the output release and close once it has sent what is waiting. Never waits."""
        self._jobs.put(None)

    def send(self, event: Event) -> None:
        self.do(lambda: self._output.send(event))

    def do(self, job: Callable[[], object]) -> None:
        """Runs a job on the output's thread. Never waits."""
        if self._jobs.qsize() < QUEUE_LIMIT:
            self._jobs.put(job)
        elif not self._overflowed:
            self._overflowed = True
            self._warn("is too slow: events are being dropped.")

    def _work(self) -> None:
        check_at = 0.0
        while True:
            if time.monotonic() >= check_at:
                self._attempt("check", self._output.check)
                check_at = time.monotonic() + RETRY_S
            if self._overflowed and self._jobs.empty():
                self._overflowed = False
                self._attempt("job", self._output.release)  # Their ends may have been dropped.
            try:
                job = self._jobs.get(timeout=max(0.0, check_at - time.monotonic()))
            except queue.Empty:
                continue
            if job is None:
                self._attempt("job", self._output.release)
                self._attempt("job", self._output.close)
                return
            self._attempt("job", job)

    def _attempt(self, kind: str, job: Callable[[], object]) -> None:
        try:
            job()
        except Exception as error:  # Each library has its own errors, and none may end the thread.
            if not self._failing:
                self._warn(f"failed: {str(error).rstrip('.')}. It will be retried.")
            self._failing.add(kind)
        else:
            # Only a check that had failed proves a recovery: a job may have had nothing to send.
            if kind == "check" and kind in self._failing:
                self._failing.clear()
                self._warn("works again.")

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self._output.name} {message}", TimbrelWarning, stacklevel=2)
