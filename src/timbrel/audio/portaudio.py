"""Calling PortAudio without being at its mercy.

A frozen sound server can block any call into PortAudio for ever. So all calls are made on one
daemon thread, and their callers only wait for so long.
"""

import atexit
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

from timbrel.errors import DeviceError

OPEN_WAIT_S = 10.0  # Bluetooth headsets take seconds to wake.
CLOSE_WAIT_S = 0.5  # A healthy stream closes in a few milliseconds.

INSTALL_HELP = {
    "linux": "Install it: sudo apt install libportaudio2 (Fedora: sudo dnf install portaudio;"
    " Arch: sudo pacman -S portaudio).",
    "darwin": "Run: pip install --force-reinstall sounddevice (or: brew install portaudio).",
    "win32": "Run: pip install --force-reinstall sounddevice",
}
DEVICE_HELP = {
    "linux": "Plug one in and check that `arecord -l` lists it. You may need to join the group"
    " 'audio', or to pass /dev/snd into a container.",
    "darwin": "Plug one in, and allow your terminal under System Settings > Privacy & Security >"
    " Microphone.",
    "win32": "Plug one in, and allow desktop apps under Settings > Privacy & security >"
    " Microphone.",
}
SYSTEMS = {"linux": "Linux", "darwin": "macOS", "win32": "Windows"}

_open_streams: set[Any] = set()


def with_help(problem: str, advice: dict[str, str]) -> DeviceError:
    """An error with advice for each system, this computer's first."""
    systems = sorted(advice, key=lambda system: system != sys.platform)
    lines = [f"  {SYSTEMS[system]}: {advice[system]}" for system in systems]
    without = "Files and pipes work without it: timbrel listen MODEL --input FILE (or --input -)."
    return DeviceError("\n".join([problem, *lines, without]))


@cache
def library() -> Any:
    """The sounddevice module. Use it only inside a job."""
    try:
        import sounddevice
    except OSError as error:
        problem = "The microphone needs the PortAudio library, which was not found."
        raise with_help(problem, INSTALL_HELP) from error
    except Exception as error:  # Its own error class is out of reach when the import fails.
        raise with_help(f"The sound system did not start: {error}.", DEVICE_HELP) from error
    # Its exit handler would wait for ever on a frozen server.
    atexit.unregister(sounddevice._exit_handler)
    atexit.register(call_briefly, sounddevice._exit_handler)
    return sounddevice


def refresh() -> None:
    """Makes PortAudio look for devices again, unless that would close a stream in use."""
    sounddevice = library()
    if not _open_streams:
        with suppress(sounddevice.PortAudioError):  # The last attempt may have failed half way.
            sounddevice._terminate()
        sounddevice._initialize()


def start_stream(**settings: Any) -> Any:
    """Opens and starts a float32 input stream."""
    stream = library().InputStream(dtype="float32", latency="low", **settings)
    _open_streams.add(stream)
    try:
        stream.start()
    except Exception:
        close_stream(stream)
        raise
    return stream


def close_stream(stream: Any) -> None:
    stream.close()
    _open_streams.discard(stream)


def submit[T](job: Callable[[], T]) -> Future[T]:
    """Starts a job on PortAudio's thread, after those before it."""
    future: Future[T] = Future()
    _jobs().put((job, future))
    return future


def call[T](job: Callable[[], T]) -> T:
    """Runs a job on PortAudio's thread and returns its result."""
    try:
        return submit(job).result(OPEN_WAIT_S)
    except TimeoutError:
        raise DeviceError("The sound system does not answer. Try restarting it.") from None


def call_briefly(job: Callable[[], object]) -> None:
    """Runs a job that tidies up, and goes on without it if it hangs or fails."""
    with suppress(TimeoutError, DeviceError):
        submit(job).result(CLOSE_WAIT_S)


@cache
def _jobs() -> queue.SimpleQueue:
    jobs: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_work, args=(jobs,), name="portaudio", daemon=True).start()
    return jobs


def _work(jobs: queue.SimpleQueue) -> None:
    while True:
        job, future = jobs.get()
        try:
            future.set_result(job())
        except DeviceError as error:
            future.set_exception(error)
        except Exception as error:
            future.set_exception(DeviceError(f"The sound system reported: {error}."))
