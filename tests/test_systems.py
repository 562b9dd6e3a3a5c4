"""What differs on Windows and macOS. `scripts/check-windows` runs these on Windows' own Python."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support import SAMPLES, TIMBREL, run

from timbrel.audio import backlog, portaudio
from timbrel.audio.devices import WASAPI, choose_device, query_devices
from timbrel.audio.folders import check_label
from timbrel.audio.microphone import Microphone
from timbrel.audio.source import Gap
from timbrel.batch.sorting import folder_for
from timbrel.cli.keyboard import plain_keys
from timbrel.errors import DataError, OutputError
from timbrel.outputs.keys import KeyOutput
from timbrel.outputs.rules import Rule

LONG_NAME = "Microphone (USB Audio Device of Great Renown)"


def test_any_label_can_be_printed_into_a_pipe(tmp_path):
    shutil.copytree(SAMPLES / "clap", tmp_path / "in/хлопок")
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = run("train", tmp_path / "in", "-o", tmp_path / "a.timbrel", env=env)
    assert done.returncode == 0 and "хлопок" in done.stdout


@pytest.mark.parametrize(
    "command", [["tag", SAMPLES], ["listen", "--input", SAMPLES / "clap/clap_01.wav"]]
)
def test_a_closed_pipe_ends_a_command_quietly(model_path, command):
    arguments = [*TIMBREL, command[0], model_path, *command[1:]]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("name", ["aux", "CON", "nul.x", "com1", "end."])
def test_names_that_windows_reserves(name, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(DataError, match="Windows"):
        check_label(name)
    assert check_label(folder_for(name)) != name and check_label("conga") == "conga"


def test_special_keys_neither_undo_nor_quit():
    assert plain_keys("\xe0Q\0u\xe0u\x1bOQ\x1b[1;5Qu").strip() == "u"


@pytest.fixture
def windows(monkeypatch):
    """PortAudio as Windows has it, with twin microphones. Its list of inputs can be changed."""
    inputs = [(LONG_NAME[:31], 0), (LONG_NAME[:31], 0), (LONG_NAME, 1), (LONG_NAME, 1)]
    fake = SimpleNamespace(
        inputs=inputs,
        default=SimpleNamespace(device=(0, 0)),
        query_hostapis=lambda: [
            {"name": "MME", "default_input_device": 0},
            {"name": WASAPI, "default_input_device": 2},
        ],
        query_devices=lambda: [
            {"name": name, "hostapi": api, "max_input_channels": 2, "default_samplerate": 48e3}
            for name, api in inputs
        ],
        WasapiSettings=dict,
    )
    monkeypatch.setattr(portaudio, "library", lambda: fake)
    return fake


def test_wasapi_is_preferred_and_converts(windows, monkeypatch):
    opened = []
    monkeypatch.setattr(portaudio, "start_stream", lambda **settings: opened.append(settings))
    with Microphone():
        assert (opened[0]["device"], opened[0]["extra_settings"]) == (2, {"auto_convert": True})


@pytest.mark.parametrize("number", [1, 3])
def test_a_twin_is_found_again_when_the_numbers_have_changed(windows, number):
    chosen = choose_device(query_devices(), number)
    windows.inputs.insert(0, ("Headset", 0))
    assert choose_device(query_devices(), chosen).number == number + 1


def test_lost_audio_is_found_by_the_clock_and_late_audio_is_not_lost(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(backlog, "time", clock)
    waiting, gaps = backlog.Backlog(48_000, by_clock=True), []
    for block in range(4000):
        due_s = block * 128 / 48_000 * 1.0002 + 0.3 * (block >= 3000)
        clock.monotonic = lambda due_s=due_s: max(due_s, 2.2) if 2 < due_s < 2.2 else due_s
        waiting.put(np.zeros(128))
        gaps += [part.samples for part in waiting.take(0) if isinstance(part, Gap)]
    assert gaps == [pytest.approx(0.3 * 48_000, abs=50)]


def test_keys_on_macos_need_their_permission(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setitem(sys.modules, "pynput", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "HIServices", SimpleNamespace(AXIsProcessTrusted=bool))
    with pytest.raises(OutputError, match="Accessibility"):
        KeyOutput({"clap": Rule(key="a")})
