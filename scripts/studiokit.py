"""Running a real studio and a real browser, for the studio's tests and its benchmark."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

VIRTUAL_MIC = Path(__file__).with_name("virtual-mic")
PATIENCE_MS = 90_000


class Running(NamedTuple):
    address: str
    process: psutil.Process
    """The studio itself."""

    def _sound_server(self) -> dict[str, str]:
        return self.process.environ()

    def play(self, audio: Path) -> subprocess.Popen:
        """Starts playing a file into the virtual microphone."""
        command = ["paplay", "--device=mic", "--latency-msec=200", str(audio)]
        return subprocess.Popen(command, env=self._sound_server())

    def mute(self, muted: int) -> None:
        command = ["pactl", "set-source-mute", "@DEFAULT_SOURCE@", str(muted)]
        subprocess.run(command, env=self._sound_server(), check=True)

    def microphone_is_open(self) -> bool:
        """As the sound server sees it, whatever the page may say."""
        command = ["pactl", "list", "short", "source-outputs"]
        return bool(subprocess.check_output(command, env=self._sound_server()).strip())


@contextmanager
def studio(folder: Path, *options: str, room_tone: Path | None = None) -> Iterator[Running]:
    """With `room_tone`, the studio has a virtual microphone for as long as that file lasts."""
    prefix: Sequence[object] = [VIRTUAL_MIC, room_tone, "--"] if room_tone else []
    command = [*prefix, sys.executable, "-m", "timbrel", "studio", folder, *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as launched:
        process = psutil.Process(launched.pid)
        try:
            address = launched.stdout.readline().strip()
            if not address:
                raise RuntimeError("The studio did not start.")
            if room_tone:
                process = next(p for p in process.children() if "studio" in p.cmdline())
            yield Running(address, process)
        finally:
            if launched.poll() is None and process.is_running():
                # Windows cannot send Ctrl-C to one process alone.
                process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            try:
                launched.wait(30)
            finally:
                launched.kill()


@contextmanager
def browser(name: str = "chromium") -> Iterator:
    """The system's Chromium, which draws WebGL in software, or its firefox-esr. Both headless."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        if name == "chromium":
            launch = partial(playwright.chromium.launch, args=["--enable-unsafe-swiftshader"])
        else:
            launch = partial(playwright.firefox.launch, channel="moz-firefox")
        with closing(launch(executable_path=shutil.which(name))) as launched:
            yield launched


def write_room_tone(path: Path, seconds: int) -> Path:
    """Faint noise, as from a real microphone in a quiet room."""
    noise = ["synth", str(seconds), "pinknoise", "gain", "-70"]
    subprocess.run(
        ["sox", "-R", "-n", "-r", "32000", "-b", "24", os.fspath(path), *noise], check=True
    )
    return path
