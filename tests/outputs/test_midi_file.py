import io
import subprocess
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile
from support import at_rate, hiss, mix, require, run, write

from timbrel.outputs.midi_file import midi_bytes
from timbrel.outputs.notes import Instrument

RATE = 32_000
FONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
DRUMS = Instrument({"kick": -20, "hihat": -20}, {})


def notes_of(file):
    """(seconds, ticks, message) for each note that starts."""
    seconds = np.cumsum([message.time for message in file])
    ticks = np.cumsum([message.time for message in file.tracks[0]])
    return [each for each in zip(seconds, ticks, file, strict=True) if each[2].type == "note_on"]


def written(starts, tempo=None):
    sounds = [
        {
            "label": "hihat" if n % 2 else "kick",
            "start": at,
            "end": at + 0.7,
            "peak_db": -20 - 12 * (n % 2),
        }
        for n, at in enumerate(starts)
    ]
    return mido.MidiFile(file=io.BytesIO(midi_bytes(sounds, DRUMS, tempo)))


def test_fluidsynth_plays_the_notes_where_the_take_had_its_sounds(model_path, tmp_path):
    require("fluidsynth")
    if not FONT.exists():
        pytest.skip("needs the Debian package timgm6mb-soundfont")
    played = {1.13 + 0.43 * n: ("kick", "hihat")[n % 2] for n in range(16)}
    sounds = {at: np.trim_zeros(at_rate(label, 3, RATE)) for at, label in played.items()}
    take = write(tmp_path / "take.wav", mix(hiss(9, RATE, 1e-4), RATE, sounds), RATE)
    assert run("tag", model_path, take, "-o", tmp_path / "take.mid").returncode == 0
    command = ["fluidsynth", "-niq", "-R0", "-C0", "-F", "out.wav", FONT, "take.mid"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    def onsets(path):
        samples, rate = soundfile.read(path, always_2d=True)
        around = [abs(samples[round((at - 0.05) * rate) :][: rate // 5, 0]) for at in played]
        return [np.argmax(part > part.max() / 4) / rate for part in around]

    assert onsets(tmp_path / "out.wav") == pytest.approx(onsets(take), abs=0.01)


def test_the_map_gives_several_notes_and_a_fixed_velocity(model_path, tmp_path):
    take = mix(hiss(3, RATE), RATE, {1: at_rate("kick", 3, RATE), 2: at_rate("hihat", 3, RATE)})
    write(tmp_path / "take.wav", take, RATE)
    (tmp_path / "map.toml").write_text("[kick]\nnote = [35, 49]\nvelocity = 77\nchannel = 3")
    command = "tag", model_path, "take.wav", "--format", "midi", "--map", "map.toml", "--tempo", 90
    assert run(*command, cwd=tmp_path).returncode == 2
    assert run(*command, "-o", "tracks/", cwd=tmp_path).returncode == 0
    notes = [note for *_, note in notes_of(mido.MidiFile(tmp_path / "tracks/take.mid"))]
    assert [(note.note, note.channel) for note in notes] == [(35, 2), (49, 2), (42, 9)]
    assert notes[0].velocity == notes[1].velocity == 77


@pytest.mark.parametrize("first", [0, 0.01, 0.37, 5.2])
@pytest.mark.parametrize("hurry", [0, 0.0001], ids=["steady", "hurrying"])
def test_beats_fall_on_the_grid_and_notes_keep_their_times(first, hurry):
    starts = first + np.append(0, np.cumsum(30 / 107 - hurry * np.arange(127)))
    file = written(starts)
    seconds, ticks, _ = zip(*notes_of(file), strict=True)
    assert seconds == pytest.approx(starts, abs=0.001)
    bar_line = max(
        np.cumsum([m.time for m in file.tracks[0]])
        * [m.type == "time_signature" for m in file.tracks[0]]
    )
    beats = (ticks - bar_line) / file.ticks_per_beat
    assert beats - 4 * round(beats[0] / 4) == pytest.approx(np.arange(128) / 2, abs=0.04)


@pytest.mark.parametrize("starts", [[], [1.0], [0.5, 0.6, 0.7, 3.0]])
def test_a_given_tempo_is_kept_and_every_note_is_ended_before_it_is_struck_again(starts):
    file = written(starts, tempo=80)
    assert [m.tempo for m in file if m.type == "set_tempo"] == [750_000]
    assert [time for time, *_ in notes_of(file)] == pytest.approx(starts, abs=0.001)
    kicks = [message.type for message in file if getattr(message, "note", 0) == 36]
    assert kicks == ["note_on", "note_off"] * len(starts[::2])
    assert len(notes_of(written(starts))) == len(starts)
