"""Helpers that build stream tasks: a train/ folder, a long take.flac and its take.txt."""

import numpy as np
import soundfile as sf
import soxr
from scipy import signal


def read(path, rate=None):
    samples, native = sf.read(path, dtype="float32", always_2d=True)
    samples = samples.mean(axis=1)
    return (soxr.resample(samples, native, rate), rate) if rate else (samples, native)


def write(path, samples, rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    sf.write(path, np.clip(samples, -1, 1), rate, subtype="PCM_16")


def write_labels(path, spans):
    path.write_text("".join(f"{a:.4f}\t{b:.4f}\t{name}\n" for a, b, name in spans))


def write_take(task, samples, rate, spans):
    write(task / "take.flac", samples, rate)
    write_labels(task / "take.txt", spans)


def extent(samples, rate, floor_db, smooth=0.001):
    """First and last sample within floor_db of the loudest."""
    width = max(1, int(rate * smooth))
    power = signal.lfilter(np.ones(width) / width, 1, samples**2)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-floor_db / 10))
    return loud[0], loud[-1] + 1


def through_room(samples, rate, room, noise, snr_db, level, low_hz=100):
    """As a small microphone about a metre away hears it: half as much echo as direct sound."""
    response, _ = read(room, rate)
    response = response[np.abs(response).argmax() :][: rate // 2].copy()
    response[: rate // 400] = 0
    response *= 0.5 / np.linalg.norm(response)
    response[0] = 1
    wet = signal.oaconvolve(samples, response)[: len(samples)]
    band = signal.butter(2, [low_hz, min(12000, 0.47 * rate)], "band", fs=rate, output="sos")
    hiss = np.resize(read(noise, rate)[0], len(wet))
    return signal.sosfilt(band, wet) + hiss / hiss.std() * level * 10 ** (-snr_db / 20)


def loudness(samples, rate):
    """RMS of the loudest 100 ms."""
    width = rate // 10
    energy = np.cumsum(np.pad(samples.astype("f8") ** 2, width))
    return np.sqrt((energy[width:] - energy[:-width]).max() / width)
