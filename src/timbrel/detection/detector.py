"""A trained detector, as a model holds it, and the settings that it is run with."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from timbrel.detection.candidates import ONSET_WINDOWS, ROLL_WINDOW, STEP_MS, Window
from timbrel.detection.policy import Policy
from timbrel.detection.scores import WindowScorer
from timbrel.detection.sets import SetScorer
from timbrel.errors import DataError
from timbrel.features.recipe import FAMILIES, Recipe

# Bounds on what a model file may ask for.
LONGEST_WINDOW_MS = 4096
LONGEST_SOUND_MS = 60_000


@dataclass(frozen=True)
class Profile:
    """What training measured of a label's sounds. It shapes events, and can silence none."""

    length_ms: float
    body_ms: float
    """How long one stays near its loudest. No other sound starts meanwhile."""
    pause_ms: float
    """The longest pause within one."""
    sustained: bool
    """An onset within one is more of the same sound, and not another stroke."""
    window_ms: int
    """The sliding window that fits it."""
    level_db: float
    examples: int
    attack_ms: float = 0.0
    """How much of a hit has to be heard to know its peak, with no earlier one to go by."""

    def __post_init__(self) -> None:
        times_ms = self.length_ms, self.body_ms, self.pause_ms, self.window_ms, self.attack_ms
        if not (
            all(0 <= ms <= LONGEST_SOUND_MS for ms in times_ms)
            and abs(self.level_db) < 1e3
            and 0 < self.examples < 1e9
        ):
            raise ValueError("a label's profile is out of range")

    @property
    def lasting(self) -> bool:
        return self.length_ms > 1.5 * self.window_ms


@dataclass(frozen=True, eq=False)
class Detector:
    recipe: Recipe
    scorers: tuple[WindowScorer, ...]
    """Those of onset windows come first."""
    profiles: tuple[Profile, ...]
    policy: Policy
    sets: tuple[SetScorer, ...] = ()
    kit: bool = False
    """Its examples were marked as coinciding, so every stream is taken for a kit."""

    def __post_init__(self) -> None:
        onset = tuple(each.window for each in self.scorers if each.window.sort == "onset")
        sliding = [each.window.length_ms for each in self.scorers[len(onset) :]]
        if (
            not self.scorers
            or onset not in ((), ONSET_WINDOWS)
            or not all(128 <= ms <= LONGEST_WINDOW_MS and ms % 32 == 0 for ms in sliding)
        ):
            raise ValueError("its windows are not valid")
        if not set(self.recipe.families) <= set(FAMILIES):
            raise ValueError("its features are not valid")
        shapes = [(each.window, each.scorer, each.scorer.labels) for each in self.scorers]
        shapes += [(each.window, each.scorer, each.members.shape[1]) for each in self.sets]
        for window, scorer, labels in shapes:
            if window not in (*(each.window for each in self.scorers), ROLL_WINDOW) or (
                len(scorer.origin),
                labels,
            ) != (
                window.axis_count(self.recipe),
                len(self.profiles),
            ):
                raise ValueError("its classifiers do not fit its features and labels")

    @cached_property
    def windows(self) -> tuple[Window, ...]:
        return tuple(dict.fromkeys(each.window for each in self.scorers) | self.sets_by_window)

    @property
    def end_lags_s(self) -> list[float]:
        """For each label, how long after a sound has fallen quiet its end is given."""
        return [(STEP_MS + profile.pause_ms) / 1000 for profile in self.profiles]

    @cached_property
    def scorers_by_window(self) -> dict[Window, WindowScorer]:
        return {each.window: each for each in self.scorers}

    @cached_property
    def sets_by_window(self) -> dict[Window, SetScorer]:
        return {each.window: each for each in self.sets}


@dataclass(frozen=True)
class Settings:
    unknown: bool = False
    strictness: float | tuple[float, ...] = 0.5
    """One for all labels, or one for each."""
    min_level: float | None = None
    latency: float | None = None

    def __post_init__(self) -> None:
        for one in self.strictness if isinstance(self.strictness, tuple) else [self.strictness]:
            check_strictness(one)
        for name, value in ("latency", self.latency), ("min_level", self.min_level):
            if not isinstance(value, Real | None):
                raise DataError(f"{name} is a number, not {value!r}.")
        shortest_ms = ONSET_WINDOWS[0].length_ms
        if self.latency is not None and not self.latency >= shortest_ms:
            raise DataError(f"latency is at least {shortest_ms} ms, not {self.latency}.")
        if self.min_level is not None and math.isnan(self.min_level):
            raise DataError("min_level is a level in dBFS, such as -40, not nan.")

    def check(self, detector: Detector) -> None:
        if self.latency is not None and detector.windows[0].sort != "onset":
            raise DataError("This model is too old for a latency cap. Train it again.")

    @property
    def latency_ms(self) -> float:
        return math.inf if self.latency is None else self.latency


def check_strictness(strictness: float) -> None:
    if not isinstance(strictness, Real) or not 0 <= strictness <= 1:
        raise DataError(f"strictness runs from 0 to 1, not {strictness!r}.")
