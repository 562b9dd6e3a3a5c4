"""Keyboards, crockery, doors, water and machines, synthesised from noise and sine waves."""

import numpy as np
from numpy.random import Generator
from scipy import signal
from synthesis import RATE, filtered, gain, phase, resonance, spread, swell, times, unit, wander


def coloured(rng: Generator, sound: np.ndarray, hz: float, octaves: float) -> np.ndarray:
    """The sound through a broad resonance with ripples of its own."""
    bins = np.log2(np.fft.rfftfreq(len(sound), 1 / RATE) + 10)
    ripple_db = np.interp(bins, np.arange(3, 15, 0.4), rng.normal(0, 4, 30))
    shape = gain(ripple_db) / (1 + ((bins - np.log2(hz)) / octaves) ** 2) ** 1.5
    return np.fft.irfft(np.fft.rfft(sound) * shape, len(sound))


def add(into: np.ndarray, sound: np.ndarray, time_s: float) -> None:
    place = into[round(time_s * RATE) :][: len(sound)]
    place += sound[: len(place)]


class Body:
    """Something that can be struck: a few modes that ring, and many that die as a noise."""

    def __init__(self, rng: Generator, lowest_hz: float, ring_s: float) -> None:
        self._t = times(min(6 * ring_s + 0.05, 1.2))
        hz = lowest_hz * np.exp(rng.uniform(0, rng.uniform(1, 3.5), (rng.integers(3, 30), 1)))
        hz = np.vstack(([lowest_hz], hz[hz[:, 0] < 0.48 * RATE]))
        rings_s = ring_s * rng.uniform(0.4, 1.6, hz.shape) * (lowest_hz / hz) ** 0.4
        self._modes = np.sin(2 * np.pi * hz * self._t) * np.exp(-self._t / rings_s)
        self._strengths = rng.normal(size=len(hz)) * (lowest_hz / hz[:, 0]) ** rng.uniform(0, 0.8)
        self._noise = spread(rng, 0.05, 2), lowest_hz * spread(rng, 1, 8), spread(rng, 1.5, 5)
        self._noise_s = min(spread(rng, 0.001, 0.02), ring_s)
        self._contact_hz = min(lowest_hz * spread(rng, 2, 60), 0.45 * RATE)

    def struck(self, rng: Generator) -> np.ndarray:
        level, hz, octaves = self._noise
        noise = coloured(rng, rng.standard_normal(len(self._t)), hz, octaves)
        sound = unit((self._strengths * rng.uniform(0.3, 1, len(self._modes))) @ self._modes)
        sound += level * unit(noise * np.exp(-self._t / self._noise_s))
        return unit(filtered(sound, "lowpass", self._contact_hz * rng.uniform(0.6, 1), 1))


class Slab:
    """Something dull, such as a board or a door: its modes are too many to be heard apart."""

    def __init__(self, rng: Generator) -> None:
        self._hz, self._octaves = spread(rng, 70, 6000), spread(rng, 1, 6)
        self._decay_s = spread(rng, 0.002, 0.06 if self._hz < 500 else 0.02)
        self._rise_s = spread(rng, 0.0001, 0.004)

    def struck(self, rng: Generator) -> np.ndarray:
        t = times(8 * self._decay_s + 0.06)
        noise, sound = coloured(rng, rng.standard_normal(len(t)), self._hz, self._octaves), 0
        for kind, share in ("lowpass", 1), ("highpass", rng.uniform(0.2, 1)):
            sound += filtered(noise, kind, self._hz, 1) * np.exp(-t / (self._decay_s * share))
        return unit(sound * -np.expm1(-t / self._rise_s))


def typing(rng: Generator, seconds: float) -> np.ndarray:
    """Each key clicks, lands on the board, and comes back up."""
    switch = Body(rng, spread(rng, 1200, 5000), spread(rng, 0.001, 0.008))
    board = Body(rng, spread(rng, 120, 1200), spread(rng, 0.003, 0.025))
    click, sound, now = spread(rng, 0.1, 1.5), np.zeros(round(seconds * RATE)), 0.05
    while now < seconds - 0.3:
        force, travel_s = spread(rng, 0.5, 1), spread(rng, 0.002, 0.03)
        add(sound, force * click * spread(rng, 0.2, 1) * switch.struck(rng), now)
        for late_s, share in (travel_s, 1), (rng.uniform(0.06, 0.13), spread(rng, 0.15, 0.9)):
            add(sound, force * share * board.struck(rng), now + late_s)
            add(sound, force * share * click * switch.struck(rng), now + late_s)
        now += rng.uniform(0.08, 0.3) + (rng.random() < 0.2) * rng.uniform(0.2, 0.8)
    return sound


def scrape(rng: Generator) -> np.ndarray:
    """A drawer, a breath, a page, a splash: noise that swells and flickers."""
    t = times(spread(rng, 0.06, 1.2))
    flicker = gain(rng.uniform(1, 9) * wander(rng, t, spread(rng, 8, 400)))
    noise = coloured(
        rng, rng.standard_normal(len(t)) * flicker, spread(rng, 60, 9000), spread(rng, 0.6, 5)
    )
    return unit(noise * swell(t, t[-1] * spread(rng, 0.01, 0.7), t[-1] * rng.uniform(0.2, 1)))


