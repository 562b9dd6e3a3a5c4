"""What many tests share: paths, running the program, and skipping with a reason."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
VIRTUAL_MIC = ROOT / "scripts" / "virtual-mic"
TIMBREL = [sys.executable, "-m", "timbrel"]
# In the words of POSIX, of Windows and of Wine.
NO_SUCH_FILE = "(No such file|The system cannot find|File not found)"

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such thing")
makes_links = pytest.mark.skipif(sys.platform == "win32", reason="Wine cannot make symbolic links")


def limited_to(name, limit):
    """A `preexec_fn` that sets one of a process's resource limits."""
    import resource

    return lambda: resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))


def run(*arguments, **options):
    """Runs the real program and returns the finished process."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 300, **options}
    return subprocess.run([*TIMBREL, *map(str, arguments)], **options)


def require(program, package=None):
    """Skips the test when a system program is missing. CI fails on any skip."""
    if sys.platform == "win32" or not shutil.which(program):
        pytest.skip(f"needs {program} (the package {package or program})")


def sample(label, number=0):
    """One of the bundled samples, and its rate."""
    return soundfile.read(sorted((SAMPLES / label).iterdir())[number], dtype="float32")


def copy_samples(folder, **counts):
    """A training folder with the first few samples of some labels."""
    for label, count in counts.items():
        (folder / label).mkdir(parents=True)
        for path in sorted((SAMPLES / label).iterdir())[:count]:
            shutil.copy(path, folder / label)
    return folder


def write(path, samples, rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return path


def hiss(seconds, rate, level=3e-4, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate)).astype("float32")


def mix(under, rate, sounds):
    """`under`, with each of `sounds` added at its time in seconds."""
    mixed = under.copy()
    for time, samples in sounds.items():
        mixed[round(time * rate) :][: len(samples)] += samples
    return mixed


def at_rate(label, number, rate):
    return soxr.resample(*sample(label, number), rate)


def talk(text, rate, voice="en-us", speed=160):
    """Synthetic speech, with no silence around it."""
    require("espeak-ng")
    command = ["espeak-ng", "-v", voice, "-s", str(speed), "--stdout", text]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    samples, own_rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    return soxr.resample(np.trim_zeros(samples), own_rate, rate) / 4


def heard(model, samples, rate, **options):
    """The "end" events of some audio, in the order of their starts."""
    listener = model.listener(rate, **options)
    events = listener.push(samples) + listener.close()
    return sorted((event for event in events if event.kind == "end"), key=lambda e: e.start)
