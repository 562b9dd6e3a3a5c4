"""Tone against noise: flatness, how steady the partials are, periodicity and pitch."""

from functools import lru_cache

import numpy as np

from timbrel.dsp.matrices import pooling
from timbrel.features.sound import Sound

# Frames overlap by three quarters, so every second one says nearly all there is to say here.
# In a sound of over a second, every fourth one does.
LONG_FRAMES = 125
OCTAVE_EDGES_HZ = np.array([60, 250, 500, 1000, 2000, 4000, 8000, 16000])
# Partials are compared 32 and 96 ms apart, in frames that share no samples.
STEADY_LAGS = (4, 12)
PITCH_TOP_HZ = 3800
PERIODS = np.geomspace(1 / 1000, 1 / 62, 96)
LOG_PERIODS = np.log(PERIODS).astype(np.float32)
PERIOD_GROUPS = 12


@lru_cache(maxsize=64)
def _matrices(bin_hz: float, bins: int, top_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """The averages over each octave, and the cosines that turn a spectrum into periodicity."""
    hz = np.arange(bins)[:, None] * bin_hz
    octaves = int(np.sum(OCTAVE_EDGES_HZ[:-1] < 0.9 * top_hz))
    edges = np.minimum(OCTAVE_EDGES_HZ[: octaves + 1], top_hz)
    # Each bin counts by how much of it is inside, so that the sample rate does not show.
    inside = np.minimum(hz + bin_hz / 2, edges[1:]) - np.maximum(hz - bin_hz / 2, edges[:-1])
    inside = np.maximum(inside, 0)
    averages = inside / np.maximum(inside.sum(axis=0), 1)
    periodic = np.cos(2 * np.pi * hz[: int(PITCH_TOP_HZ / bin_hz)] * np.append(PERIODS, 0))
    return averages.astype(np.float32), periodic.astype(np.float32)


def _mean_and_spread(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = weights @ values
    return mean, np.sqrt(weights @ np.square(values - mean))


def measure(sound: Sound) -> dict[str, np.ndarray]:
    # Counting from the loudest frame picks the same frames however the sound is padded.
    stride = 4 if len(sound.energy) > LONG_FRAMES else 2
    chosen = slice(int(sound.energy.argmax()) % stride, None, stride)
    weights = sound.weights[chosen] / sound.weights[chosen].sum()
    octaves, periodic = _matrices(sound.bin_hz, sound.spectra.shape[1], sound.top_hz)
    power = sound.spectra[chosen] * (1 / sound.peak_power)
    power += np.float32(1e-8)
    level = np.log(power)
    peakiness = np.log(power @ octaves + 1e-8) - level @ octaves
    peakiness, peakiness_spread = _mean_and_spread(peakiness, weights)

    partials = level[:, 4:] + level[:, :-4]
    partials *= -0.5
    partials += level[:, 2:-2]
    strength = np.square(partials) @ octaves[2:-2] + 0.05
    steadiness = []
    for lag in (frames // stride for frames in STEADY_LAGS):
        shared = (partials[lag:] * partials[:-lag]) @ octaves[2:-2]
        steadiness.append(weights[:-lag] @ (shared / np.sqrt(strength[lag:] * strength[:-lag])))

    correlation = np.sqrt(power[:, : len(periodic)]) @ periodic
    correlation = correlation[:, :-1] / correlation[:, -1:]
    clarity, period = correlation.max(axis=1), LOG_PERIODS[correlation.argmax(axis=1)]
    lag = STEADY_LAGS[0] // stride
    wobble = weights[lag:] @ np.minimum(np.abs(period[lag:] - period[:-lag]), 0.2)
    pitch = *_mean_and_spread(clarity, weights), *_mean_and_spread(period, weights)
    return {
        "peakiness": np.log(np.maximum(peakiness, 0) + 0.1),
        "peakiness_spread": np.log(peakiness_spread + 0.05),
        "partials": np.log(weights @ strength),
        "steadiness": np.array(steadiness),
        "pitch": np.array([*pitch, np.log(wobble + 0.002)]),
        "periodicity": weights @ np.maximum(correlation, 0) @ pooling(len(PERIODS), PERIOD_GROUPS),
    }
