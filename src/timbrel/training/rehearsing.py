"""Playing examples to the live detectors, to learn from the looks that they really take."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.random import Generator

from timbrel.audio.files import read_audio
from timbrel.dsp.frames import ONSET_FRAMES
from timbrel.dsp.history import History
from timbrel.dsp.onsets import OnsetDetector
from timbrel.dsp.segments import FRAME_SECONDS, Segmenter
from timbrel.dsp.stretches import LONGEST_FRAMES, LOOK_EVERY_FRAMES, Stretches
from timbrel.features.onset import GLANCE_FRAMES, NOTICE_MS, glance_ms, glance_points
from timbrel.features.recipe import Recipe
from timbrel.features.sound import Sound
from timbrel.model.summary import Kind
from timbrel.training.augmentation import CLOSE_UP, in_rooms, noise
from timbrel.training.strangers import stranger

HIT_LEAD_SECONDS = 0.05
HIT_SECONDS = 0.35
# Long enough for the noise floor to settle.
WORD_LEAD_SECONDS = 0.35
WORD_TAIL_SECONDS = 0.4
# A sound starts where it first comes within 15 dB of its peak. An onset this near is its own.
START_POWER = 0.03
OWN_ONSET_MS = (-8, 30)
# Later onsets are false triggers in its tail: free examples of what to stay quiet about.
TAIL_AFTER_MS = 56
MOST_TAILS = 2
# Of a hit's takes, some are played in no room, and some over another example.
PLAIN_SHARE = 0.3
BED_SHARE = 0.45
# How far under the sound's peak these lie.
BED_DB = (5, 40)
HIT_NOISE_DB = (10, 60)
WORD_NOISE_DB = (22, 60)


@dataclass(frozen=True)
class Role:
    """One sound to rehearse."""

    source: tuple[Path, float, float] | int
    """Part of a file, or the number of a synthetic stranger."""
    seed: bytes
    kind: Kind | None
    """None for a sound that is not taught."""
    hit_takes: int
    sound_takes: int


@dataclass(frozen=True)
class Bed:
    """An example to play underneath others."""

    seed: bytes
    lasting: bool
    samples: np.ndarray = field(compare=False)
    rate: int


@dataclass(frozen=True)
class Script:
    """What a model's rehearsals share."""

    recipe: Recipe
    rate: int
    """For strangers."""
    beds: tuple[Bed, ...]
    windows: bool


@dataclass(frozen=True, slots=True)
class Look:
    judge: str | int
    """"words", "windows", or the number of a glance."""
    point: np.ndarray
    own: bool
    """It is of the taught sound itself, and not of its tail, a fragment or a stranger."""
    take: int
    delay_ms: float
    clean: bool


