import os
import re
import secrets
import signal
import subprocess

import pytest
from rig import eventually, sound
from support import require, run

from timbrel.errors import OutputError
from timbrel.outputs.midi import MidiOutput
from timbrel.outputs.notes import Instrument

PORT = "midi-monitor:input"


def ports():
    return subprocess.run(["jack_lsp"], capture_output=True, text=True).stdout


@pytest.fixture
def synth(start, monkeypatch):
    """A function that starts a MIDI monitor, and a JACK server with no hardware if none runs."""
    pytest.importorskip("rtmidi")
    require("jackd", "jackd2")
    name = f"timbrel-{secrets.token_hex(4)}"
    monkeypatch.setenv("JACK_DEFAULT_SERVER", name)
    monkeypatch.setenv("JACK_NO_START_SERVER", "1")
    # Synchronous, so that a busy computer delays a cycle instead of dropping its messages.
    server = ("jackd", "--name", name, "--no-realtime", "--sync", "-d", "dummy", "-p", "256")

    def monitor():
        if not ports():
            monitor.server = start(*server)
            eventually(ports)
        child = start("stdbuf", "-oL", "jack_midi_dump")
        child.stop_signal = signal.SIGINT  # Any other leaves the server waiting for it.
        eventually(lambda: PORT in ports())
        return child

    return monitor


def messages(monitor, count):
    def seen():
        return re.findall(r": ([89][0-9a-f] \w\w \w\w)", monitor.out)

    eventually(lambda: len(seen()) >= count)
    return seen()


def test_overlapping_notes_and_a_port_that_comes_back(synth):
    monitor = synth()
    output = MidiOutput("MONITOR", Instrument({"kick": -20}, {}))
    first, second = sound("kick", 1.0), sound("kick", 1.1, level_db=-32)
    for event in (first[0], second[0], first[1], *sound("unknown")):
        output.send(event)
    assert messages(monitor, 3) == ["99 24 5a", "89 24 00", "99 24 2d"]

    monitor.stop()
    eventually(lambda: PORT not in ports())
    with pytest.raises(OutputError, match="gone"):
        output.check()
    monitor = synth()
    output.check()
    for event in first:
        output.send(event)
    assert messages(monitor, 2) == ["99 24 5a", "89 24 00"]
    output.close()


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_no_note_sticks_however_listen_ends(synth, listen_until, tmp_path, name):
    monitor = synth()
    (tmp_path / "map.toml").write_text("[violin]\nnote = 69\nchannel = 2")
    listen, _ = listen_until("violin", "--midi", "monitor", "--map", tmp_path / "map.toml")
    eventually(lambda: "91 45" in monitor.out)
    listen.process.send_signal(signal.Signals[name])
    eventually(lambda: "81 45 00" in monitor.out and "RtMidi" not in ports())
    eventually(lambda: len(messages(monitor, 2)) % 2 == 0)
    played = messages(monitor, 2)
    assert sorted(one[1:5] for one in played if one[0] == "9") == sorted(
        one[1:5] for one in played if one[0] == "8"
    )


def test_a_port_of_its_own_outlives_a_restart_of_jack(synth, listen_until):
    monitor = synth()
    listen, _ = listen_until("kick", "--midi")
    eventually(lambda: "Timbrel:Timbrel" in ports())
    eventually(lambda: "kick 36/10" in listen.err)
    monitor.stop()
    synth.server.stop()
    eventually(lambda: "failed" in listen.err)
    synth()
    eventually(lambda: "works again" in listen.err and "Timbrel:Timbrel" in ports())
    listen.process.terminate()
    assert listen.wait() == 0


def test_a_missing_port_is_an_error_that_lists_the_others(synth, model_path):
    synth()
    done = run("listen", model_path, "--midi", "no such synth")
    assert done.returncode == 1
    assert PORT in done.stderr


def test_a_missing_extra_gets_its_install_command(model_path, tmp_path):
    (tmp_path / "mido.py").write_text("raise ModuleNotFoundError(name='mido')")
    done = run("listen", model_path, "--midi", env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1
    assert "pip install" in done.stderr and "[midi]" in done.stderr
