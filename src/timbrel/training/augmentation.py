"""Copies of a clip as other rooms, microphones and days would give it. All of it is synthetic."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from timbrel.dsp.frames import quick_size


@dataclass(frozen=True)
class Acoustics:
    """The range of rooms and microphones that copies are drawn from."""

    seconds: float
    """The length of the impulse response."""
    decay_seconds: tuple[float, float]
    direct_db: tuple[float, float]
    """The direct sound over its echoes."""
    colour_db: float
    thin_share: float
    """Of microphones with little bass, as in a laptop."""


ANY_ROOM = Acoustics(
    0.6, decay_seconds=(0.15, 0.9), direct_db=(-9, 10), colour_db=4, thin_share=0.3
)
# Live sounds are mostly made near the microphone that they were taught with.
CLOSE_UP = Acoustics(0.35, decay_seconds=(0.05, 0.6), direct_db=(0, 20), colour_db=6, thin_share=0)
ROOMS = 128
SPEED_SPREAD = 0.05
# A quarter of the microphones are headsets at 16 kHz; the others roll off gently.
HEADSET_FILTER = (7400, 60)
NOISES = 8
NOISE_SECONDS = 2
DENOISING_HOP_SECONDS = 0.008
CODEC_HOP_SECONDS = (0.003, 0.012)
CODEC_TOP_HZ = (9000, 16_000)
CODEC_RANGE_DB = (35, 65)


def is_headset(room: int) -> bool:
    return room % 4 == 3


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Even on a log scale, as pitches and durations are."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_colour(hz: np.ndarray, depth_db: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth random gain for each frequency, wandering by about `depth_db`."""
    knots = np.arange(5, 15, 0.75)
    curve = np.interp(np.log2(hz + 20), knots, rng.normal(0, depth_db, len(knots)))
    return 10 ** (curve / 20)


@lru_cache(maxsize=4 * ROOMS)
def room_response(rate: int, acoustics: Acoustics, number: int) -> np.ndarray:
    """The impulse response of one of a fixed set of rooms, each with its own microphone."""
    rng = np.random.default_rng([1, number])
    size = quick_size(rate * acoustics.seconds)
    hz, time = np.fft.rfftfreq(size, 1 / rate), np.arange(size) / rate
    decay_seconds, direct_db = (
        rng.uniform(*acoustics.decay_seconds),
        rng.uniform(*acoustics.direct_db),
    )
    colour = random_colour(hz, acoustics.colour_db, rng)
    colour /= np.sqrt(1 + (log_uniform(rng, 20, 180) / (hz + 1)) ** 4)
    if rng.random() < acoustics.thin_share:
        colour /= np.sqrt(1 + (log_uniform(rng, 200, 1500) / (hz + 100)) ** 3)
    top_hz, order = HEADSET_FILTER if is_headset(number) else (rng.uniform(9000, 24000), 8)
    colour /= np.sqrt(1 + (hz / top_hz) ** order)
    echoes = rng.standard_normal(size) * 10 ** (-3 * time / decay_seconds) * (time > 0.002)
    tail = np.fft.rfft(echoes) / np.sqrt(1 + (hz / rng.uniform(3000, 12000)) ** 2)
    tail *= 10 ** (-direct_db / 20) / np.sqrt(np.mean(abs(tail[hz < 4000]) ** 2))
    return np.fft.irfft((1 + tail) * minimum_phase(colour), size).astype(np.float32)


def minimum_phase(gain: np.ndarray) -> np.ndarray:
    """The causal filter with these gains, which does not smear an attack backwards in time."""
    cepstrum = np.fft.irfft(np.log(np.maximum(gain, 1e-5)))
    half = len(cepstrum) // 2
    cepstrum[1:half] *= 2
    cepstrum[half + 1 :] = 0
    return np.exp(np.fft.rfft(cepstrum))


@lru_cache(maxsize=4 * NOISES)
def noise_loop(rate: int, number: int, headset: bool) -> np.ndarray:
    """Steady noise at 0 dB, from hiss to rumble, that repeats without a seam."""
    rng = np.random.default_rng([2, number])
    size = quick_size(rate * NOISE_SECONDS)
    hz = np.fft.rfftfreq(size, 1 / rate)
    colour = random_colour(hz, 4, rng) * (hz + 60) ** (-number / NOISES) * (hz > 20)
    colour[hz > HEADSET_FILTER[0]] *= not headset
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * colour, size)
    return (noise / noise.std()).astype(np.float32)


