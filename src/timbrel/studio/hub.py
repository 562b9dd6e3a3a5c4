"""Keeping every open page up to date."""

import asyncio
import json
from collections.abc import Coroutine
from typing import Any

from timbrel.errors import TimbrelError

# About a minute of live readings. A page further behind than that has stopped reading.
BACKLOG_MESSAGES = 2000

Outbox = asyncio.Queue[str | None]
"""One page's messages. None asks it to hang up."""


def _encode(topic: str, value: Any) -> str:
    return json.dumps({"topic": topic, "value": value}, separators=(",", ":"))


class Hub:
    """Sends messages to all pages, and runs the background tasks that report to them."""

    def __init__(self) -> None:
        self._outboxes: set[Outbox] = set()
        self._latest: dict[str, str] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def join(self, so_far: dict[str, Any]) -> Outbox:
        """A new page's outbox: the present state, then the sum of what was sent piecemeal."""
        outbox: Outbox = asyncio.Queue()
        for message in [
            *self._latest.values(),
            *map(_encode, so_far, so_far.values(), strict=True),
        ]:
            outbox.put_nowait(message)
        self._outboxes.add(outbox)
        return outbox

    def leave(self, outbox: Outbox) -> None:
        self._outboxes.discard(outbox)
        outbox.put_nowait(None)

    def send(self, topic: str, value: Any) -> None:
        """Tells the pages that are open now."""
        self._post(_encode(topic, value))

    def publish(self, topic: str, value: Any) -> None:
        """Tells the pages that are open now, if it is news, and those that open later."""
        message = _encode(topic, value)
        if message != self._latest.get(topic):
            self._latest[topic] = message
            self._post(message)

    def _post(self, message: str) -> None:
        for outbox in list(self._outboxes):
            outbox.put_nowait(message)
            if outbox.qsize() > BACKLOG_MESSAGES:
                self.leave(outbox)

    def start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[None]:
        """Runs `work` in the background, and shows its failure on the pages."""

        async def reporting() -> None:
            try:
                await work
            except (TimbrelError, OSError) as error:
                self.send("problem", str(error))

        task = asyncio.create_task(reporting())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        for outbox in list(self._outboxes):
            self.leave(outbox)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
