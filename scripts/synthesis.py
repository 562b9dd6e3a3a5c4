"""Six instruments and a room, synthesised from noise and sine waves.

Each instrument takes a random generator and a `place` from 0 to 1, which sweeps its main
property (pitch, or kind of instrument), so that a dozen clips cover the whole range.
"""

import numpy as np
from numpy.random import Generator
from scipy import signal

RATE = 32_000  # The lowest rate that holds every band Timbrel analyses: the most sound a megabyte.
DRY_SHARE = 0.3  # Drum machines and close microphones have no room in them.


def times(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def gain(db: float | np.ndarray) -> np.ndarray:
    return np.power(10.0, db / 20)


def spread(rng: Generator, low: float, high: float) -> float:
    """A random value, uniform in its logarithm."""
    return low * (high / low) ** rng.random()


def unit(sound: np.ndarray) -> np.ndarray:
    return sound / np.abs(sound).max()


def filtered(sound: np.ndarray, kind: str, hz: float | list[float], order: int = 2) -> np.ndarray:
    return signal.sosfilt(signal.butter(order, hz, kind, fs=RATE, output="sos"), sound)


def resonance(sound: np.ndarray, hz: float, q: float) -> np.ndarray:
    return signal.lfilter(*signal.iirpeak(hz, q, fs=RATE), sound)


def wander(rng: Generator, t: np.ndarray, hz: float) -> np.ndarray:
    """A slow random drift of about unit size."""
    knots = np.arange(0, t[-1] + 2 / hz, 1 / hz)
    return np.interp(t, knots, rng.standard_normal(len(knots)))


def phase(hz: np.ndarray) -> np.ndarray:
    return 2 * np.pi * np.cumsum(hz) / RATE


def swell(t: np.ndarray, rise_s: float, fall_s: float) -> np.ndarray:
    """The envelope of a held note."""
    rise, fall = np.minimum(t / rise_s, 1), np.minimum((t[-1] - t) / fall_s, 1)
    return np.sin(rise * np.pi / 2) ** 2 * fall**2


def kick(rng: Generator, place: float) -> np.ndarray:
    """From a damped acoustic drum (0) to a drum machine's swept sine (1)."""
    acoustic = place < 0.45
    decay_s = spread(rng, 0.018, 0.1 if acoustic else 0.3)
    t = times(min(6.5 * decay_s, 0.55))
    sweep = rng.uniform(0.2, 1.2) if acoustic else spread(rng, 0.4, 7)
    turn = phase(rng.uniform(44, 75) * (1 + sweep * np.exp(-t / spread(rng, 0.005, 0.03))))
    sound = np.sin(turn) * np.exp(-t / decay_s)
    if acoustic:
        for ratio in (1.59, 2.14, 2.3, 2.65, 3.16, 3.6):  # The modes of a round membrane.
            ring = np.exp(-t / (decay_s * rng.uniform(0.3, 1)))
            sound += rng.uniform(0, 0.9) / ratio * np.sin(ratio * turn) * ring
        shell = filtered(rng.standard_normal(len(t)), "lowpass", spread(rng, 120, 600), 1)
        sound += gain(rng.uniform(-20, -4)) * unit(shell * np.exp(-t / spread(rng, 0.015, 0.06)))
    elif rng.random() < 0.5:
        sound = np.tanh(rng.uniform(1, 4) * sound)
    beater = filtered(rng.standard_normal(len(t)), "lowpass", spread(rng, 800, 7000))
    beater *= np.exp(-t / spread(rng, 0.001, 0.012))
    beater_db = rng.uniform(-30 if acoustic else -60, -4)
    return (unit(sound) + gain(beater_db) * unit(beater)) * swell(t, 1e-4, t[-1] / 3)


def hihat(rng: Generator, place: float) -> np.ndarray:
    """Closed, from two bronze plates (0) to a drum machine's square waves (1)."""
    decay_s = spread(rng, 0.01, 0.09)
    t = times(min(7 * decay_s, 0.4))
    noise = rng.standard_normal(len(t))
    if place < 0.6:
        hz = rng.uniform(300**0.5, 15_500**0.5, (250, 1)) ** 2
        rings = np.exp(-t / (decay_s * rng.uniform(0.4, 1.6, hz.shape)))
        modes = rng.exponential(1, hz.shape) * np.sin(2 * np.pi * hz * t + hz) * rings
        plate = unit(modes.sum(axis=0)) + rng.uniform(0.3, 1.5) * unit(noise * np.exp(-t / decay_s))
        sound = unit(filtered(plate, "highpass", spread(rng, 1000, 9000), 1))
        stick = filtered(noise, "bandpass", [spread(rng, 120, 300), spread(rng, 400, 1500)])
        sound += gain(rng.uniform(-26, -2)) * unit(stick * np.exp(-t / spread(rng, 0.008, 0.08)))
    else:
        metal = sum(signal.square(2 * np.pi * hz * t) for hz in rng.uniform(200, 850, 6))
        sound = filtered(
            metal + spread(rng, 0.1, 5) * noise,
            "highpass",
            spread(rng, 2e3, 1e4),
            rng.integers(1, 5),
        )
        sound *= np.exp(-t / (decay_s / 2))
    return sound * (1 - np.exp(-t / spread(rng, 0.0002, 0.003)))


def clap(rng: Generator, place: float) -> np.ndarray:
    """From one pair of hands (0) to several at once, as drum machines have it (1)."""
    t = times(rng.uniform(0.12, 0.26))
    hands = 1 if place < 0.6 else rng.integers(2, 5)
    decay_s = spread(rng, 0.0015, 0.007)
    envelope, start_s = np.zeros(len(t)), 0.0
    for _ in range(hands):
        since = np.maximum(t - start_s, 0)
        envelope += rng.uniform(0.5, 1) * (t >= start_s) * np.exp(-since / decay_s)
        start_s += rng.uniform(0.005, 0.013)
    tail_db = rng.uniform(-36, -16) if hands == 1 else rng.uniform(-20, -4)
    envelope += gain(tail_db) * (since > 0) * np.exp(-since / spread(rng, 0.018, 0.05))
    burst = rng.standard_normal(len(t)) * envelope
    # The air between the palms resonates: lower when they are cupped, higher when flat.
    cavity_hz = spread(rng, 500, 2000)
    cavity = unit(resonance(burst, cavity_hz, rng.uniform(2, 7)))
    cavity += rng.uniform(0.2, 0.9) * unit(resonance(burst, cavity_hz * rng.uniform(1.5, 2.6), 3))
    skin = filtered(burst, "bandpass", [spread(rng, 150, 900), spread(rng, 2500, 10_000)], 1)
    return filtered(cavity + rng.uniform(0.3, 1.2) * unit(skin), "highpass", spread(rng, 80, 500))


def whistle(rng: Generator, place: float) -> np.ndarray:
    """A person whistling one note, steady or sliding, from low (0) to high (1)."""
    t = times(spread(rng, 0.35, 0.7))
    hz = 800 * 3.4**place
    semitones = rng.choice([0.3, 2.5]) * rng.standard_normal() * (t / t[-1] - 0.5)
    semitones += 0.12 * wander(rng, t, 14) - rng.uniform(0, 2) * np.exp(-t / 0.04)
    turn = phase(hz * 2 ** (semitones / 12))
    tone = np.sin(turn) + sum(gain(rng.uniform(-55, -32)) * np.sin(n * turn) for n in (2, 3))
    noise = rng.standard_normal(len(t))
    breath = unit(resonance(noise, hz, 10)) + 0.3 * unit(filtered(noise, "lowpass", 4000, 1))
    sound = tone * gain(1.5 * wander(rng, t, 18)) + gain(rng.uniform(-34, -16)) * breath
    return sound * swell(t, rng.uniform(0.02, 0.1), rng.uniform(0.04, 0.15))


def string(rng: Generator, hz: float, *, vibrato: float, ring_s: float) -> np.ndarray:
    """A bowed string's sawtooth motion, and its ringing after the bow has left."""
    bowing_s = spread(rng, 0.4, 0.9)
    t = times(bowing_s + 2 * ring_s)
    rocking = np.sin(phase(rng.uniform(4.8, 6.5) + 0.3 * wander(rng, t, 3)))
    semitones = vibrato * rocking * np.minimum(t / rng.uniform(0.1, 0.4), 1)
    semitones += 0.02 * wander(rng, t, 5) + 0.01 * wander(rng, t, 90)
    turn = phase(hz * 2 ** (semitones / 12))
    rise_s, bow_point = spread(rng, 0.04, 0.6), rng.uniform(0.07, 0.15)
    free_s = np.maximum(t - bowing_s, 0)
    # A light bow rounds the sawtooth's corner, which takes away the high partials.
    corner, flutter_db = spread(rng, 8, 120), rng.uniform(0.3, 1.5)
    motion = np.zeros(len(t))
    for n in range(1, int(min(0.48 * RATE / hz, 3 * corner)) + 1):
        # A partial with a node under the bow is weak, and high ones die first.
        strength = (0.4 + abs(np.sin(np.pi * n * bow_point))) / n / (1 + (n / corner) ** 4)
        level = gain(flutter_db * wander(rng, t, 8)) * np.exp(-free_s * n**0.5 / ring_s)
        motion += strength * level * np.sin(n * turn + rng.uniform(0, 1))
    # The bow hair slips once a period, and scrapes most before the string has caught.
    hair = filtered(rng.standard_normal(len(t)), "lowpass", min(corner * hz / 3, 3000))
    hair *= (1.5 + np.sin(turn)) * (1 + 3 * np.exp(-t / rise_s)) * np.exp(-free_s / 0.03)
    motion = unit(motion) + gain(rng.uniform(-36, -12)) * unit(hair)
    return motion * gain(1.2 * wander(rng, t, 4)) * swell(t, rise_s, ring_s)


def body(rng: Generator, drive: np.ndarray, modes_hz: list[float], hill_hz: float) -> np.ndarray:
    """A wooden body: a few strong low modes, the bridge's broad peak, and many weak modes."""
    sound = 0.15 * drive + rng.uniform(0.4, 1.2) * resonance(drive, hill_hz, 1.5)
    for mode_hz in modes_hz:
        sound += rng.uniform(0.6, 1.5) * resonance(drive, mode_hz * rng.uniform(0.93, 1.07), 12)
    for _ in range(60):
        sound += rng.normal(0, 0.6) * resonance(drive, spread(rng, modes_hz[-1], 10_000), 35)
    return filtered(sound, "highpass", 0.8 * modes_hz[0])


def violin(rng: Generator, place: float) -> np.ndarray:
    """Bowed, from the open G string (0) to three and a quarter octaves above (1)."""
    vibrato = rng.uniform(0.1, 0.3) if place else 0.03
    drive = string(rng, 196 * 2 ** (3.25 * place), vibrato=vibrato, ring_s=spread(rng, 0.02, 0.08))
    sound = body(rng, drive, [280, 460, 540], rng.uniform(2200, 3200))
    return filtered(sound, "lowpass", rng.uniform(3000, 6000), rng.integers(2, 5))


def bass(rng: Generator, place: float) -> np.ndarray:
    """A bowed double bass, from a low C (0) to the top of the fingerboard (1)."""
    hz, vibrato = 32.7 * 2 ** (3.7 * place), rng.choice([0, 0, 0.08, 0.15])
    drive = string(rng, hz, vibrato=vibrato, ring_s=spread(rng, 0.05, 0.3))
    sound = body(rng, drive, [62, 100, 135, 180], spread(rng, 400, 1100))
    return filtered(sound, "lowpass", spread(rng, 1000, 8000), 1)


def recorded(rng: Generator, sound: np.ndarray) -> np.ndarray:
    """The sound in a random room, through a random microphone, at a random level."""
    reverb_s = spread(rng, 0.12, 1.2)
    t = times(reverb_s)
    tail = filtered(rng.standard_normal(len(t)), "lowpass", spread(rng, 3000, 12_000), 1)
    tail *= gain(-60 * t / reverb_s) * (t > 0.003)
    wet_db = -60 if rng.random() < DRY_SHARE else rng.uniform(-26, 0)
    room = gain(wet_db) * tail / np.linalg.norm(tail)
    room[0] = 1
    sound = signal.fftconvolve(np.pad(sound, (RATE // 200, 0)), room)
    audible = np.flatnonzero(np.abs(unit(sound)) > gain(-48))[-1]
    sound = sound[: min(audible + RATE // 25, len(sound) - len(room) + RATE // 5)]
    for _ in range(3):
        sound += rng.uniform(-0.5, 0.8) * resonance(sound, spread(rng, 100, 10_000), 1)
    rumble = filtered(rng.standard_normal(len(sound)), "lowpass", spread(rng, 40, 400), 1)
    sound = unit(sound) + gain(rng.uniform(-85, -48)) * unit(rumble)
    return unit(sound * swell(times(len(sound) / RATE), 0.002, 0.04)) * gain(rng.uniform(-16, -3))
