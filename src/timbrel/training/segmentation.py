"""What a clip holds, and where: one hit or a row of them, a word, or a lasting sound.

The kind only describes a label. Every label is taught to every window of the detector.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from timbrel.dsp.matrices import pooling
from timbrel.dsp.segments import END_FRAMES, FRAME_SECONDS
from timbrel.features.sound import FLOOR_POWER, NO_POWER, TRIM_POWER, Sound
from timbrel.model.summary import Kind

ACTIVE_DB = -20
LASTING_SECONDS = 1.5
LASTING_FILL = 0.6
# A held note is lasting however short, once there is time to hear that it holds.
STEADY_SECONDS = 0.3
STEADY_CHANGE = 0.125
BEEP_SECONDS, BEEP_RIPPLE_DB = 0.055, 0.4
# A stomp or a beatbox snare swells before it peaks. What sets it apart from a word is no voice.
SWELLING_HIT_SECONDS = 0.42
VOICE_PERIODS = np.linspace(1 / 400, 1 / 80, 60)
VOICE_TOP_HZ = 1600
VOICED_COMB = 0.7
# The room is what fills most of a clip at one level, if sounds stand out of it in some band and
# rise out of it over all. These are ratios of power.
ROOM_BANDS = 8
ROOM_QUANTILES, ROOM_RANGE = (0.25, 0.6), 4
STANDING_OUT, RISING_OUT = 15, 3
ROOM_SECONDS = 0.9
# A marked recording may be nearly all sounds.
MARKED_ROOM_QUANTILE = 0.3
# In a row, a sound is odd if it is this many times as far from the typical one as most are.
ODD_RATIO = 3
LEAST_ODD = 0.25
LENGTH_WEIGHT = 0.2


@dataclass(frozen=True)
class Shape:
    kind: Kind
    seconds: float
    spans: list[tuple[int, int]]
    """Each separate sound's frames, counted from the start of the piece."""
    pause_seconds: float
    """The longest pause within a sound."""


def _smoothed_bands(sound: Sound) -> np.ndarray:
    bands = sound.full_mel[:, : sound.bands] @ pooling(sound.bands, ROOM_BANDS)
    padded = np.concatenate((bands[:1], bands, bands[-1:]))
    return (padded[:-2] + padded[1:-1] + padded[2:]) / 3 + FLOOR_POWER * bands.max() + NO_POWER


def room_of(sound: Sound, *, marked: bool = False) -> np.ndarray | None:
    """The power in each band of the steady noise that a clip's sounds lie in, if there is any.

    A clip with nothing that stands out is itself the sound, unless it has been `marked`.
    """
    bands = _smoothed_bands(sound)
    if marked:
        return np.quantile(bands, MARKED_ROOM_QUANTILE, axis=0)
    bands = bands[bands.sum(axis=1) >= TRIM_POWER * bands.sum(axis=1).max()]
    low, high = np.quantile(bands.sum(axis=1), ROOM_QUANTILES)
    room = np.quantile(bands, ROOM_QUANTILES[1], axis=0)
    surrounds = high < ROOM_RANGE * low and len(bands) * FRAME_SECONDS > ROOM_SECONDS
    surrounds &= bands.sum(axis=1).max() > RISING_OUT * high
    return room if surrounds and (bands / room).max() > STANDING_OUT else None


def _over_room(sound: Sound, room: np.ndarray | None) -> np.ndarray:
    """Each frame's energy against the peak's, with the room's taken off."""
    if room is None:
        return sound.energy
    bands = _smoothed_bands(sound)[sound.span]
    clear = np.maximum(bands - 3 * room, 0)
    # A machine clatters, so a sound has to come at least halfway, in dB, to the highest one.
    height = (bands / room).max(axis=1)
    share = clear.sum(axis=1) / bands.sum(axis=1) * (height > max(np.sqrt(height.max()), 5))
    energy = sound.energy * share
    return energy / energy.max() if energy.any() else sound.energy


def _runs(level_db: np.ndarray) -> list[tuple[int, int]]:
    active = np.flatnonzero(level_db > ACTIVE_DB)
    parts = np.split(active, np.flatnonzero(np.diff(active) > END_FRAMES) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts]


def _row_of_attacks(level_db: np.ndarray) -> list[tuple[int, int]]:
    """Three or more like attacks with quiet between. Crackling has them of every size instead."""
    padded = np.concatenate((np.full(4, -99.0), level_db))
    attacks: list[int] = []
    for frame in np.flatnonzero((level_db > ACTIVE_DB) & (level_db - padded[:-4] > 9)).tolist():
        if not attacks or frame - attacks[-1] > 10:
            attacks.append(frame)
    spans = list(pairwise([*attacks, len(level_db)]))
    strong = [(start, stop) for start, stop in spans if level_db[start : start + 8].max() > -12]
    if (
        len(strong) < max(3, 0.7 * len(spans))
        or np.median(level_db[attacks[0] : attacks[-1]]) > -11
    ):
        return []
    # A beep holds its level where a stroke dies away, and a burst of beeps is one sound.
    held = [np.sum(level_db[a:b] > level_db[a:b].max() - BEEP_RIPPLE_DB) for a, b in strong]
    return strong if np.median(held) * FRAME_SECONDS < BEEP_SECONDS else []


