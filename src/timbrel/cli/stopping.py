"""Ending a live command cleanly: on Ctrl-C, SIGTERM, a closed terminal or a closed pipe."""

import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any, Self

from timbrel.cli.terminal import discard_output
from timbrel.errors import is_closed_pipe

GRACE_S = 2.0  # After a signal, how long output may wait for a reader that has stalled.


class Stopping:
    """A signal interrupts only setting up and waiting for audio, never the analysis or tidying up.

    The `with` block swallows that interruption and a closed pipe, so the exit status is 0.
    """

    def __init__(self) -> None:
        self._may_interrupt = True
        self.requested = False
        self._overdue = False
        self._deadline = threading.Timer(GRACE_S, self._hurry)
        self._deadline.daemon = True
        self._usual: dict[int, Any] = {}

    def __enter__(self) -> Self:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if sys.platform == "win32":
            numbers.append(signal.SIGBREAK)
        elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            numbers.append(signal.SIGHUP)
        self._usual = {number: signal.signal(number, self._on_signal) for number in numbers}
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        self._may_interrupt = False
        self._deadline.cancel()
        for number, handler in self._usual.items():
            # An impatient second Ctrl-C must not spoil the exit.
            signal.signal(number, signal.SIG_IGN if self.requested else handler)
        if is_closed_pipe(error):
            discard_output()
        return isinstance(error, KeyboardInterrupt) or is_closed_pipe(error)

    def until_stopped[T](self, blocks: Iterator[T]) -> Iterator[T]:
        """The blocks, ending early and in the ordinary way when a signal comes."""
        while True:
            try:
                self._may_interrupt = True
                block = None if self.requested else next(blocks, None)
            except KeyboardInterrupt:
                block = None
            finally:
                self._may_interrupt = False
            if block is None:
                return
            yield block

    def _on_signal(self, *_: object) -> None:
        if self._overdue:
            discard_output()  # The interrupted write is retried, and now succeeds.
        elif not self.requested:
            self.requested = True
            if sys.platform != "win32":
                self._deadline.start()
            if self._may_interrupt:
                raise KeyboardInterrupt

    def _hurry(self) -> None:
        self._overdue = True
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
