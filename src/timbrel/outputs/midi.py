"""MIDI notes, to a port of Timbrel's own or to an existing one."""

import sys
import time
from collections.abc import Mapping
from typing import Any

from timbrel.errors import OutputError, import_extra
from timbrel.events import Event
from timbrel.outputs.notes import Note, velocity
from timbrel.outputs.relay import Output

OWN_PORT = "Timbrel"
DRAIN_S = 0.1  # JACK sends on its next cycle; closing sooner would lose the last note-offs.


class MidiOutput(Output):
    """`port` is part of an existing port's name. An empty one makes a new, virtual port."""

    def __init__(
        self, port: str, notes: Mapping[str, Note], typical_db: Mapping[str, float]
    ) -> None:
        self._mido = import_extra("mido", "midi")
        self._rtmidi = import_extra("rtmidi", "midi")
        self._wanted = port
        self._notes = notes
        self._typical_db = typical_db
        self._sounding: dict[Note, tuple[str, float]] = {}
        self._port: Any = None
        self._backend, self._lookout = self._find_system()
        self._open()
        self.name = f"MIDI to '{self._port.name}'"

    def check(self) -> None:
        # Sending to an unplugged port raises nothing, so it has to be looked for.
        if self._wanted and self._port and self._port.name not in self._lookout.get_ports():
            self._port.close()
            self._port = None
            self._sounding.clear()
            raise OutputError("the port is gone")
        if self._port is None:
            self._open()

    def send(self, event: Event) -> None:
        note = self._notes.get(event.label)
        if note is None or self._port is None:
            return
        sound = (event.label, event.start)
        if event.kind == "start":
            if note in self._sounding:
                self._stop(note)
            self._sounding[note] = sound
            self._write("note_on", note, velocity(event.level_db, self._typical_db[event.label]))
        elif self._sounding.get(note) == sound:
            self._stop(note)

    def release(self) -> None:
        for note in list(self._sounding):
            self._stop(note)

    def close(self) -> None:
        if self._port is not None:
            time.sleep(DRAIN_S)
            self._port.close()

    def _stop(self, note: Note) -> None:
        del self._sounding[note]
        self._write("note_off", note, 0)

    def _write(self, kind: str, note: Note, strength: int) -> None:
        self._port.send(
            self._mido.Message(kind, channel=note.channel - 1, note=note.number, velocity=strength)
        )

    def _find_system(self) -> tuple[Any, Any]:
        """The first of ALSA, JACK and so on that runs and has the port, and a client of it."""
        names: list[str] = []
        runs = False
        for api in self._mido.Backend("mido.backends.rtmidi").module.get_api_names():
            try:
                lookout = self._rtmidi.MidiOut(getattr(self._rtmidi, f"API_{api}"), OWN_PORT)
            except self._rtmidi.RtMidiError:
                continue
            runs = True
            ports = lookout.get_ports()
            if not self._wanted or self._matches(ports):
                return self._mido.Backend("mido.backends.rtmidi", api=api), lookout
            names += ports
        if not runs:
            raise OutputError(
                "No MIDI system is running. On Linux, load ALSA's sequencer"
                " (sudo modprobe snd-seq) or start JACK."
            )
        listed = f"The ports are: {', '.join(names)}." if names else "There are no ports."
        raise OutputError(f"No MIDI port matches '{self._wanted}'. {listed}")

    def _matches(self, names: list[str]) -> list[str]:
        exact = [name for name in names if name == self._wanted]
        return exact or [name for name in names if self._wanted.casefold() in name.casefold()]

    def _open(self) -> None:
        try:
            if self._wanted:
                self._port = self._backend.open_output(self._only_match())
            elif sys.platform == "win32":
                raise OutputError(
                    "Windows has no virtual MIDI ports. Make one with a program such as loopMIDI,"
                    " and give its name: --midi loopMIDI"
                )
            else:
                self._port = self._backend.open_output(OWN_PORT, virtual=True, client_name=OWN_PORT)
        except (OSError, self._rtmidi.RtMidiError) as error:
            raise OutputError(f"Cannot open the MIDI port: {error}") from error

    def _only_match(self) -> str:
        found = self._matches(self._lookout.get_ports())
        if len(found) != 1:
            raise OutputError(
                f"{len(found)} MIDI ports match '{self._wanted}': {', '.join(found)}."
                " Give more of the name."
            )
        return found[0]