def _is_voiced(sound: Sound, run: slice) -> bool:
    """Whether a good part of it has evenly spaced harmonics, at the pitch of a voice."""
    bins = np.arange(2, int(VOICE_TOP_HZ / sound.bin_hz))
    loud = sound.spectra[run][sound.energy[run] > 0.1 * sound.energy[run].max()]
    level = np.log(loud[:, bins] / sound.peak_power + 1e-6)
    level = (level - level.mean(axis=1, keepdims=True)) * np.hanning(len(bins)) * 4 / len(bins)
    comb = level @ np.cos(2 * np.pi * np.outer(bins * sound.bin_hz, VOICE_PERIODS))
    held = (comb[:-2] + comb[1:-1] + comb[2:]).max(axis=1) / 3 > VOICED_COMB
    return bool(held.sum() >= max(4, 0.25 * len(loud)))


def _is_hit(sound: Sound, levels_db: np.ndarray, run: slice) -> bool:
    level_db = levels_db[run] - levels_db[run].max()
    level_db = level_db[slice(*_runs(level_db)[0])]
    sudden, dies_db = np.argmax(level_db > -4) <= 2, -level_db[12:].max(initial=-99)
    if len(level_db) * FRAME_SECONDS < SWELLING_HIT_SECONDS:
        return bool(sudden and dies_db > 8) or not _is_voiced(sound, run)
    return bool(sudden and np.median(level_db) < -7 and level_db[len(level_db) // 3 :].max() < -4)


def _are_hits(sound: Sound, levels_db: np.ndarray, spans: list[tuple[int, int]]) -> bool:
    return bool(np.mean([_is_hit(sound, levels_db, slice(*span)) for span in spans[:8]]) > 0.6)


def _is_steady(sound: Sound, run: slice) -> bool:
    colour = sound.mel[run] ** 0.25 @ pooling(sound.bands, 16)
    colour /= np.linalg.norm(colour, axis=1, keepdims=True)
    weights = np.sqrt(sound.energy[run]) / np.sqrt(sound.energy[run]).sum()
    change = np.sqrt(weights @ np.square(colour - weights @ colour).sum(axis=1))
    return bool(change < STEADY_CHANGE and np.median(sound.energy[run]) > 0.33)


def _alike(sound: Sound, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A row of sounds without the odd ones, such as a cough or the click that ended the take."""
    if len(spans) < 4:
        return spans
    colours = np.array([sound.mel[slice(*span)].sum(axis=0) for span in spans])
    colours = (colours @ pooling(sound.bands, 16)) ** 0.25
    colours /= np.linalg.norm(colours, axis=1, keepdims=True)
    traits = np.column_stack((colours, LENGTH_WEIGHT * np.log(np.diff(spans))))
    apart = np.linalg.norm(traits - np.median(traits, axis=0), axis=1)
    odd = apart > max(ODD_RATIO * np.median(apart), LEAST_ODD)
    return [span for span, is_odd in zip(spans, odd, strict=True) if not is_odd]


def shape_of(sound: Sound, room: np.ndarray | None) -> Shape:
    level_db = 10 * np.log10(_over_room(sound, room) + 1e-12)
    runs = _runs(level_db)
    spans = [run for run in runs if level_db[slice(*run)].max() > -15]
    crowded = max(stop - start for start, stop in spans) * FRAME_SECONDS > SWELLING_HIT_SECONDS
    row = _row_of_attacks(level_db) if crowded or len(spans) < 3 else []
    main = slice(*max(spans, key=lambda run: level_db[slice(*run)].max()))
    seconds = (main.stop - main.start) * FRAME_SECONDS
    extent = runs[-1][1] - runs[0][0]
    filled = sum(stop - start for start, stop in runs) / extent > LASTING_FILL

    kind: Kind = "bounded"
    if row and _are_hits(sound, level_db, row):
        kind, spans = (
            "hit",
            [(a, a + _runs(level_db[a:b] - level_db[a:b].max())[0][1]) for a, b in row],
        )
        seconds = float(np.median([stop - start for start, stop in spans])) * FRAME_SECONDS
    elif seconds > STEADY_SECONDS and _is_steady(sound, main):
        kind = "lasting"
    elif (
        _is_hit(sound, level_db, main)
        if len(spans) < 3
        else not filled and _are_hits(sound, level_db, spans)
    ):
        kind = "hit"
    elif extent * FRAME_SECONDS > LASTING_SECONDS and filled and (seconds > 1 or len(spans) < 3):
        kind, seconds = "lasting", extent * FRAME_SECONDS
    within = level_db if kind == "lasting" else level_db[main]
    pause = np.diff(np.flatnonzero(within > ACTIVE_DB)).max(initial=0) * (kind != "hit")
    first = sound.span.start
    spans = [(start + first, stop + first) for start, stop in _alike(sound, spans)]
    return Shape(kind, seconds, spans, float(pause) * FRAME_SECONDS)
