"""Playing examples to the live detectors, to learn from the looks that they really take."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from timbrel.analysis.families import Recipe
from timbrel.analysis.frames import ONSET_FRAMES
from timbrel.analysis.glances import GLANCE_FRAMES, glance_ms, glance_points
from timbrel.analysis.history import History
from timbrel.analysis.onsets import OnsetDetector
from timbrel.analysis.segments import FRAME_SECONDS, Segmenter
from timbrel.analysis.stretches import LONGEST_FRAMES, LOOK_EVERY_FRAMES, Stretches
from timbrel.audio.files import read_audio
from timbrel.model.summary import Kind
from timbrel.training.augmenting import in_room, noise
from timbrel.training.fitting import NOTHING
from timbrel.training.strangers import stranger

Generator = np.random.Generator
HIT_LEAD_SECONDS = 0.05
HIT_SECONDS = 0.4
# Long enough for the noise floor to settle.
WORD_LEAD_SECONDS = 0.35
WORD_TAIL_SECONDS = 0.25
# A sound starts where it first comes within 15 dB of its peak.
START_POWER = 0.03
TAIL_AFTER_MS = 56
MOST_TAILS = 2
SEED = 4
P = dict(dry=0.3, bed=0.45, nlo=10, blo=5, nhi=60, start=0.03, early=-8)


@dataclass(frozen=True)
class Role:
    """One sound to rehearse: part of a file, or a synthetic stranger."""

    source: tuple[Path, float, float] | int
    code: int
    kind: Kind
    group: int
    seed: bytes
    hit_takes: int
    sound_takes: int


@dataclass(frozen=True)
class Script:
    """What all of a model's rehearsals share."""

    recipe: Recipe
    rate: int
    """For strangers."""
    beds: list[tuple[np.ndarray, int, bool]]
    """Other examples to play underneath: samples, rate, and whether it is a lasting sound."""
    windows: bool


@dataclass(frozen=True, slots=True)
class Look:
    judge: str | int
    """"words", "windows", or the number of a glance."""
    point: np.ndarray
    code: int
    take: int
    delay_ms: float
    clean: bool = False


def rehearse(role: Role, script: Script) -> list[Look]:
    rng = np.random.default_rng([SEED, *role.seed])
    if isinstance(role.source, int):
        samples, rate = stranger(role.source, script.rate), script.rate
    else:
        samples, rate = read_audio(*role.source)
        samples = samples - samples.mean()
    if not samples.any():
        return []
    samples = samples / abs(samples).max() * np.float32(0.1)
    looks = _glances(samples, rate, role, script, rng) if role.hit_takes else []
    for take in range(role.sound_takes):
        looks += _longer_looks(samples, rate, role.code, role.kind, take, script, rng)
    if role.kind == "bounded" and role.code != NOTHING and role.sound_takes:
        # A word backwards has the voice but is not the word.
        looks += _longer_looks(samples[::-1], rate, NOTHING, role.kind, 1, script, rng)
    return looks


def _scene(
    played: np.ndarray, rate: int, lead: int, length: int, noise_db: float, rng: Generator
) -> np.ndarray:
    peak = np.sqrt(_envelope(played, rate, 8).max())
    scene = noise(length, rate, rng) * np.float32(peak * 10 ** (-noise_db / 20))
    scene[lead : lead + len(played)] += played[: length - lead]
    return scene


