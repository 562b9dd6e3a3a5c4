"""Choosing which sounds are rehearsed for live use, and in how many takes."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from timbrel.audio.files import read_audio
from timbrel.model.summary import Kind
from timbrel.training.clips import Clip, Piece, evenly
from timbrel.training.fitting import NOTHING
from timbrel.training.rehearsing import Bed, Role

MOST_SOUNDS = {"hit": 60, "bounded": 40, "lasting": 20, None: 200}
# Takes for each label, shared among its sounds. Glances must also know what is not a hit.
HIT_TAKES = {"hit": 300, "bounded": 75, "lasting": 75, None: 75}
SOUND_TAKES = {"hit": 24, "bounded": 70, "lasting": 40, None: 40}
STRANGERS = 100
BEDS = 10


class Part(NamedTuple):
    role: Role
    code: int
    group: int


def _spans(piece: Piece, kind: Kind | None) -> list[tuple[float, float]]:
    """The times of the sounds to rehearse in a piece."""
    first, last = piece.whole
    if kind is None:
        starts = np.arange(first, max(last - 0.5, first + 0.001), 0.5).tolist()
        return [*piece.sounds, *((start, min(start + 1.5, last)) for start in starts)]
    # Two bursts close together are one word; more, or further apart, are a row of examples.
    if kind == "lasting" or len(piece.sounds) < (2 if last - first > 1.5 else 3):
        return [piece.whole]
    pairs = pairwise([*piece.sounds, (last, last)])
    return [(start, min(end + 0.2, following)) for (start, end), (following, _) in pairs]


def cast_examples(
    clips: list[Clip], groups: list[int], codes: list[int], kinds: list[Kind]
) -> list[Part]:
    kind_of: dict[int, Kind | None] = {NOTHING: None, **dict(enumerate(kinds))}
    sounds = defaultdict(list)
    for clip, group, code in zip(clips, groups, codes, strict=True):
        spans = (span for piece in clip.pieces for span in _spans(piece, kind_of[code]))
        for number, span in enumerate(spans):
            seed = clip.fingerprint + number.to_bytes(4)
            sounds[code].append(((clip.example.path, *span), seed, group))
    parts = []
    for code, found in sounds.items():
        kind = kind_of[code]
        found = evenly(found, MOST_SOUNDS[kind])
        hit_takes = min(max(HIT_TAKES[kind] // len(found), 2), 40)
        sound_takes = min(max(SOUND_TAKES[kind] // len(found), 2 if kind else 1), 12)
        sound_takes *= set(kinds) != {"hit"}
        parts += [
            Part(Role(source, seed, kind, hit_takes, sound_takes), code, group)
            for source, seed, group in found
        ]
    return parts


def cast_strangers(kinds: list[Kind], first_group: int) -> list[Part]:
    """A glance is easily fooled, so hits get twice as many strangers."""
    return [
        Part(
            Role(
                number,
                number.to_bytes(2),
                None,
                2,
                2 * (number < STRANGERS and set(kinds) != {"hit"}),
            ),
            NOTHING,
            first_group + number,
        )
        for number in range(STRANGERS * (1 + ("hit" in kinds)))
    ]


def choose_beds(parts: list[Part]) -> tuple[Bed, ...]:
    """A few examples, taken from each label in turn."""
    turns: dict[int, int] = defaultdict(int)
    ranked = []
    for role, code, _ in sorted(parts, key=lambda part: part.role.seed):
        turns[code] += 1
        ranked.append((turns[code], role))
    beds = []
    for _, role in sorted(ranked, key=lambda pair: pair[0])[:BEDS]:
        if isinstance(role.source, tuple):
            path, start, end = role.source
            samples, rate = read_audio(path, start, min(end, start + 1))
            beds += [Bed(role.seed, role.kind == "lasting", samples, rate)] * bool(len(samples))
    return tuple(beds)