def squeak(rng: Generator) -> np.ndarray:
    """A hinge or a chair: sticking and slipping at a rate that wanders."""
    t = times(spread(rng, 0.1, 0.9))
    turn = phase(spread(rng, 25, 2000) * 2 ** (spread(rng, 0.02, 0.4) * wander(rng, t, 9)))
    slips = np.diff(np.floor(turn / (2 * np.pi)), prepend=0) + 0.01 * rng.standard_normal(len(t))
    sound = sum(resonance(slips, spread(rng, 300, 5000), spread(rng, 3, 20)) for _ in range(4))
    return unit(sound * gain(4 * wander(rng, t, 15)) * swell(t, t[-1] / 5, t[-1] / 3))


def knocks(rng: Generator, seconds: float) -> np.ndarray:
    """Things put down, shut, dropped and stirred, some of which bounce or rattle."""

    def thing() -> Body | Slab:
        if rng.random() < 0.55:
            return Slab(rng)
        lowest_hz = spread(rng, 50, 4000)
        return Body(rng, lowest_hz, spread(rng, 0.003, 0.05 if lowest_hz < 500 else 0.25))

    sound, now, pause_s = np.zeros(round(seconds * RATE)), 0.1, spread(rng, 0.15, 0.7)
    while now < seconds - 0.5:
        force, choice = spread(rng, 0.15, 1), rng.random()
        if choice < 0.25:
            add(sound, 0.4 * force * (squeak if choice < 0.05 else scrape)(rng), now)
        else:
            bodies, gap_s = [thing() for _ in range(rng.integers(1, 3))], spread(rng, 0.008, 0.25)
            for _ in range(rng.choice([1, 1, 1, 1, 1, 2, 3, 6])):
                for body in bodies:
                    add(
                        sound,
                        force * spread(rng, 0.2, 1) * body.struck(rng),
                        now + rng.uniform(0, 0.002),
                    )
                now, force = now + gap_s * rng.uniform(0.5, 1.3), force * rng.uniform(0.6, 1.2)
        now += pause_s * spread(rng, 0.4, 2.5)
    return sound


def motor(rng: Generator, t: np.ndarray) -> np.ndarray:
    """A fan, a blender or a fridge: a hum and a rush of air, which may throb."""
    hz = spread(rng, 25, 500) * (1 - rng.choice([0, 0.7]) * np.exp(-t / 0.3))
    turn = phase(hz * 2 ** (spread(rng, 0.002, 0.08) * wander(rng, t, 2)))
    hum = coloured(rng, signal.sawtooth(turn), spread(rng, 80, 3000), spread(rng, 1, 4))
    air = coloured(rng, rng.standard_normal(len(t)), spread(rng, 100, 6000), spread(rng, 1, 5))
    throb = 1 + rng.uniform(0, 0.6) * np.sin(turn / rng.integers(1, 30))
    return (spread(rng, 0.1, 3) * hum / hum.std() + air / air.std()) * throb


def water(rng: Generator, t: np.ndarray) -> np.ndarray:
    """Bubbles, each a short rising tone, in the hiss of a tap."""
    sound, lowest_hz = np.zeros(len(t)), spread(rng, 250, 1500)
    for time_s in rng.uniform(0, t[-1], round(t[-1] * spread(rng, 8, 600))):
        hz = lowest_hz * spread(rng, 1, 8)
        cycles = times(60 / hz) * hz
        bubble = np.sin(2 * np.pi * cycles * (1 + cycles / 300)) * np.exp(-cycles / 10)
        add(sound, spread(rng, 0.05, 1) * bubble, time_s)
    hiss = coloured(rng, rng.standard_normal(len(t)), spread(rng, 800, 7000), 3)
    return sound / sound.std() + spread(rng, 0.1, 2) * hiss / hiss.std() * gain(
        2 * wander(rng, t, 12)
    )


def crinkle(rng: Generator, t: np.ndarray) -> np.ndarray:
    """A bag, or something frying: tiny clicks of every size."""
    busy = gain(rng.uniform(2, 12) * wander(rng, t, spread(rng, 2, 12)))
    clicks = (rng.random(len(t)) < busy * spread(rng, 30, 1500) / RATE) * rng.lognormal(
        0, 1, len(t)
    )
    tick = rng.standard_normal(400) * np.exp(-np.arange(400) / spread(rng, 5, 100))
    return coloured(rng, np.convolve(clicks, tick, "same"), spread(rng, 1000, 9000), 3)


def beeps(rng: Generator, t: np.ndarray) -> np.ndarray:
    turn = phase(np.full(len(t), spread(rng, 400, 4000)))
    on = (t % spread(rng, 0.3, 1.5)) < spread(rng, 0.04, 0.25)
    return np.tanh(spread(rng, 0.3, 5) * np.sin(turn)) * filtered(on * 1.0, "lowpass", 200, 1)


def machine(rng: Generator, seconds: float) -> np.ndarray:
    t = times(seconds)
    maker = rng.choice([motor, water, crinkle, beeps], p=[0.4, 0.28, 0.27, 0.05])
    sound = maker(rng, t) * swell(t, spread(rng, 0.01, 0.6), spread(rng, 0.05, 1))
    return sound / sound.std() + (rng.random() < 0.35) * 8 * unit(knocks(rng, seconds))
