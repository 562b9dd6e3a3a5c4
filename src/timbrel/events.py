"""What Timbrel says about a sound: a result for a whole one, events for one in a stream."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

UNKNOWN = "unknown"
BACKGROUND = "_background"


@dataclass(frozen=True, slots=True)
class Result:
    """The name of a whole file or array."""

    label: str
    """A taught label, or "unknown"."""
    nearest: str | None
    """The closest taught label, even for an unknown sound. None for silence."""
    confidence: float
    """The chance that `nearest` is right."""
    bass: float
    treble: float
    attack: float
    probabilities: dict[str, float] = field(default_factory=dict, repr=False)
    seconds: float = field(default=0.0, repr=False, compare=False)
    """The length of the audio, less any silence at its ends."""


@dataclass(frozen=True, slots=True)
class Event:
    """The start or the end of one sound. Times are seconds from the start of the input.

    An "end" event repeats all that its "start" said, and adds the fields that may be None.
    """

    kind: Literal["start", "end"]
    label: str
    start: float
    decided: float
    """The end of the audio that had been used when the label was given."""
    confidence: float
    level_db: float
    """Its loudest 5 ms, as RMS in dBFS. For a hit that is named before its peak, an estimate."""
    nearest: str | None = None
    end: float | None = None
    bass: float | None = None
    treble: float | None = None
    attack: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict, repr=False)
    peak_db: float | None = None
    """As `level_db`, but measured once the sound's attack has passed."""
    time: datetime | None = field(default=None, compare=False)
    """For a live source, the time of day at which the sound started, or ended."""


@dataclass(frozen=True, slots=True)
class Match:
    """A stretch of a file, in seconds, and how like the query it is: 1 at the most."""

    path: str
    start: float
    end: float
    score: float
