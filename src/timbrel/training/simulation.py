"""Playing examples to the detector in simulated streams, to learn from the candidates it finds."""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from timbrel.audio.files import read_audio
from timbrel.detection.candidates import Candidates, Observations, Window, find_all
from timbrel.features.recipe import Recipe
from timbrel.training import background
from timbrel.training.augmentation import CLOSE_UP, in_rooms, lossy, noise, without_noise

OWN, IGNORED, OTHER = 1, 0, -1
"""A candidate is the sound itself; teaches nothing; or is its tail, a fragment or the room."""

# Takes for the onset windows alone are cut short, and follow each other closely.
SHORT_TAKE_SECONDS = 0.3
SHORT_LEAD_SECONDS = 0.08
# A sound starts where it first comes within 17 dB of its peak. An onset this near is its own.
START_POWER = 0.02
OWN_ONSET_MS = (-10, 30)
# One as early as this is a rustle or a pre-echo: it is the sound only once its window holds it.
EARLY_ONSET_MS = -28
# Onsets further off are false triggers: free examples of what to stay quiet about.
NEAR_ONSET_MS = (-100, 50)
# A sound's body lasts while it is within 7 dB of its loudest.
BODY_POWER = 0.2
# Its attack is over at the first such step that is within 0.5 dB of the loudest.
ATTACK_STEP_MS, ATTACK_POWER = 6, 0.9
# The share of takes that are played in no room.
PLAIN_SHARE = 0.3
# The shares of takes with background under them, and with other examples dying away.
BACKGROUND_SHARE = 0.75
SHORT_BACKGROUND_SHARE = 0.3
TAIL_SHARE = 0.55
# As in a performance, a few others were played before it, each this long before the next.
MOST_TAILS = 3
STROKE_SECONDS = (0.1, 0.35)
# A stream may open, or a noise gate, with a sound or with nothing but the room.
GATED_SHARE = 0.1
# The share of takes that seem to have been through a lossy codec.
CODED_SHARE = 0.2
# Half the takes of a sound with noise within 25 dB of it are played without that noise.
NOISY_POWER = 0.003
# How far under the sound's loudest moment each of them lies.
BACKGROUND_DB = (6, 35)
TAIL_DB = (-9, 9)
NOISE_DB = (20, 60)
MIXED_MINUTES = 4


@dataclass(frozen=True)
class Excerpt:
    """One sound in its recording. Times are seconds from the start of the file."""

    path: Path
    lead: float
    """From here to `start` lies what really came before it."""
    start: float
    end: float
    tail: float
    marked: bool
    """`start` is exact."""
    seed: bytes
    """The same for the same audio."""
    channel: int | None


@dataclass(frozen=True)
class Setup:
    """What all of a model's simulated streams share."""

    recipe: Recipe
    rate: int
    windows: tuple[Window, ...]
    tails: tuple[Excerpt, ...]
    """Examples that may be dying away when the next sound starts."""
    seed: int


@dataclass
class Stream:
    marks_ms: np.ndarray
    """(takes, 2): where each starts and ends."""
    observations: Observations
    roles: dict[Window, np.ndarray]
    """OWN, IGNORED or OTHER, for each candidate."""
    body_ms: float
    """How long the sound stays near its loudest."""
    attack_ms: int
    """How long it takes to get there."""


