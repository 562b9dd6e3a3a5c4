"""Reading a pipe or a stream on a thread of its own, so that a stall is noticed."""

import queue
import threading
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

import numpy as np

from timbrel.audio.source import Gap, Source
from timbrel.errors import TimbrelWarning

POLL_S = 0.1
STALLED_POLLS = 30  # Polls, not seconds: a process that was itself paused must not blame the input.
WAITING_BLOCKS = 64


class Watched:
    """The blocks of `source`, with an outage among them whenever they stop coming."""

    is_live = True

    def __init__(self, source: Source, name: str) -> None:
        self.rate, self.name, self._source = source.rate, name, source
        self._arrived: queue.Queue[np.ndarray | Gap | Exception | None] = queue.Queue(
            WAITING_BLOCKS
        )
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Ends `blocks()`. Any thread may call it."""
        self._stopped = True

    def blocks(self) -> Iterator[np.ndarray | Gap]:
        threading.Thread(target=self._read, name="input", daemon=True).start()
        empty_polls, is_out = 0, False
        while not self._stopped:
            try:
                block, empty_polls = self._next(), 0
            except queue.Empty:
                empty_polls += 1
                if empty_polls < STALLED_POLLS or is_out:
                    continue
                _warn(f"No audio is coming from {self.name}. Waiting for it.")
                block = Gap(0, is_outage=True)
            if block is None:
                return
            if isinstance(block, Exception):
                raise block
            if is_out and not isinstance(block, Gap):
                _warn(f"Audio is coming from {self.name} again.")
            is_out = isinstance(block, Gap)
            yield block

    def _next(self) -> np.ndarray | Gap | Exception | None:
        """Audio that has piled up comes as one block, which is far less work."""
        if not isinstance(first := self._arrived.get(timeout=POLL_S), np.ndarray):
            return first
        blocks: list = [first]
        for _ in range(self._arrived.qsize()):
            if not isinstance(self._arrived.queue[0], np.ndarray):
                break
            blocks.append(self._arrived.get())
        return np.concatenate(blocks)

    def _read(self) -> None:
        try:
            with self._source:
                for block in self._source.blocks():
                    if not self._hand_over(block):
                        return
            self._hand_over(None)
        except Exception as error:
            self._hand_over(error)

    def _hand_over(self, block: np.ndarray | Gap | Exception | None) -> bool:
        while not self._stopped:
            with suppress(queue.Full):
                self._arrived.put(block, timeout=POLL_S)
                return True
        return False


def _warn(message: str) -> None:
    warnings.warn(message, TimbrelWarning, stacklevel=2)
