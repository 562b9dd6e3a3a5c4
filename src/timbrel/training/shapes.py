"""What a clip holds, and where: one hit or a row of them, a word, or a lasting sound."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from timbrel.dsp.matrices import pooling
from timbrel.dsp.segments import END_FRAMES, FRAME_SECONDS
from timbrel.features.sound import Sound
from timbrel.model.summary import Kind

ACTIVE_DB = -20
LASTING_SECONDS = 1.5
LASTING_FILL = 0.6
# A held note is lasting however short, once there is time to hear that it holds.
STEADY_SECONDS = 0.3
STEADY_CHANGE = 0.125
# A stomp or a beatbox snare swells before it peaks. What sets it apart from a word is no voice.
SWELLING_HIT_SECONDS = 0.42
VOICE_PERIODS = np.linspace(1 / 400, 1 / 80, 60)
VOICE_TOP_HZ = 1600
VOICED_COMB = 0.7


@dataclass(frozen=True)
class Shape:
    kind: Kind
    seconds: float
    spans: list[tuple[int, int]]
    """Each separate sound's frames, counted from the start of the piece."""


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
    return strong


def _is_voiced(sound: Sound, run: slice) -> bool:
    """Whether a good part of it has evenly spaced harmonics, at the pitch of a voice."""
    bins = np.arange(2, int(VOICE_TOP_HZ / sound.bin_hz))
    loud = sound.spectra[run][sound.energy[run] > 0.1 * sound.energy[run].max()]
    level = np.log(loud[:, bins] / sound.peak_power + 1e-6)
    level = (level - level.mean(axis=1, keepdims=True)) * np.hanning(len(bins)) * 4 / len(bins)
    comb = level @ np.cos(2 * np.pi * np.outer(bins * sound.bin_hz, VOICE_PERIODS))
    held = (comb[:-2] + comb[1:-1] + comb[2:]).max(axis=1) / 3 > VOICED_COMB
    return bool(held.sum() >= max(4, 0.25 * len(loud)))


def _is_hit(sound: Sound, run: slice) -> bool:
    level_db = 10 * np.log10(sound.energy[run] / sound.energy[run].max() + 1e-12)
    level_db = level_db[slice(*_runs(level_db)[0])]
    sudden, dies_db = np.argmax(level_db > -4) <= 2, -level_db[12:].max(initial=-99)
    if len(level_db) * FRAME_SECONDS < SWELLING_HIT_SECONDS:
        return bool(sudden and dies_db > 8) or not _is_voiced(sound, run)
    return bool(sudden and np.median(level_db) < -7 and level_db[len(level_db) // 3 :].max() < -4)


def _are_hits(sound: Sound, spans: list[tuple[int, int]]) -> bool:
    return bool(np.mean([_is_hit(sound, slice(*span)) for span in spans[:8]]) > 0.6)


def _is_steady(sound: Sound, run: slice) -> bool:
    colour = sound.mel[run] ** 0.25 @ pooling(sound.bands, 16)
    colour /= np.linalg.norm(colour, axis=1, keepdims=True)
    weights = np.sqrt(sound.energy[run]) / np.sqrt(sound.energy[run]).sum()
    change = np.sqrt(weights @ np.square(colour - weights @ colour).sum(axis=1))
    return bool(change < STEADY_CHANGE and np.median(sound.energy[run]) > 0.33)


def shape_of(sound: Sound) -> Shape:
    level_db = 10 * np.log10(sound.energy + 1e-12)
    runs = _runs(level_db)
    spans = [run for run in runs if level_db[slice(*run)].max() > -15]
    row = _row_of_attacks(level_db)
    main = slice(*max(spans, key=lambda run: level_db[slice(*run)].max()))
    seconds = (main.stop - main.start) * FRAME_SECONDS
    extent = runs[-1][1] - runs[0][0]
    filled = sum(stop - start for start, stop in runs) / extent > LASTING_FILL

    kind: Kind = "bounded"
    if row and _are_hits(sound, row):
        kind, spans = "hit", row
        seconds = float(np.median([stop - start for start, stop in row])) * FRAME_SECONDS
    elif seconds > STEADY_SECONDS and _is_steady(sound, main):
        kind = "lasting"
    elif _is_hit(sound, main) if len(spans) < 3 else not filled and _are_hits(sound, spans):
        kind = "hit"
    elif extent * FRAME_SECONDS > LASTING_SECONDS and filled and (seconds > 1 or len(spans) < 3):
        kind, seconds = "lasting", extent * FRAME_SECONDS
    first = sound.span.start
    return Shape(kind, seconds, [(start + first, stop + first) for start, stop in spans])
