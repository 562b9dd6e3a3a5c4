"""Listening to a source, on this thread or in the background."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import takewhile
from typing import Self

import numpy as np

from timbrel.audio.source import Gap, Source
from timbrel.detection.listener import Listener
from timbrel.errors import DataError
from timbrel.events import Event


def events_of(
    source: Source, blocks: Iterator[np.ndarray | Gap], listener: Listener
) -> Iterator[Event]:
    with source:
        for block in blocks:
            yield from listener.hear(block)
    yield from listener.close()


class Listening:
    """Calls `callback` with each event, on a thread of its own, until it is stopped.

    An error on that thread, the callback's too, ends it and is raised by `wait` or `stop`.
    """

    def __init__(
        self,
        source: Source,
        blocks: Iterator[np.ndarray | Gap],
        listener: Listener,
        callback: Callable[[Event], object],
    ) -> None:
        if not callable(callback):
            raise DataError("The callback must be a function that takes an event.")
        self._source, self._stopped = source, False
        self._error: BaseException | None = None
        events = events_of(source, takewhile(lambda _: not self._stopped, blocks), listener)
        # A microphone that cannot be opened is an error here and now.
        opened = ExitStack()
        opened.enter_context(source)

        def run() -> None:
            try:
                with opened:
                    for event in events:
                        callback(event)
            except BaseException as error:
                self._error = error

        self._thread = threading.Thread(target=run, name="timbrel", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, timeout: float | None = None) -> None:
        """Until the source ends, or for so many seconds."""
        if threading.current_thread() is not self._thread:
            self._thread.join(timeout)
            error, self._error = self._error, None
            if error:
                raise error

    def stop(self) -> None:
        """From any thread, the callback's too. Sounds that are open still get their end."""
        self._stopped = True
        getattr(self._source, "stop", lambda: None)()
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
