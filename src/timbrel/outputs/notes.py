"""Which MIDI note a label plays, and how hard."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from timbrel.errors import DataError
from timbrel.outputs.rules import Rule

DRUM_CHANNEL = 10
MIDDLE_C = 60
TYPICAL_VELOCITY = 90  # Leaves 6 dB for accents above the level of the examples.

# General MIDI percussion, under the names that people give their folders.
DRUMS = {
    36: "kick, kick drum, bass drum, bd, kd",
    37: "rim, rim shot, side stick, cross stick",
    38: "snare, snare drum, sd",
    39: "clap, hand clap",
    42: "hi hat, hat, hh, closed hi hat, closed hat, hi hat closed, hat closed, hhc, chh",
    43: "floor tom, tom floor",
    44: "pedal hi hat, pedal hat, hi hat pedal, hat pedal",
    45: "tom, low tom, tom low",
    46: "open hi hat, open hat, hi hat open, hat open, hho, ohh",
    47: "mid tom, tom mid",
    49: "crash, crash cymbal, cymbal",
    50: "high tom, hi tom, tom high, tom hi",
    51: "ride, ride cymbal",
    52: "china, china cymbal",
    53: "ride bell",
    54: "tambourine",
    55: "splash, splash cymbal",
    56: "cowbell",
    60: "bongo",
    63: "conga",
    65: "timbale",
    67: "agogo",
    69: "cabasa",
    70: "maraca, shaker",
    73: "guiro",
    75: "clave",
    76: "wood block",
    81: "triangle",
}


class Note(NamedTuple):
    number: int
    channel: int
    """From 1, as instruments show it."""


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("s")


_DRUM_NOTES = {_plain(name): note for note, names in DRUMS.items() for name in names.split(",")}


def assign_notes(labels: Sequence[str], rules: Mapping[str, Rule]) -> dict[str, Note]:
    """The map's note, else a drum's own, else the next free one from middle C."""
    numbers = {label: rule.note for label, rule in rules.items() if rule.note is not None}
    for label in labels:
        drum = _DRUM_NOTES.get(_plain(label))
        if label not in numbers and drum is not None and drum not in numbers.values():
            numbers[label] = drum
    free = [
        note for note in (*range(MIDDLE_C, 128), *range(MIDDLE_C)) if note not in numbers.values()
    ]
    unplaced = [label for label in labels if label not in numbers]
    if len(unplaced) > len(free):
        raise DataError("MIDI has 128 notes, and the model more labels. Set them with --map.")
    numbers.update(zip(unplaced, free, strict=False))
    notes = {}
    for label in labels:
        usual_channel = DRUM_CHANNEL if _plain(label) in _DRUM_NOTES else 1
        notes[label] = Note(numbers[label], rules.get(label, Rule()).channel or usual_channel)
    return notes


def velocity(level_db: float, typical_db: float) -> int:
    """General MIDI's curve, 40 log10, so that the synthesiser's dynamics follow the player's."""
    return min(127, max(1, round(TYPICAL_VELOCITY * 10 ** ((level_db - typical_db) / 40))))
