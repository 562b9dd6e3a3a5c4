"""The process that holds a MIDI port.

When a JACK server dies or freezes, RtMidi crashes, or hangs with Python's interpreter lock held. In
a process of its own that harms nothing else, and notes are ended even if Timbrel is killed.

Each line of input is JSON, and gets a line in answer: first the port's name, then
[note, channel, velocity] to play, or null to check that the port is still there.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from timbrel.errors import OutputError, TimbrelError, import_extra

OWN_PORT = "Timbrel"
BACKEND = "mido.backends.rtmidi"
DRAIN_S = 0.1  # JACK sends on its next cycle; closing sooner would lose the last note-offs.
FROZEN_S = 5  # Any request that takes this long is stuck on a frozen server.


class Port:
    def __init__(self, wanted: str) -> None:
        self._mido = import_extra("mido", "midi")
        self._rtmidi = import_extra("rtmidi", "midi")
        self._wanted = wanted
        self._held: set[tuple[int, int]] = set()
        self._backend, self._lookout = self._find_system()
        try:
            self._port = self._open()
        except (OSError, self._rtmidi.RtMidiError) as error:
            raise OutputError(f"Cannot open the MIDI port: {error}") from error
        self.name = self._port.name
        self._complaints = os.fstat(2).st_size

    def play(self, note: int, channel: int, velocity: int) -> None:
        kind = "note_on" if velocity else "note_off"
        self._port.send(self._mido.Message(kind, channel=channel - 1, note=note, velocity=velocity))
        if velocity:
            self._held.add((note, channel))
        else:
            self._held.discard((note, channel))

    def check(self) -> None:
        """Sending to a port that is gone raises nothing, so it has to be looked for."""
        # JACK tells of its end only on standard error. A new client shows whether that was it.
        if os.fstat(2).st_size != self._complaints:
            try:
                self._backend.get_output_names()
            except self._rtmidi.RtMidiError:
                os._exit(1)  # Closing a dead server's clients would crash.
            self._complaints = os.fstat(2).st_size
        if self._wanted and self.name not in self._lookout.get_ports():
            raise OutputError("The port is gone.")

    def close(self) -> None:
        for note, channel in list(self._held):
            self.play(note, channel, 0)
        time.sleep(DRAIN_S)
        self._port.close()
        self._lookout.delete()

    def _find_system(self) -> tuple[Any, Any]:
        """The first of ALSA, JACK and so on that runs and has the port, and a client of it."""
        names: list[str] = []
        runs = False
        for api in self._mido.Backend(BACKEND).module.get_api_names():
            try:
                lookout = self._rtmidi.MidiOut(getattr(self._rtmidi, f"API_{api}"), "lookout")
            except self._rtmidi.RtMidiError:
                continue
            runs = True
            ports = lookout.get_ports()
            if not self._wanted or self._matches(ports):
                return self._mido.Backend(BACKEND, api=api), lookout
            names += ports
            lookout.delete()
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

    def _open(self) -> Any:
        if self._wanted:
            found = self._matches(self._lookout.get_ports())
            if len(found) == 1:
                return self._backend.open_output(found[0])
            self._lookout.delete()
            raise OutputError(f"Several MIDI ports match '{self._wanted}': {', '.join(found)}.")
        if sys.platform == "win32":
            raise OutputError(
                "Windows has no virtual MIDI ports. Make one with a program such as loopMIDI,"
                " and give its name: --midi loopMIDI"
            )
        return self._backend.open_output(OWN_PORT, virtual=True, client_name=OWN_PORT)


def read_requests() -> Iterator[Any]:
    """Between reads, and after the last, an alarm is set to kill this process if it hangs."""
    alarm = getattr(signal, "alarm", lambda seconds: None)
    while True:
        alarm(0)
        line = sys.stdin.readline()
        alarm(FROZEN_S)
        if not line:
            return
        yield json.loads(line)


def main() -> None:
    # It ends when its input does, so that a signal to a whole service leaves no note sounding.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    answers = os.dup(1)
    os.dup2(2, 1)  # JACK also prints to standard output.

    def answer(**fields: str) -> None:
        os.write(answers, json.dumps(fields).encode() + b"\n")

    requests = read_requests()
    try:
        with closing(Port(next(requests))) as port:
            answer(port=port.name)
            for request in requests:
                if request is None:
                    port.check()
                else:
                    port.play(*request)
                answer()
    except TimbrelError as error:
        answer(error=str(error))


if __name__ == "__main__":
    main()
