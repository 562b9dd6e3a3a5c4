"""Examples played together and in quick succession, to learn what each set of labels is like."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from timbrel.detection.candidates import (
    LOOK_EVERY_MS,
    ONSET_WINDOWS,
    ROLL_WINDOW,
    Candidates,
    Window,
    find_all,
)
from timbrel.training.augmentation import CLOSE_UP, in_rooms, log_uniform, lossy, noise
from timbrel.training.excerpts import Source
from timbrel.training.simulation import (
    CODED_SHARE,
    PLAIN_SHARE,
    Excerpt,
    Setup,
    faded,
    loudest_power,
    read_excerpt,
)
from timbrel.training.workers import Workers

# Strokes in a simulated performance: so many for each set of one or two labels, within limits.
STROKES_A_SET, STROKES = 160, (600, 3000)
COPIES = 160
# Each part of it plays up to so many sounds of each label.
PARTS, SOUNDS_A_PART = 6, 7
GAP_SECONDS = (0.048, 0.3)
# A share of the strokes come in rolls: runs of one drum, played evenly.
ROLL_SHARE, ROLL_STROKES, ROLL_SECONDS = 0.25, 5, (0.046, 0.08)
# A drummer's limbs land this far apart, and this much louder or softer than usual.
SPREAD_SECONDS, GAIN_DB = 0.003, 7
# The chances of adding a second example to a stroke, and a third. Marked strokes show by themselves
# what goes together, and need few more.
SECOND_SHARE, THIRD_SHARE = 0.45, 0.15
LONGEST_STROKE_SECONDS = 1.0
# An onset this soon after a stroke is the stroke's own, and one this late is of its dying away.
OWN_MS, DYING_MS = (-15, 18), 45
NOISE_DB = -45
# Lasting sounds are mixed for this long at a time, so often for each set, and this far from level.
MIX_MS, MIXES_A_SET, MOST_MIXES, MIX_DB = 2000, 20, 600, 3


class Mixed(NamedTuple):
    """The candidates of one window."""

    points: np.ndarray
    members: np.ndarray
    """(points, labels): which labels each one holds."""


@lru_cache(maxsize=256)
def _stroke(excerpt: Excerpt, rate: int) -> tuple[np.ndarray, int]:
    """Kept for the next training, which mostly has the same ones."""
    samples, start = read_excerpt(excerpt, rate)
    first = max(start - rate // 12, 0)
    samples, start = samples[first : start + int(LONGEST_STROKE_SECONDS * rate)], start - first
    return faded(samples, start // 2 * (start > rate // 25), rate // 50), start


def _copies(source: Source, count: int, rate: int, rng: Generator) -> list[tuple[np.ndarray, int]]:
    """A stroke in several rooms, with a power of 1 at its loudest, and where it starts."""
    samples, start = _stroke(source.excerpt, rate)
    plain = int(np.ceil(PLAIN_SHARE * count))
    played = [(samples, 1.0)] * plain + in_rooms(samples, rate, count - plain, CLOSE_UP, rng)
    # A codec smears one stroke into something like several.
    played = [(lossy(c, rate, rng) if rng.random() < CODED_SHARE else c, k) for c, k in played]
    return [(c / np.sqrt(loudest_power(c, rate), dtype="f4"), int(start * k)) for c, k in played]


def perform(
    sources: tuple[Source, ...], labels: int, setup: Setup, workers: Workers
) -> dict[Window, Mixed]:
    """A performance of hits, in parts. One more example changes few of them."""
    parts = defaultdict(list)
    for number in range(PARTS):
        job = _played_in(number, sources), labels, replace(setup, tails=()), number
        for window, mixed in workers.remembered(job, partial(_part, *job)).items():
            parts[window].append(mixed)
    return {w: Mixed(*map(np.concatenate, zip(*own, strict=True))) for w, own in parts.items()}


def _played_in(part: int, sources: tuple[Source, ...]) -> tuple[Source, ...]:
    """Of each label, those that a hash of their audio and of the part puts first."""
    chosen = []
    for code in sorted({source.code for source in sources}):
        own = [s._replace(whole_takes=0, short_takes=0) for s in sources if s.code == code]
        own.sort(key=lambda source: blake2b(bytes([part]) + source.excerpt.seed).digest())
        chosen += own[:SOUNDS_A_PART]
    return tuple(chosen)


def _part(
    sources: tuple[Source, ...], labels: int, setup: Setup, number: int
) -> dict[Window, Mixed]:
    """One to three hits at a stroke, each over the tails of those before."""
    rate, rng = setup.rate, np.random.default_rng([8, setup.seed, number])
    by_code = defaultdict(list)
    for source in sources:
        by_code[source.code].append(
            (source, _copies(source, COPIES // PARTS // len(sources) + 2, rate, rng))
        )
    strokes = int(np.clip(STROKES_A_SET * len(by_code) * (len(by_code) + 1) / 2, *STROKES)) // PARTS
    second_share = THIRD_SHARE if any(source.together for source in sources) else SECOND_SHARE
    mean_db = np.mean([source.level_db for source in sources])

    rolling = (rng.random(strokes // ROLL_STROKES + 1) < ROLL_SHARE).repeat(ROLL_STROKES)[:strokes]
    gaps = [log_uniform(rng, *(ROLL_SECONDS if roll else GAP_SECONDS)) for roll in rolling]
    times, order = 0.2 + np.cumsum(gaps), list(by_code)
    samples = noise(int((times[-1] + 1) * rate), rate, rng) * np.float32(10 ** (NOISE_DB / 20))
    members = np.zeros((strokes, labels), bool)
    for time, roll, held in zip(times, rolling, members, strict=True):
        count, spread_db = 1, GAIN_DB / 3
        if not roll:
            count += int(np.sum(rng.random() < np.cumprod((second_share, THIRD_SHARE))))
            spread_db = GAIN_DB
            rng.shuffle(order)
        for code in order[:count]:
            source, copies = by_code[code][rng.integers(len(by_code[code]))]
            if not held[code]:
                held[[code, *source.together]] = True
                copy, start = copies[rng.integers(len(copies))]
                # Examples may have been normalised, so their own levels are only half believed.
                gain_db = (source.level_db - mean_db) / 2 + rng.uniform(-spread_db, spread_db)
                place = samples[int(rng.normal(time, SPREAD_SECONDS) * rate) - start :][: len(copy)]
                place += copy[: len(place)] * np.float32(10 ** (gain_db / 20))

    mixed, windows = {}, (*ONSET_WINDOWS[:-1], ROLL_WINDOW)
    for window, found in find_all(samples / 30, rate, setup.recipe, windows)[0].items():
        stroke = np.maximum((1000 * times).searchsorted(found.start_ms - OWN_MS[0]) - 1, 0)
        late_ms = found.start_ms + 2 - 1000 * times[stroke]
        own = (late_ms > OWN_MS[0]) & (late_ms < OWN_MS[1])
        kept = own | (late_ms > DYING_MS)
        mixed[window] = Mixed(found.points[kept], (members[stroke] & own[:, None])[kept])
    return mixed


def overlay(sources: tuple[Source, ...], labels: int, window: Window, setup: Setup) -> Mixed:
    """Lasting sounds alone and in pairs, at about the same level."""
    rate, rng, by_code = setup.rate, np.random.default_rng([9, setup.seed]), defaultdict(list)
    for source in sources:
        samples = read_excerpt(source.excerpt, rate)[0]
        by_code[source.code].append(samples / (samples.std() + 1e-9))
    sets = [*combinations(by_code, 1), *combinations(by_code, 1), *combinations(by_code, 2)]
    sets *= max(min(MIXES_A_SET, MOST_MIXES // len(sets)), 3)
    length, points, members = MIX_MS * rate // 1000, [], []
    for codes in sets:
        mixed = np.zeros(length, np.float32)
        for code in codes:
            samples = by_code[code][rng.integers(len(by_code[code]))]
            part = samples.take(rng.integers(len(samples)) + np.arange(length), mode="wrap")
            mixed += part * np.float32(10 ** (rng.uniform(-MIX_DB, MIX_DB) / 20) / 30)
        mixed = in_rooms(mixed, rate, 1, CLOSE_UP, rng)[0][0][:length]
        mixed += (
            noise(len(mixed), rate, rng) * mixed.std() * 10 ** (rng.uniform(NOISE_DB, -20) / 20)
        )
        if found := find_all(mixed, rate, setup.recipe, (window,), _filled)[0].get(window):
            points.append(found.points)
            members += [np.isin(np.arange(labels), codes)] * len(found)
    return Mixed(np.concatenate(points), np.array(members))


def _filled(window: Window, found: Candidates) -> np.ndarray:
    return np.flatnonzero(found.now_ms > window.length_ms + LOOK_EVERY_MS)[::2]
