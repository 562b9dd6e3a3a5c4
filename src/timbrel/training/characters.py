"""What each label's sounds are typically like."""

from collections import Counter, defaultdict
from statistics import median, median_low
from typing import NamedTuple

from timbrel.events import BACKGROUND
from timbrel.model.summary import Kind
from timbrel.training.dataset import Clip, Piece

# A tie goes to the first.
KINDS: tuple[Kind, ...] = ("hit", "lasting", "bounded")


class Characters(NamedTuple):
    """Those fields of a summary, with the labels in order."""

    kinds: dict[str, Kind]
    seconds: dict[str, float]
    level_db: dict[str, float]


def characters_of(clips: list[Clip]) -> Characters:
    pieces: dict[str, list[Piece]] = defaultdict(list)
    for clip in clips:
        pieces[clip.example.label] += clip.pieces
    found = Characters({}, {}, {})
    for label in sorted(pieces.keys() - {BACKGROUND}):
        own = pieces[label]
        kind = found.kinds[label] = max(KINDS, key=Counter(p.kind for p in own).__getitem__)
        found.seconds[label] = float(median_low(p.seconds for p in own if p.kind == kind))
        found.level_db[label] = round(median(piece.level_db for piece in own), 1)
    return found
