"""Synthetic everyday noises, which teach a listening model what to stay quiet about."""

import numpy as np

from timbrel.training.augmentation import log_uniform, noise, random_colour

Generator = np.random.Generator


def _filtered(
    samples: np.ndarray, rate: int, rng: Generator, centres: list[float], octaves: float
) -> np.ndarray:
    hz = np.fft.rfftfreq(len(samples), 1 / rate)
    distances = np.log2((hz + 10) / np.array(centres)[:, None]) / octaves
    gain = (1 / (1 + distances**2) ** 1.5).sum(axis=0) * random_colour(hz, 4, rng)
    return np.fft.irfft(np.fft.rfft(samples) * gain, len(samples))


def _swell(time: np.ndarray, rise: float, fall: float) -> np.ndarray:
    return -np.expm1(-time / rise) * np.exp(-time / fall)


def clink(time: np.ndarray, rate: int, rng: Generator) -> np.ndarray:
    """Something hard that rings: crockery, keys, a knock on wood."""
    lowest, ring = log_uniform(rng, 150, 5000), log_uniform(rng, 0.004, 0.12)
    impacts = np.zeros(len(time))
    for _ in range(rng.integers(2, 12)):
        hz = lowest * log_uniform(rng, 1, 6)
        if hz < 0.48 * rate:
            impacts += (
                rng.normal()
                * np.sin(2 * np.pi * hz * time)
                * np.exp(-time / (ring * log_uniform(rng, 0.4, 2)))
            )
    if rng.random() < 0.4:
        bounce = int(rate * log_uniform(rng, 0.004, 0.06))
        impacts[bounce:] += rng.uniform(0.3, 1.5) * impacts[:-bounce].copy()
    return impacts + log_uniform(rng, 0.02, 1) * rng.standard_normal(len(time)) * np.exp(
        -time / 0.002
    )


def burst(time: np.ndarray, rate: int, rng: Generator) -> np.ndarray:
    """Shaped noise: a click, a thud, a splash, a breath."""
    hiss = rng.standard_normal(len(time)) * _swell(
        time, log_uniform(rng, 0.0002, 0.08), log_uniform(rng, 0.002, 0.3)
    )
    return _filtered(hiss, rate, rng, [log_uniform(rng, 60, 9000)], log_uniform(rng, 0.5, 4))


def syllable(time: np.ndarray, rate: int, rng: Generator) -> np.ndarray:
    """A voice of any size, sometimes after a consonant."""
    pitch = log_uniform(rng, 85, 600) * np.exp(rng.normal(0, 0.6) * time)
    buzz = np.diff(np.floor(np.cumsum(pitch) / rate), prepend=0) + 0.005 * rng.standard_normal(
        len(time)
    )
    formants = [
        log_uniform(rng, 280, 900),
        log_uniform(rng, 900, 2400),
        log_uniform(rng, 2400, 3600),
    ]
    vowel = _filtered(buzz, rate, rng, formants[: rng.integers(1, 4)], 0.3)
    vowel *= _swell(time, log_uniform(rng, 0.004, 0.06), 1) / (
        1 + (time / rng.uniform(0.1, 0.45)) ** 8
    )
    if rng.random() < 0.5:
        consonant = burst(time, rate, rng)
        wait = int(rate * rng.uniform(0.01, 0.08))
        vowel = np.append(np.zeros(wait), vowel[:-wait]) + consonant * (
            abs(vowel).max() / abs(consonant).max() * log_uniform(rng, 0.05, 0.6)
        )
    return vowel


def rustle(time: np.ndarray, rate: int, rng: Generator) -> np.ndarray:
    """Noise that flickers: paper, clothes, running water."""
    knots = int(log_uniform(rng, 6, 150))
    flicker = np.exp(
        np.interp(
            time, np.linspace(0, time[-1], knots), rng.normal(0, rng.uniform(0.3, 1.5), knots)
        )
    )
    return _filtered(
        rng.standard_normal(len(time)) * flicker,
        rate,
        rng,
        [log_uniform(rng, 200, 6000)],
        log_uniform(rng, 1, 4),
    )


def rumble(time: np.ndarray, rate: int, rng: Generator) -> np.ndarray:
    """Wind on the microphone, or a hand on its stand."""
    gust = _swell(time, log_uniform(rng, 0.005, 0.1), log_uniform(rng, 0.04, 0.6))
    hiss = rng.standard_normal(len(time)) * gust
    return _filtered(hiss, rate, rng, [log_uniform(rng, 40, 200)], log_uniform(rng, 0.4, 1.2))


def room_tone(time: np.ndarray, rate: int, rng: Generator) -> np.ndarray:
    """Steady noise, perhaps with a hum."""
    hum = sum(rng.normal() * np.sin(2 * np.pi * 55 * harmonic * time) for harmonic in (1, 2, 3))
    return noise(len(time), rate, rng) + hum * rng.choice([0, 0, 0.5])


MAKERS = (clink, burst, syllable, clink, rustle, burst, clink, syllable, rustle, room_tone, rumble)


def stranger(number: int, rate: int) -> np.ndarray:
    """Half a second of one of an endless, fixed series of noises."""
    rng = np.random.default_rng([3, number])
    samples = MAKERS[number % len(MAKERS)](np.arange(rate // 2) / rate, rate, rng)
    return (0.3 * samples / abs(samples).max()).astype(np.float32)
