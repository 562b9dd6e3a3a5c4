"""What the live tests share: made-up events, child processes, and waiting for a result."""

import json
import re
import signal
import socket
import subprocess
import threading
import time
from dataclasses import replace

import soundfile
from support import ROOT, VIRTUAL_MIC, require

from timbrel.events import Event

PERFORMANCE = ROOT / "src" / "timbrel" / "demo" / "performance.flac"


def sound(label, start=1.0, *, level_db=-20.0, confidence=0.75):
    """The start and the end of one sound, a quarter of a second long."""
    began = Event("start", label, start, start + 0.01, confidence, level_db)
    return began, replace(began, kind="end", end=start + 0.25, bass=0.5, treble=0.25, attack=1.0)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def timeless(records):
    """Without the time of day, which only live events have."""
    return [{key: value for key, value in one.items() if key != "time"} for one in records]


def recipe(name, folder):
    """Saves the map that the recipes page says to save under this name."""
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    (folder / name).write_text(re.search(f"`{name}`:\n\n```toml\n(.*?)```", page, re.DOTALL)[1])
    return folder / name


def raw_bytes(path=PERFORMANCE):
    samples, rate = soundfile.read(path, dtype="int16")
    return samples.tobytes(), rate


def virtual_mic(audio, *command):
    """The command line that runs a command with `audio` playing into real PortAudio."""
    require("pulseaudio")
    require("pactl", "pulseaudio-utils")
    require("sox")
    return ["timeout", "240", str(VIRTUAL_MIC), str(audio), "--", *map(str, command)]


class Child:
    """A running program, whose output so far is in `out` and `err`."""

    stop_signal = signal.SIGTERM

    def __init__(self, *command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([*map(str, command)], **{**pipes, **options})
        self.out = self.err = ""
        self._readers = [
            threading.Thread(target=self._collect, args=pair, daemon=True)
            for pair in (("out", self.process.stdout), ("err", self.process.stderr))
            if pair[1]
        ]
        for reader in self._readers:
            reader.start()

    def _collect(self, name, pipe):
        with pipe:
            for line in pipe:
                setattr(self, name, getattr(self, name) + line.decode(errors="replace"))

    def feed(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def wait(self):
        status = self.process.wait(60)
        for reader in self._readers:
            reader.join(5)
        return status

    def stop(self):
        self.process.send_signal(self.stop_signal)
        try:
            self.wait()
        finally:
            self.process.kill()
