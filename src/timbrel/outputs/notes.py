"""Which MIDI note a label plays, and how hard."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from timbrel.errors import DataError
from timbrel.outputs.rules import Rule, sounds_by_name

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


class Instrument:
    """What each label or pattern plays, live or in a file. `typical_db` is its examples' level."""

    def __init__(self, typical_db: Mapping[str, float], rules: Mapping[str, Rule]) -> None:
        self._typical_db = {
            n: typical_db[label] for n, label in sounds_by_name(typical_db, rules).items()
        }
        self._rules = defaultdict(Rule, rules)
        self.notes: dict[str, list[Note]] = {}
        for label, numbers in self._numbers().items():
            channel = self._rules[label].channel or (
                DRUM_CHANNEL if _plain(label) in _DRUM_NOTES else 1
            )
            self.notes[label] = [Note(number, channel) for number in dict.fromkeys(numbers)]

    def _numbers(self) -> dict[str, tuple[int, ...]]:
        """The map's notes, else a drum's own, else the next free one from middle C."""
        numbers = {label: self._rules[label].note for label in self._typical_db}
        taken = {number for own in numbers.values() for number in own}
        for label, own in numbers.items():
            if not own and (drum := _DRUM_NOTES.get(_plain(label))) and drum not in taken:
                numbers[label] = (drum,)
                taken.add(drum)
        free = [note for note in (*range(MIDDLE_C, 128), *range(MIDDLE_C)) if note not in taken]
        unplaced = [label for label, own in numbers.items() if not own]
        if len(unplaced) > len(free):
            raise DataError("MIDI has 128 notes, and the model more labels. Set them with --map.")
        return numbers | {label: (note,) for label, note in zip(unplaced, free, strict=False)}

    def velocity(self, label: str, level_db: float) -> int:
        """General MIDI's curve, 40 log10, so that a synthesiser's dynamics follow the player's."""
        rule = self._rules[label]
        over_db = rule.sensitivity * (level_db - self._typical_db[label])
        return rule.velocity or min(127, max(1, round(TYPICAL_VELOCITY * 10 ** (over_db / 40))))

    def __str__(self) -> str:
        return ", ".join(
            f"{label} {'+'.join(str(note.number) for note in notes)}/{notes[0].channel}"
            for label, notes in self.notes.items()
        )
