"""Starting and stopping the studio."""

import asyncio
import os
import secrets
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web

from timbrel.errors import DataError, TimbrelError
from timbrel.studio.guards import LOOPBACK, add_headers, guard
from timbrel.studio.routes import STUDIO, explain_errors, routes
from timbrel.studio.studio import Studio

# Requests still running at Ctrl-C get this long.
SHUTDOWN_S = 1.0


def serve(
    folder: Path,
    recordings: list[Path],
    *,
    port: int | None,
    channel: int | None,
    training: dict[str, Any],
    ready: Callable[[str, str], None],
) -> None:
    """Runs until interrupted. `ready` gets the page's address, and one that works only once."""
    if folder.exists() and not folder.is_dir():
        raise DataError(f"{folder} is a file. The studio needs a folder, which may be new.")
    try:
        listener = socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        raise TimbrelError(
            f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Leave out --port."
        ) from error
    with listener, tempfile.TemporaryDirectory(prefix="timbrel-") as scratch:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(KeyboardInterrupt):
            studio = Studio(folder, recordings, Path(scratch), channel, training)
            asyncio.run(_run(studio, listener, ready))


async def _run(studio: Studio, listener: socket.socket, ready: Callable[[str, str], None]) -> None:
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    port = listener.getsockname()[1]
    pages = web.Application(middlewares=[explain_errors])
    pages[STUDIO] = studio
    pages.add_routes(routes)
    app = web.Application(middlewares=[guard(token, ticket, port)])
    app.on_response_prepare.append(add_headers)
    app.add_subapp(f"/{token}", pages)
    # Compressed bodies are not unpacked, as that would get round the upload limit.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=SHUTDOWN_S, auto_decompress=False)

    ended = asyncio.Event()
    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, ended.set)
    await runner.setup()
    try:
        await studio.open()
        await web.SockSite(runner, listener).start()
        ready(f"http://{LOOPBACK}:{port}/{token}/", f"http://{LOOPBACK}:{port}/{ticket}")
        await ended.wait()
    finally:
        await studio.close()
        await runner.cleanup()