def _envelope(samples: np.ndarray, rate: int, step_ms: int) -> np.ndarray:
    return np.add.reduceat(
        np.square(samples), np.arange(0, len(samples), rate * step_ms // 1000)
    ) / (rate * step_ms // 1000)


def _bed(script: Script, rate: int, length: int, rng: Generator) -> np.ndarray:
    """A lasting example, or the tail of a short one, at an RMS of 1 where the new sound starts."""
    samples, own_rate, lasting = script.beds[rng.integers(len(script.beds))]
    start = (
        rng.uniform(0, max(len(samples) / own_rate - HIT_SECONDS, 0))
        if lasting
        else rng.uniform(0.04, 0.15)
    )
    bed = (
        np.interp(
            (start + np.arange(length) / rate) * own_rate, np.arange(len(samples)), samples, right=0
        )
        if own_rate != rate
        else np.pad(samples[int(start * rate) :][:length], (0, length))[:length]
    )
    level = bed[: int(2 * HIT_LEAD_SECONDS * rate)].std()
    return (bed / max(level, 0.003 * abs(samples).max(), 1e-9)).astype(np.float32)


def _glances(
    samples: np.ndarray, rate: int, role: Role, script: Script, rng: Generator
) -> list[Look]:
    """All takes are played in a row, so that each glance is measured for all of them at once."""
    length = int(rate * (HIT_LEAD_SECONDS + HIT_SECONDS))
    scenes, starts, plain = [], [], []
    for take in range(role.hit_takes):
        played = samples
        if role.kind == "lasting" and take % 2:
            played = played[rng.integers(max(len(played) - length, 1)) :]
        played = played[:length]
        plain.append(take < P["dry"] * role.hit_takes and not isinstance(role.source, int))
        if not plain[-1]:
            played = in_room(played, rate, rng, close=True)[:length]
        lead = int(rate * (HIT_LEAD_SECONDS + rng.uniform(0, 0.002)))
        envelope = _envelope(played[: rate // 5], rate, 1)
        starts.append(
            (
                take * length
                + lead
                + np.argmax(envelope > P["start"] * envelope.max()) * (rate // 1000)
            )
            / rate
        )
        scene = _scene(played, rate, lead, length, rng.uniform(P["nlo"], P["nhi"]), rng)
        if take and script.beds and rng.random() < P["bed"]:
            scene += _bed(script, rate, length, rng) * np.float32(
                np.sqrt(envelope.max()) * 10 ** (-rng.uniform(P["blo"], 40) / 20)
            )
        scenes.append(scene)
    audio, history = np.concatenate(scenes), History(rate // 5)
    history.append(audio)
    detector = OnsetDetector(rate, script.recipe.top_hz)
    onsets = np.array(detector.push(audio), int)

    chosen: list[tuple[int, int, int, float]] = []
    times = (onsets + 1) * ONSET_FRAMES.hop_ms / 1000
    for take, start in enumerate(starts):
        after_ms = 1000 * (times - start)
        usable = (after_ms > P["early"]) & (times < (take + 1) * length / rate - 0.095)
        first = np.flatnonzero(usable & (after_ms < 30))[:1]
        tails = np.flatnonzero(
            usable & (after_ms > (TAIL_AFTER_MS if role.code != NOTHING else 10))
        )
        chosen += [(onsets[i], role.code, take, after_ms[i] - 2) for i in first]
        chosen += [(onsets[i], NOTHING, take, 0) for i in rng.permutation(tails)[:MOST_TAILS]]
    if not chosen:
        return []
    frames = np.array([onset for onset, *_ in chosen])
    return [
        Look(
            glance,
            point,
            code,
            take,
            max(late_ms, 0) + glance_ms(glance),
            plain[take] and code != NOTHING,
        )
        for glance in range(len(GLANCE_FRAMES))
        for point, (_, code, take, late_ms) in zip(
            glance_points(glance, frames, history, detector, script.recipe.top_hz),
            chosen,
            strict=True,
        )
    ]


def _longer_looks(
    samples: np.ndarray, rate: int, code: int, kind: Kind, take: int, script: Script, rng: Generator
) -> list[Look]:
    played = in_room(samples, rate, rng, close=True) if take else samples
    lead = int(rate * WORD_LEAD_SECONDS)
    length = lead + len(samples) + int(rate * (WORD_TAIL_SECONDS + 0.15))
    stretches = Stretches(rate, script.recipe.top_hz)
    frames = stretches.push(_scene(played, rate, lead, length, rng.uniform(22, 60), rng))
    first = round(WORD_LEAD_SECONDS / FRAME_SECONDS)
    levels = np.array([level_db for _, level_db, _ in frames])
    loud = np.flatnonzero(levels > levels.max() - 20)
    heard = np.cumsum(np.where(levels > levels.max() - 20, 10 ** (levels / 40), 0))

    def look(judge: str, sound, its_code: int, now: int) -> Look:
        return Look(
            judge,
            script.recipe.point(sound),
            its_code,
            take,
            (now - loud[0] + 1) * 1000 * FRAME_SECONDS,
            take == 0 and its_code != NOTHING,
        )

    looks, segmenter = [], Segmenter(LONGEST_FRAMES)
    pauses = [pause for frame in frames[first - 2 :] if (pause := segmenter.step(*frame))]
    for pause in list({pause.last_loud: pause for pause in reversed(pauses)}.values())[::-1][:3]:
        share = (heard[pause.last_loud] - heard[pause.began - 1]) / heard[-1]
        if share > 0.9 or (kind == "lasting" and share > 0.1) or code == NOTHING:
            looks.append(look("words", stretches.until_pause(pause), code, pause.now))
        elif share < 0.5:
            looks.append(look("words", stretches.until_pause(pause), NOTHING, pause.now))
    if script.windows:
        ticks = [
            now
            for now in range(loud[0] + LOOK_EVERY_FRAMES, loud[-1] + 10, LOOK_EVERY_FRAMES)
            if now < len(levels)
        ]
        later = rng.permutation(ticks[2:])[:2].tolist()
        for now in [*ticks[:2], *sorted(later)]:
            looks.append(look("windows", stretches.window(loud[0], now), code, now))
    return looks
