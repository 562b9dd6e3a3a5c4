#!/usr/bin/env python3
"""A day of `timbrel listen` on an HTTP stream, as fast as it is read, with MQTT and a held key.

The stream repeats one minute, so that each event's right time is known. It is cut 20 times, always
while a sound is on, and the broker is restarted between cuts. Needs mosquitto and Xvfb.
"""

import argparse
import getpass
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import paho.mqtt.client as paho
import psutil
import soundfile
import soxr
from benchkit import ROOT, TIMBREL, print_table
from Xlib.display import Display

import timbrel

RATE, LOOP_S, CUTS, HELD = 48_000, 60, 20, "violin"
ENDLESS_WAV = struct.pack(
    "<4sI8sIHHIIHH4sI", b"RIFF", 2**32 - 1, b"WAVEfmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16,
    b"data", 2**32 - 1,
)  # fmt: skip


def comes_true(condition: Callable[[], object], within_s: float) -> bool:
    deadline = time.monotonic() + within_s
    while not (is_true := bool(condition())) and time.monotonic() < deadline:
        time.sleep(0.02)
    return is_true


class Broker:
    """Mosquitto, and the latest message on each topic."""

    def __init__(self, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._settings = folder / "mosquitto.conf"
        self._settings.write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nallow_anonymous true\n"
        )
        self.latest: dict[str, bytes] = {}
        self.start()
        client = self._client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe("soak/#")
        client.on_message = lambda _, __, got: self.latest.update({got.topic: got.payload})
        client.reconnect_delay_set(0.1, 0.1)
        client.connect_async("127.0.0.1", self.port)
        client.loop_start()

    def start(self) -> None:
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self._server = subprocess.Popen([program, "-c", self._settings], stderr=subprocess.DEVNULL)

    def stop(self) -> None:
        self._server.kill()
        self._server.wait()
        self.latest.clear()

    def sensors(self) -> set[bytes]:
        return {state for topic, state in self.latest.copy().items() if "/sounds/" in topic}


def one_minute(model: timbrel.Model) -> tuple[bytes, int]:
    """The demo's performance and then its room, and the byte at which the held sound is on."""
    take = soxr.resample(*soundfile.read(ROOT / "src/timbrel/demo/performance.flac"), RATE)
    minute = np.random.default_rng(0).normal(0, take[: RATE // 5].std(), LOOP_S * RATE)
    minute[: len(take)] = take
    events = model.listen(minute, rate=RATE)
    held = next(event for event in events if event.label == HELD and event.end)
    return (minute * 32_767).astype("<i2").tobytes(), 2 * round(
        (held.decided + held.end) / 2 * RATE
    )


def shifts_ms(starts: np.ndarray, minutes: int) -> tuple[float, int]:
    """Of one connection's last whole minute from its second: the median, and the events in it."""
    second, last = (
        starts[(starts - starts[0] + 0.1) // LOOP_S == number] - number * LOOP_S
        for number in (1, minutes - 1)
    )
    return 1000 * float(np.median([abs(last - start).min() for start in second])), len(last)


def soak(folder: Path, minutes: int, stack: ExitStack) -> list[list[object]]:
    model = timbrel.train(ROOT / "samples")
    model.save(folder / "kit.timbrel")
    loop, held_at = one_minute(model)
    broker = Broker(folder)
    stack.callback(broker.stop)
    screen = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True
    )
    stack.callback(screen.terminate)
    keyboard = Display(display := f":{screen.stdout.readline().strip()}")
    camera = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    camera.settimeout(60)
    options = ["--input", f"http://127.0.0.1:{camera.getsockname()[1]}/", "--format", "jsonl"]
    options += ["--mqtt", f"127.0.0.1:{broker.port}/soak", "--hold", f"{HELD}=shift"]
    listen = subprocess.Popen(
        [*TIMBREL, "listen", folder / "kit.timbrel", *options],
        stdout=stack.enter_context((folder / "events").open("w")),
        stderr=subprocess.DEVNULL,
        env=os.environ | {"DISPLAY": display},
    )
    stack.callback(listen.kill)
    lines = stack.enter_context((folder / "events").open())

    def is_on() -> bool:
        return any(keyboard.query_keymap()) and broker.latest.get(f"soak/sounds/{HELD}") == b"ON"

    def is_off() -> bool:
        return not any(keyboard.query_keymap()) and broker.sensors() == {b"OFF"}

    rows = []
    for cut in range(CUTS + 1):
        with camera.accept()[0] as connection:
            connection.recv(65_536)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + ENDLESS_WAV)
            for minute in range(minutes):
                connection.sendall(loop)
                if cut and minute == minutes // 3:
                    broker.stop()
                    broker.start()
            connection.sendall(loop[:held_at])
            # What the sockets still hold passes first, and the same sound is in that too.
            comes_true(lambda: psutil.Process(listen.pid).cpu_percent(0.3) < 10, 30)
            was_on = comes_true(is_on, 2)
            memory_mb = psutil.Process(listen.pid).memory_info().rss / 1e6
            if cut == CUTS:
                listen.terminate()
                listen.wait(30)
        went_off = comes_true(is_off, 5)
        starts = [one["start"] for one in map(json.loads, lines) if "decided" in one]
        shift_ms, events = shifts_ms(np.array(starts), minutes)
        hours = (cut + 1) * minutes * LOOP_S / 3600
        rows.append(
            [f"{hours:.1f}", f"{memory_mb:.1f}", events, f"{shift_ms:.3f}", was_on, went_off]
        )
        print(*rows[-1], file=sys.stderr)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    minutes = max(3, int(np.ceil(parser.parse_args().hours * 3600 / LOOP_S / (CUTS + 1))))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        rows = soak(Path(folder), minutes, stack)
    columns = ["Hours", "Memory (MB)", "Events in the last minute", "Their median shift (ms)"]
    print_table("At each cut, and at the exit", [*columns, "On before", "All off after"], rows)


if __name__ == "__main__":
    main()