def _envelope(samples: np.ndarray, rate: int, step_ms: int) -> np.ndarray:
    edges = np.arange(max(len(samples) * 1000 // (rate * step_ms), 1)) * step_ms * rate // 1000
    return np.add.reduceat(np.square(samples), edges) / (rate * step_ms / 1000)


def loudest_power(samples: np.ndarray, rate: int) -> float:
    return _envelope(samples, rate, 24).max() + 1e-12


def _read(path: Path, start: float, end: float, channel: int | None, rate: int) -> np.ndarray:
    # Whatever is wrong with the file was reported when it was measured.
    with warnings.catch_warnings(action="ignore"):
        samples, own_rate = read_audio(path, start, end, channel)
    if not samples.any():
        return np.zeros(rate // 100, np.float32)
    samples = soxr.resample(samples - samples.mean(), own_rate, rate)
    return np.pad(samples, (0, 1)) * (0.1 / max(abs(samples).max(initial=0), 1e-12))


@lru_cache(maxsize=32)
def _tail(excerpt: Excerpt, rate: int) -> np.ndarray:
    """The sound with a power of 1 at its loudest."""
    end = min(excerpt.tail, excerpt.start + MOST_TAILS * STROKE_SECONDS[1])
    samples = _read(excerpt.path, excerpt.start, end, excerpt.channel, rate)
    return faded(samples, 0, rate // 50) / np.sqrt(loudest_power(samples, rate))


def read_excerpt(excerpt: Excerpt, rate: int) -> tuple[np.ndarray, int]:
    """Its samples, from its lead to its tail, and the one at which the sound starts."""
    samples = _read(excerpt.path, excerpt.lead, excerpt.tail, excerpt.channel, rate)
    return samples, _start_sample(samples, rate, excerpt)


def _start_sample(samples: np.ndarray, rate: int, excerpt: Excerpt) -> int:
    lead = min(round((excerpt.start - excerpt.lead) * rate), len(samples) - 1)
    if excerpt.marked:
        return lead
    envelope = _envelope(samples[lead : lead + rate // 5], rate, 1)
    room = 2 * _envelope(samples[:lead], rate, 1)[-40:].max() if lead > rate // 50 else 0
    least = max(START_POWER * envelope.max(), min(room, envelope.max() / 2))
    return lead + int(np.argmax(envelope >= least)) * rate // 1000


def _in_quiet(
    samples: np.ndarray, start: int, end: int, rate: int, excerpt: Excerpt
) -> np.ndarray | None:
    """The excerpt without its noise, if that is loud enough to hide a part of the sound."""
    lead = start - int(SHORT_LEAD_SECONDS * rate)
    if excerpt.marked or lead < rate // 10:
        return None
    noisy = samples[:lead].var() > NOISY_POWER * _envelope(samples[start:end], rate, 24).max()
    return without_noise(samples, lead, rate) if noisy else None


def faded(samples: np.ndarray, rise: int, fall: int) -> np.ndarray:
    place = np.arange(len(samples), dtype=np.float32)
    return samples * np.minimum(np.minimum((place + 1) / (rise + 1), place[::-1] / fall), 1)


def _under(power: float, range_db: tuple[float, float], rng: Generator) -> np.float32:
    return np.float32(np.sqrt(power) * 10 ** (-rng.uniform(*range_db) / 20))


def _surroundings(
    power: float, length: int, start: int, setup: Setup, tails: list[np.ndarray], rng: Generator
) -> np.ndarray:
    """Noise, and perhaps background and another example, for a sound that comes at `start`."""
    rate = setup.rate
    around = noise(length, rate, rng) * _under(power, NOISE_DB, rng)
    if rng.random() < (SHORT_BACKGROUND_SHARE if tails else BACKGROUND_SHARE):
        minute = background.kept_minute(int(rng.integers(MIXED_MINUTES)), rate)
        under = minute[rng.integers(len(minute) - length) :][:length]
        around += under * _under(power / loudest_power(under, rate), BACKGROUND_DB, rng)
    if tails and rng.random() < TAIL_SHARE:
        played_s = np.cumsum(rng.uniform(*STROKE_SECONDS, rng.integers(1, MOST_TAILS + 1)))
        for earlier in (played_s * rate).astype(int):
            tail = tails[rng.integers(len(tails))][max(earlier - start, 0) :][:length]
            around[: len(tail)] += tail * _under(power, TAIL_DB, rng)
    return around


def simulate(excerpt: Excerpt, takes: int, window_ms: int | None, setup: Setup) -> Stream:
    """A stream of one sound again and again. `window_ms` is the sliding window that suits it.

    With none, the takes are cut short, and are for the onset windows only.
    """
    short = window_ms is None
    rate, rng = setup.rate, np.random.default_rng([4, setup.seed, short, *excerpt.seed])
    samples, start = read_excerpt(excerpt, rate)
    end = max(min(round((excerpt.end - excerpt.lead) * rate), len(samples)), start + 1)
    windows = tuple(w for w in setup.windows if w.sort == "onset" or not short)
    quiet = _in_quiet(samples, start, end, rate, excerpt)
    if short:
        skipped = max(start - int(SHORT_LEAD_SECONDS * rate), 0)
        kept = slice(skipped, start + int(SHORT_TAKE_SECONDS * rate))
        samples, quiet = samples[kept], None if quiet is None else quiet[kept]
        start, end = start - skipped, min(end - skipped, len(samples))
    samples = faded(samples, start // 4 * (start > rate // 25), rate // 100)
    power = _envelope(samples[start:end], rate, 24).max()
    tails = [_tail(other, rate) for other in setup.tails * short]

    plain = int(np.ceil(PLAIN_SHARE * takes))
    played = [(samples, 1.0)] * plain + in_rooms(samples, rate, takes - plain, CLOSE_UP, rng)
    if quiet is not None:
        played[1::2] = in_rooms(quiet, rate, takes // 2, CLOSE_UP, rng)
    longest = max(window.length_ms for window in windows) * rate // 1000
    spare = max(longest - (end - start), 0) // 2
    before = int(SHORT_LEAD_SECONDS * rate) if short else spare + int(0.35 * rate)
    after = int(SHORT_TAKE_SECONDS * rate) if short else end - start + spare + int(0.2 * rate)
    scenes, marks, position = [], [], 0
    for take, (copy, stretch) in enumerate(played):
        first, at = int(start * stretch), before + int(rng.integers(rate // 100))
        scene = _surroundings(power * (1 if take else 1e-4), at + after, at, setup, tails, rng)
        heard = copy[max(first - at, 0) : first + after]
        scene[max(at - first, 0) :][: len(heard)] += heard
        if take and rng.random() < CODED_SHARE:
            scene = lossy(scene, rate, rng)
        if take and rng.random() < GATED_SHARE:
            opening = at - rng.integers(rate // 250) if short else at // 3
            scene[:opening] = 0
        marks.append((position + at, position + at + min((end - start) * stretch, after)))
        scenes.append(scene)
        position += len(scene)
    marks_ms = np.array(marks) * 1000 / rate
    envelope = _envelope(samples[start:end], rate, 8)
    held = np.append(0, np.sqrt(envelope).cumsum())
    truth = _Truth(marks_ms, held, window_ms, 1 + position * 1000 / rate)
    found = find_all(np.concatenate(scenes), rate, setup.recipe, windows, truth.choose)
    roles = {window: truth.roles(window, own) for window, own in found.candidates.items()}
    body_ms = 8.0 * (1 + np.flatnonzero(envelope >= BODY_POWER * envelope.max())[-1])
    rising = _envelope(samples[start:end], rate, ATTACK_STEP_MS)
    attack_ms = ATTACK_STEP_MS * (1 + int(np.argmax(rising >= ATTACK_POWER * rising.max())))
    return Stream(marks_ms, found, roles, body_ms, attack_ms)


def observe(
    path: Path, start: float, end: float, channel: int | None, setup: Setup
) -> Observations:
    """The candidates in a part of a file: as it is and, if it is short, in some rooms as well."""
    rate, samples = setup.rate, _read(path, start, end, channel, setup.rate)
    rng = np.random.default_rng([7, setup.seed, len(samples)])
    copies = in_rooms(samples, rate, min(2 * rate // len(samples), 6), CLOSE_UP, rng)
    played = np.concatenate([np.pad(copy, rate // 3) for copy, _ in [(samples, 1), *copies]])
    played += noise(len(played), rate, rng) * _under(samples.var(), NOISE_DB, rng)
    return find_all(played, rate, setup.recipe, setup.windows)


@dataclass
class _Truth:
    """Where the sounds of a simulated stream lie."""

    marks_ms: np.ndarray
    held: np.ndarray
    """The sound's amplitude, added up from its start."""
    window_ms: int | None
    length_ms: float

    def choose(self, window: Window, found: Candidates) -> np.ndarray:
        if window.sort == "onset":
            return np.ones(len(found), bool)
        # In another label's window it is mostly a rival, and half of the takes teach that.
        wanted = found.now_ms < (1 if window.length_ms == self.window_ms else 0.55) * self.length_ms
        return wanted & (self._share(window, found) > 0.25)

    def roles(self, window: Window, found: Candidates) -> np.ndarray:
        if window.sort == "onset":
            return self._onset_roles(found)
        share = self._share(window, found)
        if np.diff(self.marks_ms).mean() > 1.5 * window.length_ms:
            return np.where(share > 0.4, OWN, IGNORED)
        return np.select([(share > 0.8) & found.centred, share < 0.5], [OWN, OTHER], IGNORED)

    def _onset_roles(self, found: Candidates) -> np.ndarray:
        starts = self.marks_ms[:, 0]
        take = np.maximum(starts.searchsorted(found.start_ms - NEAR_ONSET_MS[0]) - 1, 0)
        late_ms = found.start_ms + 2 - starts[take]
        own = (late_ms > OWN_ONSET_MS[0]) & (late_ms < OWN_ONSET_MS[1])
        own[1:] &= ~own[:-1] | (take[1:] != take[:-1])
        early = (late_ms > EARLY_ONSET_MS) & (late_ms <= OWN_ONSET_MS[0])
        held_ms = found.now_ms - starts[take]
        other = (late_ms > NEAR_ONSET_MS[1]) | ((late_ms > EARLY_ONSET_MS) & (held_ms < -2))
        return np.select([other, own | (early & (held_ms > 4))], [OTHER, OWN], IGNORED)

    def _share(self, window: Window, found: Candidates) -> np.ndarray:
        """How much of the sound each window holds, against the most that one can hold."""
        take = np.maximum(self.marks_ms[:, 0].searchsorted(found.now_ms) - 1, 0)
        start_ms, end_ms = self.marks_ms[take].T
        place, length = np.linspace(0, 1, len(self.held)), window.length_ms / (end_ms - start_ms)

        def within(stop: np.ndarray, length: np.ndarray) -> np.ndarray:
            return np.interp(stop, place, self.held) - np.interp(stop - length, place, self.held)

        most = within(place, length.mean()).max() + 1e-12
        return within((found.now_ms - start_ms) / (end_ms - start_ms), length) / most
