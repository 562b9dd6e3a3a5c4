"""The time from a decision to its OSC or MIDI message leaving, while listening in real time.

The bundled performance is fed in blocks of 128 samples, at its own pace. The clock starts when the
listener returns an event, and stops when the call that hands its message to the system returns.
MIDI goes to a real port, on a JACK server with no hardware (Debian: jackd2).
"""

import argparse
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from benchkit import ROOT, SAMPLES, print_table

import timbrel
from timbrel.audio.files import read_audio
from timbrel.audio.microphone import SWITCH_INTERVAL_S
from timbrel.outputs.dispatch import Dispatcher
from timbrel.outputs.midi import MidiOutput
from timbrel.outputs.notes import Instrument
from timbrel.outputs.osc import OscOutput
from timbrel.outputs.relay import Output

BLOCK = 128


class Timed(Output):
    """Notes when another output has sent each start."""

    def __init__(self, output: Output) -> None:
        self.name, self.check = output.name, output.check
        self.release, self.close = output.release, output.close
        self._output = output
        self.sent_at: list[float] = []

    def send(self, event: timbrel.Event) -> None:
        self._output.send(event)
        if event.kind == "start":
            self.sent_at.append(time.perf_counter())


@contextmanager
def jack_server() -> Iterator[None]:
    os.environ["JACK_DEFAULT_SERVER"] = name = f"timbrel-{os.getpid()}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["jackd", "-n", name, "--no-realtime", "-d", "dummy"], **quiet) as server:
        try:
            subprocess.run(["jack_wait", "--wait", "--timeout", "20"], check=True, **quiet)
            yield
        finally:
            server.terminate()


def play(model: timbrel.Model, samples: np.ndarray, rate: int, outputs: list[Timed]) -> list[float]:
    """Listens in real time, and returns when each start was decided."""
    listener, decided_at = model.listener(rate), []
    with Dispatcher(rate, outputs, {}) as dispatcher:
        began = time.perf_counter()
        for first in range(0, len(samples), BLOCK):
            time.sleep(max(0, began + (first + BLOCK) / rate - time.perf_counter()))
            events = listener.push(samples[first : first + BLOCK])
            decided_at += [time.perf_counter() for event in events if event.kind == "start"]
            for event in events:
                dispatcher.send(event)
    return decided_at


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke test, not a measurement")
    quick = parser.parse_args().quick
    model = timbrel.train(SAMPLES)
    samples, rate = read_audio(ROOT / "src" / "timbrel" / "demo" / "performance.flac")
    samples = samples[: 4 * rate] if quick else np.tile(samples, 4)
    sys.setswitchinterval(SWITCH_INTERVAL_S)  # As it is while the microphone is open.
    with jack_server(), socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        outputs = {
            "OSC": Timed(OscOutput(str(receiver.getsockname()[1]))),
            "MIDI": Timed(MidiOutput("", Instrument(model.summary.level_db, {}))),
        }
        decided_at = play(model, samples, rate, list(outputs.values()))
    rows = []
    for name, output in outputs.items():
        delays_ms = 1000 * (np.array(output.sent_at) - decided_at)
        spread = np.percentile(delays_ms, [50, 95, 100])
        rows.append([name, len(delays_ms), *(f"{ms:.2f}" for ms in spread)])
    print_table(
        "From the decision to the message leaving, with both outputs on",
        ["Output", "Sounds", "Median (ms)", "95th (ms)", "Worst (ms)"],
        rows,
    )


if __name__ == "__main__":
    main()
