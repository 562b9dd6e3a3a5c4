import os
import select

import numpy as np
import pytest
import soundfile
from rig import eventually, virtual_mic
from support import TIMBREL, posix_only, run

from timbrel.outputs.recording import Recording

RATE = 16_000


def knocks(path, peaks):
    """Sharp, ringing knocks, 0.7 s apart, over a faint hiss."""
    time = np.arange(round(0.7 * RATE)) / RATE
    knock = np.cos(2 * np.pi * 700 * time) * np.exp(-time / 0.02)
    samples = np.concatenate([peak * knock for peak in (0, *peaks)])
    samples += np.random.default_rng(0).normal(0, 1e-4, len(samples))
    soundfile.write(path, samples.clip(-1, 1), RATE)
    return path


def takes(folder):
    return [soundfile.read(path)[0] for path in sorted(folder.glob("*.wav"))]


def test_each_sound_gets_a_file_with_its_attack_and_clipping_is_pointed_out(tmp_path):
    done = run("record", tmp_path, "knock", "--input", knocks(tmp_path / "in.wav", [0.2, 0.5, 3]))
    assert [abs(take).max() for take in takes(tmp_path / "knock")] == pytest.approx(
        [0.2, 0.5, 1], abs=0.01
    )
    assert all(abs(take[:8]).max() < 0.01 for take in takes(tmp_path / "knock"))
    assert "number 3 is clipped" in done.stderr and "Saved 3 files" in done.stderr


def test_a_second_sitting_neither_overwrites_nor_undoes_the_first(tmp_path):
    first, second = Recording(tmp_path, "a"), Recording(tmp_path, "a")
    kept = first.keep(np.full(9, 0.5), RATE)
    assert second.keep(np.full(9, 0.25), RATE) != kept
    assert second.undo() and not second.undo()
    assert [take[0] for take in takes(tmp_path / "a")] == [0.5]


def test_lasting_sounds_and_background_go_by_the_clock(tmp_path):
    source = ("--input", knocks(tmp_path / "in.wav", [0.2] * 30))
    run("record", tmp_path, "rain", "--seconds", 1.5, "--count", 2, *source)
    run("record", tmp_path, "_background", *source)
    assert [len(take) / RATE for take in takes(tmp_path / "rain")] == [1.5, 1.5]
    assert [len(take) / RATE for take in takes(tmp_path / "_background")] == [20, 1.7]


@pytest.mark.parametrize(
    ("label", "cause"),
    [("../up", "cannot be a label"), ("a", "No sound"), ("_background", "muted")],
)
def test_nothing_is_saved_from_silence_or_under_a_bad_label(tmp_path, label, cause):
    soundfile.write(tmp_path / "in.flac", np.zeros(2 * RATE), RATE)
    done = run("record", tmp_path / "sounds", label, "--input", tmp_path / "in.flac")
    assert done.returncode == 1 and cause in done.stderr
    assert not list(tmp_path.rglob("*.wav"))


@posix_only
def test_in_a_terminal_there_is_a_meter_and_undo(start, tmp_path):
    import pty
    import termios

    audio = knocks(tmp_path / "in.wav", [0.2, 0, 0, 0, 0.5, 0, 0, 0])
    keyboard, terminal = pty.openpty()
    usual, screen = termios.tcgetattr(terminal), bytearray()
    record = start(
        *virtual_mic(audio, *TIMBREL, "record", tmp_path, "knock"),
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        env={**os.environ, "TERM": "xterm"},
    )

    def shows(text):
        while select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 4096))
        return text in screen

    eventually(lambda: shows(b"knock: 1"))
    os.write(keyboard, b"u")
    eventually(lambda: shows(b"Removed") and screen.count(b".wav") == 3)
    os.write(keyboard, b"q")
    eventually(lambda: shows(b"Saved 1 file"))
    assert record.wait() == 0
    assert b"level" in screen and termios.tcgetattr(terminal) == usual
    assert [abs(take).max() > 0.35 for take in takes(tmp_path / "knock")] == [True]
    os.close(keyboard)
    os.close(terminal)
