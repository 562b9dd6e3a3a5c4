"""Events as MIDI notes, sent to a port that a process of its own holds (see midi_port.py)."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

from timbrel.errors import OutputError
from timbrel.events import Event
from timbrel.outputs.notes import Instrument, Note
from timbrel.outputs.relay import Output


class MidiOutput(Output):
    """`port` is part of an existing port's name. An empty one makes a new, virtual port."""

    def __init__(self, port: str, instrument: Instrument) -> None:
        self._wanted = port
        self._instrument = instrument
        self._sounding: dict[Note, tuple[str, float]] = {}
        self._process: Any = None
        self.name = f"MIDI to '{self._open()}'"

    def check(self) -> None:
        if self._process is None:
            self._open()
        else:
            self._ask(None)

    def send(self, event: Event) -> None:
        if self._process is None:
            return
        sound = (event.label, event.start)
        for note in self._instrument.notes.get(event.label, ()):
            if event.kind == "start":
                if note in self._sounding:
                    self._stop(note)
                self._sounding[note] = sound
                self._ask([*note, self._instrument.velocity(event.label, event.level_db)])
            elif self._sounding.get(note) == sound:
                self._stop(note)

    def release(self) -> None:
        for note in list(self._sounding):
            self._stop(note)

    def close(self) -> None:
        process, self._process = self._process, None
        self._sounding.clear()
        if process is not None:
            with suppress(OSError):
                process.stdin.close()
            process.wait()
            process.stdout.close()

    def _stop(self, note: Note) -> None:
        del self._sounding[note]
        self._ask([*note, 0])

    def _open(self) -> str:
        with tempfile.TemporaryFile() as complaints:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "timbrel.outputs.midi_port"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=complaints,
                start_new_session=True,
            )
        return self._ask(self._wanted)["port"]

    def _ask(self, request: object) -> dict[str, str]:
        with suppress(OSError):  # A process that has died shows in its missing answer.
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        line = self._process.stdout.readline()
        answer = json.loads(line) if line else {"error": "The MIDI system stopped."}
        if "error" in answer:
            self.close()
            raise OutputError(answer["error"])
        return answer
