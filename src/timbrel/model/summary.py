"""What training found out, kept with the model."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["hit", "bounded", "lasting"]


@dataclass(frozen=True)
class Summary:
    clips: dict[str, int]
    """Examples of each label, and of `_background` if there were any."""
    kinds: dict[str, Kind]
    seconds: dict[str, float]
    """How long a typical sound of each label is."""
    level_db: dict[str, float]
    """How loud a typical example is, on the scale of an event's `level_db`."""
    accuracy: float | None
    """On whole clips, cross-validated, over the labels that have two recordings or more."""
    confusion: list[list[int]]
    """Cross-validated counts, a row a true label and a column an answer."""
    compared: dict[str, float] = field(default_factory=dict)
    """The cross-validated accuracy of each classifier that `auto` chose between."""
    delay_ms: dict[str, float | None] = field(default_factory=dict)
    """The expected time from a live sound's start to its label."""
    live_accuracy: float | None = None
    """The mean of `found`."""
    found: dict[str, float | None] = field(default_factory=dict)
    """The share of held-out sounds that the detector named rightly, in simulated streams."""
    false_per_hour: dict[str, float] = field(default_factory=dict)
    """The detector's events on held-out background."""
