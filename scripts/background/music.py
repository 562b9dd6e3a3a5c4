"""Random tunes and beats, played by FluidSynth with the FluidR3 General MIDI font."""

import subprocess
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile
from numpy.random import Generator
from synthesis import RATE

FONT = "/usr/share/sounds/sf2/FluidR3_GM.sf2"
SCALES = [[0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10]]
DRUM_CHANNEL = 9
KITS = [0, 8, 16, 24, 25, 32, 40]
TICKS_A_SECOND = 960  # At the default tempo and resolution of a MIDI file.

Note = tuple[float, float, int, int, int]
"""Start and length in seconds, channel, pitch and velocity."""


def _rendered(programs: dict[int, int], notes: list[Note]) -> np.ndarray:
    timed = [
        (0.0, mido.Message("program_change", channel=c, program=p)) for c, p in programs.items()
    ]
    for start, length, channel, pitch, velocity in notes:
        note = mido.Message("note_on", channel=channel, note=pitch, velocity=velocity)
        timed += [(start, note), (start + length, note.copy(velocity=0))]
    track, before = mido.MidiTrack(), 0
    for time, message in sorted(timed, key=lambda pair: pair[0]):
        track.append(message.copy(time=round(time * TICKS_A_SECOND) - before))
        before += track[-1].time
    with tempfile.TemporaryDirectory() as folder:
        score, played = Path(folder, "tune.mid"), Path(folder, "tune.wav")
        mido.MidiFile(tracks=[track]).save(score)
        options = ["-niq", "-r", str(RATE), "-O", "float", "-o", "synth.dynamic-sample-loading=1"]
        subprocess.run(
            ["fluidsynth", *options, "-F", played, FONT, score], check=True, capture_output=True
        )
        return soundfile.read(played)[0].mean(axis=1)


def tune(rng: Generator, seconds: float) -> np.ndarray:
    """One to four instruments, more than half of the time with drums."""
    step_s, key, scale = 15 / rng.uniform(65, 170), rng.integers(12), SCALES[rng.integers(3)]
    steps, notes, programs = int(seconds / step_s), [], {}
    for channel in range(rng.integers(1, 5)):
        is_bass = channel == 1
        programs[channel] = int(rng.integers(32, 40) if is_bass else rng.integers(120))
        root = key + (28 if is_bass else rng.choice([43, 48, 55, 60, 67]))
        lengths = [[1, 2, 2], [2, 2, 4], [4, 4, 8], [8, 16]][rng.integers(4)]
        chord = [0, 2, 4] if not is_bass and rng.random() < 0.35 else [0]
        legato, step, degree = rng.uniform(0.4, 1), 0, 0
        while step < steps:
            length, degree = rng.choice(lengths), np.clip(degree + rng.integers(-2, 3), -3, 9)
            for above in chord * (rng.random() < 0.85):
                octave, place = divmod(degree + above, len(scale))
                pitch, velocity = int(root + 12 * octave + scale[place]), int(rng.integers(55, 120))
                notes.append((step * step_s, length * step_s * legato, channel, pitch, velocity))
            step += length
    if rng.random() < 0.6:
        programs[DRUM_CHANNEL] = int(rng.choice(KITS))
        drums = {36: (8, 0), 38: (8, 4), 42: (2, 0), int(rng.integers(41, 82)): (16, 6)}
        for step in range(steps):
            for pitch, (every, place) in drums.items():
                if rng.random() < (0.9 if step % every == place else 0.08):
                    notes.append(
                        (step * step_s, 0.1, DRUM_CHANNEL, pitch, int(rng.integers(50, 120)))
                    )
    return _rendered(programs, notes)[: round((seconds + 0.4) * RATE)]