def rehearse(role: Role, script: Script) -> list[Look]:
    rng = np.random.default_rng([4, *role.seed])
    if isinstance(role.source, int):
        samples, rate = stranger(role.source, script.rate), script.rate
    else:
        samples, rate = read_audio(*role.source)
    if not len(samples) or not (samples := samples - samples.mean()).any():
        return []
    samples *= 0.1 / abs(samples).max()
    looks = _glances(samples, rate, role, script, rng)
    if not role.sound_takes:
        return looks
    takes = [samples, *in_rooms(samples, rate, role.sound_takes - 1, CLOSE_UP, rng)]
    for take, played in enumerate(takes):
        looks += _longer_looks(
            played[: len(samples) + rate // 3], rate, role.kind, take, script, rng
        )
    if role.kind == "bounded":
        # A word backwards has the voice but is not the word.
        [backwards] = in_rooms(samples[::-1], rate, 1, CLOSE_UP, rng)
        looks += _longer_looks(backwards[: len(samples) + rate // 3], rate, None, 1, script, rng)
    return looks


def _envelope(samples: np.ndarray, rate: int, step_ms: int) -> np.ndarray:
    step = rate * step_ms // 1000
    return np.add.reduceat(np.square(samples), np.arange(0, len(samples), step)) / step


def _under(power: float, range_db: tuple[float, float], rng: Generator) -> np.float32:
    return np.float32(np.sqrt(power) * 10 ** (-rng.uniform(*range_db) / 20))


def _scene(
    played: np.ndarray, rate: int, lead: int, length: int, noise_db: tuple[int, int], rng: Generator
) -> np.ndarray:
    scene = noise(length, rate, rng) * _under(_envelope(played, rate, 8).max(), noise_db, rng)
    scene[lead : lead + len(played)] += played[: length - lead]
    return scene


def _bed(bed: Bed, rate: int, length: int, rng: Generator) -> np.ndarray:
    """A lasting example, or the tail of a short one, at an RMS of 1 where the new sound starts."""
    spare_seconds = max(len(bed.samples) / bed.rate - HIT_SECONDS, 0)
    start = rng.uniform(*((0, spare_seconds) if bed.lasting else (0.04, 0.15)))
    samples = bed.samples[int(start * bed.rate) :]
    if bed.rate != rate and len(samples):
        samples = np.interp(np.arange(length) * bed.rate / rate, range(len(samples)), samples, 0, 0)
    under = np.zeros(length, np.float32)
    under[: len(samples)] = samples[:length]
    level = under[: int(2 * HIT_LEAD_SECONDS * rate)].std()
    return under / max(level, 0.003 * abs(bed.samples).max(), 1e-9)


def _hit_takes(
    samples: np.ndarray, rate: int, role: Role, plain: int, rng: Generator
) -> list[np.ndarray]:
    length = int(rate * HIT_SECONDS)
    takes = [samples[:length]] * plain
    takes += in_rooms(samples[:length], rate, role.hit_takes - plain, CLOSE_UP, rng)
    if role.kind in ("lasting", None) and len(samples) > 2 * length:
        # Such a sound may reach the microphone at any moment of it.
        for take in range(1, len(takes), 2):
            later = samples[rng.integers(len(samples) - length) :][:length]
            takes[take] = in_rooms(later, rate, 1, CLOSE_UP, rng)[0] if take >= plain else later
    return [played[:length] for played in takes]


def _glances(
    samples: np.ndarray, rate: int, role: Role, script: Script, rng: Generator
) -> list[Look]:
    """All takes are played in a row, so that each glance is measured for all of them at once."""
    length = int(rate * (HIT_LEAD_SECONDS + HIT_SECONDS))
    plain = 0 if isinstance(role.source, int) else int(np.ceil(PLAIN_SHARE * role.hit_takes))
    scenes, starts = [], []
    for take, played in enumerate(_hit_takes(samples, rate, role, plain, rng)):
        lead = int(rate * (HIT_LEAD_SECONDS + rng.uniform(0, 0.002)))
        envelope = _envelope(played[: rate // 5], rate, 1)
        rise = np.argmax(envelope > START_POWER * envelope.max()) * (rate // 1000)
        starts.append((take * length + lead + rise) / rate)
        scenes.append(_scene(played, rate, lead, length, HIT_NOISE_DB, rng))
        if take and script.beds and rng.random() < BED_SHARE:
            bed = script.beds[rng.integers(len(script.beds))]
            scenes[-1] += _bed(bed, rate, length, rng) * _under(envelope.max(), BED_DB, rng)
    audio, history = np.concatenate(scenes), History(rate // 5)
    history.append(audio)
    detector = OnsetDetector(rate, script.recipe.top_hz)
    onsets = np.array(detector.push(audio), int)

    chosen: list[tuple[int, bool, int, float]] = []
    times = (onsets + 1) * ONSET_FRAMES.hop_ms / 1000
    longest_s = (glance_ms(len(GLANCE_FRAMES) - 1) + ONSET_FRAMES.hop_ms) / 1000
    for take, start in enumerate(starts):
        after_ms = 1000 * (times - start)
        usable = (after_ms > OWN_ONSET_MS[0]) & (times < (take + 1) * length / rate - longest_s)
        first = np.flatnonzero(usable & (after_ms < OWN_ONSET_MS[1]))[:1]
        tails = np.flatnonzero(usable & (after_ms > (TAIL_AFTER_MS if role.kind else 10)))
        chosen += [(onsets[i], bool(role.kind), take, after_ms[i] - NOTICE_MS) for i in first]
        chosen += [(onsets[i], False, take, 0) for i in rng.permutation(tails)[:MOST_TAILS]]
    frames = np.array([onset for onset, *_ in chosen])
    return [
        Look(glance, point, own, take, max(late_ms, 0) + glance_ms(glance), own and take < plain)
        for glance in range(len(GLANCE_FRAMES) if chosen else 0)
        for point, (_, own, take, late_ms) in zip(
            glance_points(glance, frames, history, detector, script.recipe.top_hz),
            chosen,
            strict=True,
        )
    ]


def _longer_looks(
    played: np.ndarray, rate: int, kind: Kind | None, take: int, script: Script, rng: Generator
) -> list[Look]:
    lead = int(rate * WORD_LEAD_SECONDS)
    length = lead + len(played) + int(rate * (0.1 if take else WORD_TAIL_SECONDS))
    stretches = Stretches(rate, script.recipe.top_hz)
    frames = stretches.push(_scene(played, rate, lead, length, WORD_NOISE_DB, rng))
    levels = np.array([level_db for _, level_db, _ in frames])
    is_loud = levels > levels.max() - 20
    loud, heard = np.flatnonzero(is_loud), np.cumsum(is_loud * 10 ** (levels / 40))

    def look(judge: str, sound: Sound, now: int, *, own: bool) -> Look:
        delay_ms = (now - loud[0] + 1) * 1000 * FRAME_SECONDS
        return Look(judge, script.recipe.point(sound), own, take, delay_ms, own and take == 0)

    looks, segmenter, seen = [], Segmenter(LONGEST_FRAMES), set[int]()
    for frame in frames[round(WORD_LEAD_SECONDS / FRAME_SECONDS) - 2 :]:
        if (pause := segmenter.step(*frame)) and pause.last_loud not in seen and len(seen) < 3:
            seen.add(pause.last_loud)
            share = (heard[pause.last_loud] - heard[pause.began - 1]) / heard[-1]
            whole = share > (0.1 if kind == "lasting" else 0.9)
            # Less than half of a word is not yet that word. Anything between teaches nothing.
            if whole or share < 0.5 or not kind:
                sound = stretches.until_pause(pause)
                looks.append(look("words", sound, pause.now, own=whole and bool(kind)))
    if script.windows:
        last = min(loud[-1] + 10, len(levels))
        ticks = range(loud[0] + LOOK_EVERY_FRAMES, last, LOOK_EVERY_FRAMES)
        for now in [*ticks[:2], *sorted(rng.permutation(ticks[2:])[:2].tolist())]:
            looks.append(look("windows", stretches.window(loud[0], now), now, own=bool(kind)))
    return looks
