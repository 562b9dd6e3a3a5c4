import select
import socket

import numpy as np
import pytest
import soundfile
from pythonosc.osc_message import OscMessage
from rig import PERFORMANCE, eventually, free_port, sound
from support import ROOT, require, run

from timbrel.errors import DataError
from timbrel.outputs.osc import OscOutput, parse_address
from timbrel.outputs.relay import Relay


def test_addresses():
    assert parse_address("9000") == ("127.0.0.1", 9000)
    assert parse_address("[::1]:57120") == ("::1", 57120)
    for wrong in ("localhost", "localhost:0", "localhost:70000", "localhost:90/x", ""):
        with pytest.raises(DataError, match="HOST:PORT"):
            parse_address(wrong)


def test_a_missing_receiver_is_reported_once_and_misses_nothing_once_it_starts(said):
    port = free_port(socket.SOCK_DGRAM)
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.settimeout(30)
        with Relay(OscOutput(f"localhost:{port}")) as relay:
            for event in (*sound("lost"), *sound("lost"), sound("lost")[0]):
                relay.send(event)
            relay.do(lambda: receiver.bind(("127.0.0.1", port)))
            for event in sound("a b/#+é", level_db=np.float32(-6)):
                relay.send(event)
        began, ended = (OscMessage(receiver.recv(999)) for _ in range(2))
    assert (began.address, began.params) == ("/timbrel/start", ["a b/#+é", 0.75, -6])
    assert (ended.address, ended.params) == ("/timbrel/end", ["a b/#+é", 0.25, 0.5, 0.25, 1])
    assert ["nothing is listening" in message for message in said] == [True]


def test_the_shipped_patch_hears_listen(start, tmp_path, model_path, performance_events):
    require("pd", "puredata-core")
    port = free_port(socket.SOCK_DGRAM)
    patch = tmp_path / "timbrel.pd"
    patch.write_text((ROOT / "docs" / "timbrel.pd").read_text().replace("9000", str(port)))
    pd = start("pd", "-nogui", "-noaudio", "-nomidi", "-noprefs", "-nrt", "-send", "ready 1", patch)
    eventually(lambda: "ready" in pd.err)  # Pd complains of that message after loading the patch.
    done = run("listen", model_path, "--input", PERFORMANCE, "--osc", f"127.0.0.1:{port}")
    assert (done.returncode, done.stderr) == (0, "")

    def printed():
        lines = [line.split() for line in pd.err.splitlines()]
        return [(line[0][:-1], line[1]) for line in lines if line[0] in ("start:", "end:")]

    eventually(lambda: len(printed()) == len(performance_events))
    assert printed() == [(event["event"], event["label"]) for event in performance_events]
    assert "couldn't create" not in pd.err and "connection failed" not in pd.err


def test_the_steady_stream_follows_the_sound(model_path, tmp_path):
    soundfile.write(tmp_path / "low.wav", 0.5 * np.sin(np.arange(16_000) * 2 * np.pi / 200), 16_000)
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        options = ("--osc", receiver.getsockname()[1], "--osc-axes")
        assert run("listen", model_path, "--input", tmp_path / "low.wav", *options).returncode == 0
        messages = []
        while select.select([receiver], [], [], 0)[0]:
            messages.append(OscMessage(receiver.recv(999)))
    readings = [message.params for message in messages if message.address == "/timbrel/axes"]
    assert len(readings) == pytest.approx(31, abs=2)
    bass, treble, _, level_db = readings[-1]
    assert bass > 0.8 > 0.2 > treble and level_db == pytest.approx(-9, abs=3)
