"""A process that stays warm and runs one job at a time.

Training, measuring and the microphone each have one. None of them can then hold up another or
the page, and a sound driver that hangs can be ended without ending the studio.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate

from timbrel.errors import TimbrelError, TimbrelWarning

Listener = Callable[[str, Any], None]

# Time for a job to stop its own child processes before it is killed.
EXIT_GRACE_S = 1.0
# Work that can wait gives way to the microphone and the page. More starves it on a busy computer.
BACKGROUND_NICENESS = 5
PROGRESS_EVERY_S = 0.1


class Link:
    """A job's line to the studio."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._next_progress = 0.0

    def send(self, topic: str, value: Any) -> None:
        self._connection.send((topic, value))

    def progress(self, value: Any) -> None:
        """Sends "progress", no more often than is worth drawing."""
        if time.monotonic() >= self._next_progress:
            self._next_progress = time.monotonic() + PROGRESS_EVERY_S
            self.send("progress", value)

    def notes(self) -> list[Any]:
        """What `Worker.tell` has sent since the last call."""
        notes = []
        while self._connection.poll():
            notes.append(self._connection.recv()[1])
        return notes


def _serve(connection: Connection, niceness: int) -> None:
    # Ctrl-C reaches the whole process group, and the studio ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform != "win32":
        os.nice(niceness)
    link = Link(connection)

    def pass_on(message: Warning | str, *_: Any, **__: Any) -> None:
        with suppress(ConnectionError):
            link.send("warning", str(message))

    warnings.simplefilter("always", TimbrelWarning)
    warnings.showwarning = pass_on
    with suppress(EOFError, ConnectionError, SystemExit):
        while True:
            job, arguments = connection.recv()
            if job is None:
                continue  # A note for a job that has already ended.
            try:
                link.send("done", job(link, *arguments[0], **arguments[1]))
            except EOFError, ConnectionError:
                raise
            except (TimbrelError, OSError) as error:
                link.send("failed", str(error))
            except Exception as error:
                traceback.print_exc()
                link.send("failed", f"Something went wrong ({error!r}). See the terminal.")
    # Training's pool would otherwise idle on, and this process would wait for it.
    for child in multiprocessing.active_children():
        child.terminate()


class Worker:
    """Starts on first use, and again after a crash or a cancelled job."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._process: BaseProcess | None = None
        self._turn = asyncio.Lock()
        self._reader = ThreadPoolExecutor(1)
        self._writer = ThreadPoolExecutor(1)

    async def run[**Arguments, Value](
        self,
        listener: Listener | None,
        job: Callable[Concatenate[Link, Arguments], Value],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        """Runs `job` in the process. `listener` gets what it sends, and each "warning".

        Cancelling this ends the process, so that the job has really stopped.
        """
        loop = asyncio.get_running_loop()
        async with self._turn:
            if self._process is None or not self._process.is_alive():
                self._spawn()
            try:
                self._writer.submit(self._connection.send, (job, (arguments, options)))
                while True:
                    topic, value = await loop.run_in_executor(self._reader, self._connection.recv)
                    if topic in ("done", "failed"):
                        break
                    if listener:
                        listener(topic, value)
            except (EOFError, ConnectionError) as error:
                await self.close()
                raise TimbrelError("The work was cut short, perhaps for lack of memory.") from error
            except BaseException:
                await self.close()
                raise
        if topic == "failed":
            raise TimbrelError(value)
        return value

    def tell(self, note: Any) -> None:
        """Passes a note to the running job."""
        if self._process:
            self._writer.submit(self._connection.send, (None, note))

    def _spawn(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        # Not a daemon, because training starts processes of its own.
        self._process = context.Process(target=_serve, args=(theirs, self._niceness))
        self._process.start()
        theirs.close()

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            await asyncio.shield(asyncio.to_thread(_end, process))


def _end(process: BaseProcess) -> None:
    process.terminate()
    process.join(EXIT_GRACE_S)
    process.kill()
    process.join()