def noise(length: int, rate: int, rng: np.random.Generator, *, headset: bool = False) -> np.ndarray:
    loop = noise_loop(rate, int(rng.integers(NOISES)), headset)
    start = int(rng.integers(len(loop)))
    whole, rest = divmod(max(start + length - len(loop), 0), len(loop))
    return np.concatenate((loop[start : start + length], *[loop] * whole, loop[:rest]))


@lru_cache(maxsize=ROOMS)
def _room_spectrum(rate: int, acoustics: Acoustics, number: int, size: int) -> np.ndarray:
    return np.fft.rfft(room_response(rate, acoustics, number), size, norm="ortho")


def in_rooms(
    samples: np.ndarray, rate: int, count: int, acoustics: Acoustics, rng: np.random.Generator
) -> list[tuple[np.ndarray, float]]:
    """The clip played a little faster or slower in random rooms, and how much longer it got."""
    return _played(samples, rate, rng.integers(ROOMS, size=count).tolist(), acoustics, rng)


def _played(
    samples: np.ndarray, rate: int, rooms: list[int], acoustics: Acoustics, rng: np.random.Generator
) -> list[tuple[np.ndarray, float]]:
    length = len(samples) + int(rate * acoustics.seconds)
    # Few distinct sizes let the rooms' spectra be reused.
    size = quick_size(1.2 ** np.ceil(np.log(length) / np.log(1.2) + 0.15))
    spectrum = np.fft.rfft(samples, size, norm="ortho")
    copies = []
    for number in rooms:
        heard = spectrum * _room_spectrum(rate, acoustics, number, size)
        stretched = quick_size(round(size * np.exp(rng.normal(0, SPEED_SPREAD)), -2))
        copy = np.fft.irfft(heard, stretched, norm="forward")[: length * stretched // size]
        copies.append((copy, stretched / size))
    return copies


def elsewhere(
    samples: np.ndarray, rate: int, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The clip in random rooms, with noise 15 to 35 dB down that starts and ends beyond it."""
    rooms = rng.integers(ROOMS, size=count).tolist()
    for room, (played, _) in zip(rooms, _played(samples, rate, rooms, ANY_ROOM, rng), strict=True):
        level = played[: len(samples)].std() * 10 ** (-rng.uniform(15, 35) / 20)
        before, after = (int(rate * rng.uniform(0, longest)) for longest in (0.05, 0.6))
        mixed = noise(before + len(played) + after, rate, rng, headset=is_headset(room))
        mixed *= level
        mixed[before : before + len(played)] += played
        yield mixed


def _filtered(
    samples: np.ndarray, hop: int, gain: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Through a filter that changes with time: `gain` is given the (frames, bins) power."""
    padded = np.pad(samples, (hop, 2 * hop - len(samples) % hop)).reshape(-1, hop)
    window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)
    spectra = np.fft.rfft(np.hstack((padded[:-1], padded[1:])) * window, norm="ortho")
    power = np.square(np.abs(spectra)) + np.float32(1e-20)
    # Averaging over neighbouring bins keeps chance peaks from passing as tones.
    power[:, 1:-1] = (power[:, :-2] + power[:, 1:-1] + power[:, 2:]) / 3
    frames = np.fft.irfft(spectra * gain(power), norm="ortho") * window
    return (frames[:-1, hop:] + frames[1:, :hop]).ravel()[: len(samples)].astype(np.float32)


def without_noise(samples: np.ndarray, noise_length: int, rate: int) -> np.ndarray:
    """The clip as a quiet room would give it, by a Wiener filter. It opens with its noise."""
    hop = quick_size(rate * DENOISING_HOP_SECONDS)
    noisy = slice(1, max(noise_length // hop, 2))
    return _filtered(samples, hop, lambda p: np.maximum(1 - 5 * p[noisy].mean(axis=0) / p, 0.003))


def lossy(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """As a small MP3 has it: without its top or its faintest parts, and with attacks smeared."""
    hop = quick_size(rate * rng.uniform(*CODEC_HOP_SECONDS))
    kept = np.fft.rfftfreq(2 * hop, 1 / rate) < rng.uniform(*CODEC_TOP_HZ)
    least = 10 ** (-rng.uniform(*CODEC_RANGE_DB) / 10)
    return _filtered(samples, hop, lambda power: kept & (power > least * power.max()))
